#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "hw/amd/simulator.h"
#include "hw/sim/trace.h"

namespace tachylite::amd {

/// Describes each instruction and what it wrote, in one line, and says when another wave takes over.
class Tracer final : public Observer {
 public:
  explicit Tracer(sim::TraceWriter write) : write_(std::move(write)) {}

  void resume(unsigned index, const Wave& wave) override;
  void retire(const Step& step, const Wave& wave) override;

 private:
  sim::TraceWriter write_;
  std::array<uint32_t, 256> scalars_before_{};
};

}  // namespace tachylite::amd

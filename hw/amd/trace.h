#pragma once

#include <optional>
#include <utility>

#include "hw/amd/simulator.h"
#include "hw/sim/trace.h"

namespace tachylite::amd {

/// Describes each instruction and what it wrote, in one line, and says when another wave takes over.
class Tracer final : public Observer {
 public:
  explicit Tracer(sim::TraceWriter write) : write_(std::move(write)) {}

  void retire(const Step& step, const Wave& wave) override;

 private:
  sim::TraceWriter write_;
  /// The wave of the last line, unless it ended there.
  std::optional<unsigned> wave_;
};

}  // namespace tachylite::amd

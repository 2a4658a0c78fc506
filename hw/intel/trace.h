#pragma once

#include <utility>

#include "hw/intel/simulator.h"
#include "hw/sim/trace.h"

namespace tachylite::intel {

/// Describes each instruction and what it wrote, in one line.
class Tracer final : public Observer {
 public:
  explicit Tracer(sim::TraceWriter write) : write_(std::move(write)) {}

  void retire(const Step& step, const State& state) override;

 private:
  sim::TraceWriter write_;
};

}  // namespace tachylite::intel

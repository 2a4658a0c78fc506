#pragma once

#include <utility>

#include "hw/libresoc/simulator.h"
#include "hw/sim/trace.h"

namespace tachylite::libresoc {

/// Describes each instruction and what it changed, in one line.
class Tracer final : public Observer {
 public:
  Tracer(const State& start, sim::TraceWriter write) : before_(start), write_(std::move(write)) {}

  void retire(const Step& step, const State& state) override;

 private:
  State before_;
  sim::TraceWriter write_;
};

}  // namespace tachylite::libresoc

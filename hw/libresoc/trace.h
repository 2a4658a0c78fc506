#pragma once

#include <functional>
#include <string_view>

#include "hw/libresoc/simulator.h"

namespace tachylite::libresoc {

/// Describes each instruction and what it changed, in one line.
class Tracer final : public Observer {
 public:
  Tracer(const State& start, std::function<void(std::string_view line)> write)
      : before_(start), write_(std::move(write)) {}

  void retire(const Step& step, const State& state) override;

 private:
  State before_;
  std::function<void(std::string_view)> write_;
};

}  // namespace tachylite::libresoc

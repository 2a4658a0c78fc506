#include "runtime/simulated/executor.h"

#include <algorithm>

#include "base/bits.h"
#include "hw/abi/device_window.h"
#include "runtime/device.h"
#include "runtime/heap.h"

namespace tachylite::runtime {
namespace {

/// The driver shows kernels its own structures at their host addresses, which lie between these two.
constexpr uint64_t kLowestHostAddress = uint64_t{1} << 16;
constexpr uint64_t kHostAddressLimit = uint64_t{1} << 56;

/// The instructions between two looks at the device's cancel flag.
constexpr uint64_t kInstructionsPerSlice = 1 << 20;

}  // namespace

SimulatedExecutor::SimulatedExecutor(const Device& device, compiler::CompilerOptions options,
                                     const TimedMachine& machine)
    : device_(device), options_(std::move(options)) {
  options_.subgroup_size = device.target().subgroup_size_under(device.settings());
  options_.debug = device.settings().debug;
  const Heap& heap = device.heap();
  memory_.regions = {sim::Region::of(pointer_to<void>(kLowestHostAddress), kHostAddressLimit - kLowestHostAddress),
                     {abi::kDeviceWindow | heap.address(), heap.size_bytes(), pointer_to<std::byte>(heap.address())}};
  if (!device.settings().timing_model.empty()) timing_.emplace(device.settings(), machine);
}

std::vector<compiler::Report::Statistic> SimulatedKernel::counters() const {
  return executor_.timing() ? executor_.timing()->counters(name_) : Kernel::counters();
}

SimulatedKernel::Call::Call(const SimulatedKernel& kernel)
    : kernel_(kernel), budget_(kernel.executor_.device().settings().instruction_budget) {
  if (std::optional<Timing>& timing = kernel.executor_.timing()) timed_.emplace(*timing, kernel.name_);
}

uint64_t SimulatedKernel::Call::slice() const { return std::min(budget_, kInstructionsPerSlice); }

void SimulatedKernel::Call::check(const sim::Outcome& outcome, uint64_t pc) {
  budget_ -= std::min(budget_, outcome.instructions);
  if (outcome.stop == sim::Stop::finished) return;
  const std::string& name = kernel_.name_;
  const Device& device = kernel_.executor_.device();
  const auto place = [&] { return fmt::format("pc {:#x}: {}", pc, kernel_.instruction_at(pc)); };
  if (outcome.stop == sim::Stop::fault) {
    if (!outcome.stray_address) throw DeviceFault(fmt::format("{} stopped: {}", name, outcome.message));
    // The shader knows the address without the window's bit.
    throw DeviceFault(fmt::format("{} accessed address {:#x}, which is not device memory, at {}", name,
                                  *outcome.stray_address & ~abi::kDeviceWindow, place()));
  }
  if (device.cancelled() != 0) throw DeviceFault(fmt::format("{} was cancelled at {}", name, place()));
  if (budget_ == 0) {
    throw DeviceFault(fmt::format("{} ran past TACHYLITE_INSTRUCTION_BUDGET, {} instructions, at {}", name,
                                  device.settings().instruction_budget, place()));
  }
}

}  // namespace tachylite::runtime

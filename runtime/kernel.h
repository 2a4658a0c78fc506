// Compiled code as the rest of the runtime sees it, whatever the target.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "compiler/options.h"
#include "compiler/report.h"
#include "hw/abi/kernel.h"

namespace tachylite {
class BlobStore;
}

namespace tachylite::ir {
class Shader;
}

namespace tachylite::runtime {

class Device;

namespace inspect {
struct ThreadState;
struct Work;
}  // namespace inspect

/// A shader did something that the device cannot go on from. Under Vulkan that is a lost device.
class DeviceFault : public Error {
 public:
  using Error::Error;
};

/// What one thread needs to run kernels. It serves one thread at a time.
class Worker {
 public:
  Worker(Device& device, uint32_t slot) : device_(device), slot_(slot) {}

  Device& device() const { return device_; }
  /// Below the device's thread count; indexes whatever else the caller keeps for each thread.
  uint32_t slot() const { return slot_; }

  /// A kernel's shared, scratch and spill memory: 64-byte aligned, and valid until the next call.
  std::byte* memory(size_t size_bytes);
  /// The worker for kernels that a running kernel's unit calls start.
  Worker& nested();

  /// Both are null unless the device is inspected. Whoever runs a command's kernels later than the command sets `work`.
  std::shared_ptr<inspect::ThreadState> inspection;
  const inspect::Work* work = nullptr;

 private:
  struct alignas(64) CacheLine {
    std::array<std::byte, 64> bytes;
  };

  Device& device_;
  uint32_t slot_;
  std::vector<CacheLine> memory_;
  std::unique_ptr<Worker> nested_;
};

/// Any number of threads may use a kernel at once.
class Kernel {
 public:
  virtual ~Kernel() = default;

  /// Announces a job of about this many invocations, so that a kernel with tiers can choose one. It may compile.
  virtual void expect(uint64_t invocation_count) = 0;
  /// Throws DeviceFault.
  virtual void run(const abi::KernelArguments& arguments, Worker& worker) = 0;
  /// What a simulated device has counted of all its calls so far, for the profile.
  virtual std::vector<compiler::Report::Statistic> counters() const { return {}; }
};

/// One target's way from IR to running code.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual const compiler::CompilerOptions& options() const = 0;
  /// Takes a kernel as `compiler::finish_kernel` leaves it. Faults are reported under `name`. Machine code is looked
  /// for in `store`, and added to it, if there is one.
  virtual std::unique_ptr<Kernel> compile(std::unique_ptr<ir::Shader> kernel, std::string name,
                                          std::shared_ptr<BlobStore> store) = 0;
  /// What the back end makes of such a kernel, for people to read.
  virtual compiler::Report report(const ir::Shader& kernel) const = 0;
};

}  // namespace tachylite::runtime

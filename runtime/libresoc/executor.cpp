#include "runtime/libresoc/executor.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/bits.h"
#include "base/log.h"
#include "compiler/backends/libresoc/call.h"
#include "compiler/backends/libresoc/compile.h"
#include "compiler/ir/ir.h"
#include "hw/libresoc/simulator.h"
#include "hw/libresoc/timing.h"
#include "runtime/simulated/executor.h"
#include "runtime/units.h"

namespace tachylite::runtime {
namespace {

namespace backend = libresoc::backend;

class LibresocKernel final : public SimulatedKernel {
 public:
  LibresocKernel(SimulatedExecutor& executor, backend::Binary binary, std::string name)
      : SimulatedKernel(executor, std::move(name)),
        program_(binary.code),
        data_(std::move(binary.data)),
        memory_bytes_(binary.memory_bytes) {}

  void run(const abi::KernelArguments& arguments, Worker& worker) override {
    std::byte* const own = worker.memory(memory_bytes_);
    std::memcpy(own, &arguments, sizeof arguments);
    libresoc::State state{.lr = libresoc::kExitAddress};
    state.gpr[backend::kDataRegister] = address_of(data_.data());
    state.gpr[backend::kMemoryRegister] = address_of(own);
    for (Call call(*this);;) {
      const sim::Outcome outcome =
          libresoc::run(program_, state, memory(), call.options<libresoc::Observer, libresoc::TimedJob>());
      call.check(outcome, state.pc);
      if (outcome.stop == sim::Stop::finished) return;
      if (outcome.stop != sim::Stop::system_call) continue;
      call_unit(worker, static_cast<abi::Unit>(outcome.level), own + backend::kExchangeOffset,
                state.gpr[backend::kUnitLanesRegister], state.vl());
    }
  }

 private:
  std::string instruction_at(uint64_t pc) const override {
    const std::span<const uint32_t> words = program_.words();
    const std::optional<libresoc::Instruction> instruction =
        libresoc::decode(words.subspan(std::min(pc / 4, words.size())));
    return instruction ? libresoc::to_text(*instruction) : "an illegal instruction";
  }

  const libresoc::Program program_;
  const std::vector<uint8_t> data_;
  const uint32_t memory_bytes_;
};

class LibresocExecutor final : public SimulatedExecutor {
 public:
  explicit LibresocExecutor(const Device& device)
      : SimulatedExecutor(device, {}, TimedMachine::of<libresoc::TimedJob>(libresoc::default_machine)) {}

  std::unique_ptr<Kernel> compile(std::unique_ptr<ir::Shader> kernel, std::string name,
                                  std::shared_ptr<BlobStore> /*store*/) override {
    backend::Binary binary = backend::compile(*kernel, options());
    if (options().debug.print_llvm) {
      write_to_log(fmt::format("; code of {}\n{}\n", name, libresoc::disassemble(binary.code)));
    }
    return std::make_unique<LibresocKernel>(*this, std::move(binary), std::move(name));
  }

  compiler::Report report(const ir::Shader& kernel) const override {
    return backend::report(backend::compile(kernel, options()));
  }
};

}  // namespace

std::unique_ptr<Executor> make_libresoc_executor(Device& device) { return std::make_unique<LibresocExecutor>(device); }

}  // namespace tachylite::runtime

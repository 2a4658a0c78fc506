#include "runtime/intel/executor.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "base/bits.h"
#include "base/log.h"
#include "compiler/backends/intel/compile.h"
#include "compiler/ir/ir.h"
#include "hw/intel/simulator.h"
#include "hw/intel/timing.h"
#include "runtime/device.h"
#include "runtime/simulated/executor.h"
#include "runtime/units.h"

namespace tachylite::runtime {
namespace {

namespace backend = intel::backend;

/// A call's memory holds the exchange words, the lock, shared memory, and then each thread's scratch memory.
constexpr size_t kSharedOffset = backend::kLockOffset + 64;

class Gen9Kernel final : public SimulatedKernel {
 public:
  Gen9Kernel(SimulatedExecutor& executor, backend::Binary binary, std::string name)
      : SimulatedKernel(executor, std::move(name)),
        binary_(std::move(binary)),
        program_(binary_.code),
        has_quirk_(executor.device().settings().sampler_quirk) {}

  void run(const abi::KernelArguments& arguments, Worker& worker) override {
    // Without barriers one thread ends before the next starts, and they take turns with one state.
    const uint32_t thread_count = divide_rounding_up(arguments.invocation_count, binary_.lanes);
    const uint32_t together = binary_.has_barrier ? thread_count : 1;
    const size_t scratch_offset = kSharedOffset + align_up(binary_.shared_bytes, 64);
    std::byte* const own = worker.memory(scratch_offset + size_t{together} * binary_.scratch_bytes);
    std::memset(own + backend::kLockOffset, 0, sizeof(uint32_t));
    const backend::Prepared prepared =
        backend::prepare(binary_.preamble, arguments, {address_of(binary_.data.data()), address_of(own)}, memory());
    intel::Environment environment{.memory = &memory(),
                                   .surfaces = prepared.surfaces,
                                   .shared = {own + kSharedOffset, binary_.shared_bytes},
                                   .reports_zero_layers = has_quirk_};

    std::vector<intel::State> states(together);
    std::vector<uint32_t> running;
    Call call(*this);
    const auto ends = [&](uint32_t thread) {
      const uint32_t slot = thread % together;
      environment.scratch = {own + scratch_offset + size_t{slot} * binary_.scratch_bytes, binary_.scratch_bytes};
      return run_thread(call, states[slot], environment, worker, own, thread * binary_.lanes);
    };
    for (uint32_t thread = 0; thread < thread_count; ++thread) {
      start(states[thread % together], prepared, thread * binary_.lanes, arguments.invocation_count);
      if (!ends(thread)) running.push_back(thread);
    }
    while (!running.empty()) std::erase_if(running, ends);
  }

 private:
  void start(intel::State& state, const backend::Prepared& prepared, uint32_t first, uint32_t invocation_count) const {
    state.start(static_cast<uint32_t>(low_bits(std::min(binary_.lanes, invocation_count - first))));
    const uint32_t high = first & ~uint32_t{UINT16_MAX};
    std::memcpy(state.register_bytes(0) + backend::kHighIndexDword * sizeof high, &high, sizeof high);
    for (uint32_t lane = 0; lane < binary_.lanes; ++lane) {
      const auto low = static_cast<uint16_t>(first + lane);
      std::memcpy(state.register_bytes(backend::kIndexRegister) + lane * sizeof low, &low, sizeof low);
    }
    std::ranges::copy(prepared.pushed, state.register_bytes(backend::kPushedRegister));
  }

  /// Runs it to its end, or to its next barrier, and says whether it ended.
  bool run_thread(Call& call, intel::State& state, const intel::Environment& environment, Worker& worker,
                  std::byte* exchange, uint32_t first_invocation) const {
    for (;;) {
      const sim::Outcome outcome =
          intel::run(program_, state, environment, call.options<intel::Observer, intel::TimedJob>());
      call.check(outcome, state.pc);
      if (outcome.stop == sim::Stop::finished) return true;
      if (outcome.stop != sim::Stop::system_call) continue;
      if (outcome.level == intel::kBarrierCall) return false;
      call_unit(worker, static_cast<abi::Unit>(outcome.level), exchange,
                uint64_t{state.unit_channels} << first_invocation % binary_.subgroup_size, binary_.subgroup_size);
    }
  }

  std::string instruction_at(uint64_t pc) const override {
    const std::optional<intel::Instruction> instruction =
        intel::decode(std::span(binary_.code).subspan(std::min(pc, binary_.code.size())));
    return instruction ? intel::to_text(*instruction, static_cast<uint32_t>(pc)) : "an illegal instruction";
  }

  const backend::Binary binary_;
  const intel::Program program_;
  const bool has_quirk_;
};

class Gen9Executor final : public SimulatedExecutor {
 public:
  explicit Gen9Executor(const Device& device)
      : SimulatedExecutor(device, backend::target_options(),
                          TimedMachine::of<intel::TimedJob>(intel::default_machine)) {}

  std::unique_ptr<Kernel> compile(std::unique_ptr<ir::Shader> kernel, std::string name,
                                  std::shared_ptr<BlobStore> /*store*/) override {
    backend::Binary binary = backend::compile(*kernel, options());
    if (options().debug.print_llvm)
      write_to_log(fmt::format("// code of {}\n{}\n", name, intel::disassemble(binary.code)));
    return std::make_unique<Gen9Kernel>(*this, std::move(binary), std::move(name));
  }

  compiler::Report report(const ir::Shader& kernel) const override {
    return backend::report(backend::compile(kernel, options()));
  }
};

}  // namespace

std::unique_ptr<Executor> make_gen9_executor(Device& device) { return std::make_unique<Gen9Executor>(device); }

}  // namespace tachylite::runtime

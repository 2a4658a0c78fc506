#include "runtime/host/executor.h"

#include "base/bits.h"
#include "base/cause.h"
#include "base/log.h"
#include "base/task_thread.h"
#include "compiler/backends/host/direct_code.h"
#include "compiler/backends/host/report.h"
#include "compiler/backends/host/vectorize.h"
#include "compiler/ir/ir.h"
#include "runtime/device.h"
#include "runtime/heap.h"
#include "runtime/host/code.h"
#include "runtime/host/tier_policy.h"
#include "runtime/units.h"

namespace tachylite::runtime {
namespace {

/// Past this many steps a full effort could take minutes.
constexpr uint64_t kMaxStepsToImprove = 100'000;
/// Quick code gives each value a place on the thread's stack, so a kernel with more lanes of them never goes to LLVM.
constexpr uint64_t kMaxLaneStepsToCompile = 1'200'000;

/// What a unit call needs besides the Call that the kernel sees.
struct CallInProgress : host::Call {
  Worker* worker = nullptr;
  uint32_t lanes = 0;
  std::exception_ptr error;
};

uint32_t serve_unit(host::Call* call, uint32_t unit, uint64_t exchange, uint64_t lane_mask) noexcept {
  auto& progress = *static_cast<CallInProgress*>(call);
  if (lane_mask == 0) return 1;
  try {
    call_unit(*progress.worker, static_cast<abi::Unit>(unit), pointer_to<std::byte>(exchange), lane_mask,
              progress.lanes);
    return 1;
  } catch (...) {
    progress.error = std::current_exception();
    return 0;
  }
}

class HostExecutor final : public Executor {
 public:
  explicit HostExecutor(Device& device)
      : device_(device),
        options_{.subgroup_size = device.target().subgroup_size_under(device.settings()),
                 .debug = device.settings().debug} {}

  const compiler::CompilerOptions& options() const override { return options_; }
  std::unique_ptr<Kernel> compile(std::unique_ptr<ir::Shader> kernel, std::string name,
                                  std::shared_ptr<BlobStore> store) override;
  compiler::Report report(const ir::Shader& kernel) const override {
    return host::report(host::vectorize(kernel, options_), source_.cpu());
  }

  Device& device() const { return device_; }
  const host::Cpu& cpu() const { return source_.cpu(); }

  void in_background(std::weak_ptr<Code> code, void (Code::*compile)()) {
    try {
      background_.post([code = std::move(code), compile] {
        if (const std::shared_ptr<Code> wanted = code.lock()) wanted->attempt(compile);
      });
    } catch (const std::exception& error) {
      log_message("a shader stays in its slower tier: {}", cause_of(error));
    }
  }

 private:
  Device& device_;
  const compiler::CompilerOptions options_;
  CodeSource source_{device_.settings(), device_.inspector()};
  TaskThread background_;
};

/// Changes tier between calls. All tiers run the same vector IR, so the results cannot tell.
class HostKernel final : public Kernel {
 public:
  HostKernel(HostExecutor& executor, std::shared_ptr<Code> code)
      : executor_(executor),
        code_(std::move(code)),
        blank_call_{.constant_data = address_of(code_->kernel().constant_data.data()),
                    .heap_address = executor.device().heap().address(),
                    .heap_bytes = executor.device().heap().size_bytes(),
                    .cancelled = address_of(&executor.device().cancelled()),
                    .call_unit = serve_unit} {
    const Tier tier = executor.device().settings().tier;
    const size_t step_count = code_->kernel().step_count();
    const bool uses_llvm =
        (tier == Tier::automatic || tier == Tier::jit) && step_count * code_->kernel().lanes <= kMaxLaneStepsToCompile;
    if (uses_llvm && tier == Tier::jit) code_->compile();
    if (uses_llvm && tier == Tier::automatic) code_->attempt(&Code::load_if_cached);
    if (tier != Tier::interpreter && code_->machine_code() == nullptr) {
      direct_ = host::DirectCode::make(code_->interpreter(), executor.cpu());
    }
    if (!uses_llvm) return;
    if (step_count <= kMaxStepsToImprove)
      improving_.emplace(code_->kernel(), direct_ ? SlowTier::direct : SlowTier::quick);
    // Direct code is as fast as LLVM's quick code.
    if (!direct_) compiling_.emplace(code_->kernel(), SlowTier::interpreter);
  }

  void expect(uint64_t invocation_count) override {
    if (code_->is_final()) return;
    const auto is_due = [&](const std::optional<TierPolicy>& policy) {
      return policy && policy->is_worth_waiting_for(policy->steps_of_job(invocation_count));
    };
    if (is_due(improving_)) return code_->attempt(&Code::improve);
    if (code_->machine_code() == nullptr && is_due(compiling_)) code_->attempt(&Code::compile);
  }

  void run(const abi::KernelArguments& arguments, Worker& worker) override {
    const host::MachineCode* machine_code = code_->machine_code();
    const size_t memory_bytes =
        machine_code != nullptr ? code_->kernel().memory_bytes : code_->interpreter().memory_bytes();
    CallInProgress call{blank_call_, &worker, code_->kernel().lanes};
    call.arguments = arguments;
    call.memory = address_of(worker.memory(memory_bytes));
    const host::Status status = machine_code != nullptr ? machine_code->run(call) : run_without_llvm(call);
    if (status != host::Status::done) report(status, call);
    if (machine_code != nullptr && !code_->is_final() && improving_) {
      charge(improving_, improving_->steps_of_job(arguments.invocation_count), &Code::improve);
    }
  }

 private:
  host::Status run_without_llvm(host::Call& call) {
    uint64_t steps = 0;
    const host::Status status = direct_ ? direct_->run(call, steps) : code_->interpreter().run(call, steps);
    direct_ ? charge(improving_, steps, &Code::improve) : charge(compiling_, steps, &Code::compile);
    return status;
  }

  void charge(std::optional<TierPolicy>& policy, uint64_t steps, void (Code::*compile)()) {
    if (policy && policy->charge(steps)) executor_.in_background(code_, compile);
  }

  [[noreturn]] void report(host::Status status, const CallInProgress& call) const {
    if (status == host::Status::unit_failed) std::rethrow_exception(call.error);
    if (status == host::Status::cancelled) throw DeviceFault(fmt::format("{} was cancelled", code_->name()));
    throw DeviceFault(
        fmt::format("{} accessed address {:#x}, which is not device memory", code_->name(), call.fault_address));
  }

  HostExecutor& executor_;
  const std::shared_ptr<Code> code_;
  const host::Call blank_call_;
  std::unique_ptr<host::DirectCode> direct_;
  /// When to make LLVM's first code, and its final code. Each is absent if that is never.
  std::optional<TierPolicy> compiling_;
  std::optional<TierPolicy> improving_;
};

std::unique_ptr<Kernel> HostExecutor::compile(std::unique_ptr<ir::Shader> kernel, std::string name,
                                              std::shared_ptr<BlobStore> store) {
  host::VectorKernel vectorized = host::vectorize(*kernel, options_);
  if (options_.debug.print_vector_ir)
    write_to_log(fmt::format("; vector IR of {}\n{}\n", name, host::print(vectorized)));
  return std::make_unique<HostKernel>(
      *this, std::make_shared<Code>(source_, std::move(vectorized), std::move(name), std::move(store)));
}

}  // namespace

std::unique_ptr<Executor> make_host_executor(Device& device) { return std::make_unique<HostExecutor>(device); }

}  // namespace tachylite::runtime

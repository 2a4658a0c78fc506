#include "runtime/host/executor.h"

#include "base/bits.h"
#include "base/log.h"
#include "base/task_thread.h"
#include "compiler/backends/host/report.h"
#include "compiler/backends/host/vectorize.h"
#include "compiler/ir/ir.h"
#include "runtime/device.h"
#include "runtime/heap.h"
#include "runtime/host/code.h"
#include "runtime/units.h"

namespace tachylite::runtime {
namespace {

// LLVM takes about as long as this many interpreted steps, and this many more for each step that it compiles.
constexpr uint64_t kCompileCost = 300'000;
constexpr uint64_t kCompileCostPerStep = 5'000;
/// Quick code runs about this many steps in the time that the interpreter takes for one.
constexpr uint64_t kQuickCodeSpeed = 8;
/// Past this many steps a full effort could take minutes.
constexpr uint64_t kMaxStepsToImprove = 100'000;
/// Quick code gives each value a place on the thread's stack, so a kernel with more lanes of them is only interpreted.
constexpr uint64_t kMaxLaneStepsToCompile = 1'200'000;
/// A guess, for a kernel that has not run yet.
constexpr uint64_t kStepsPerLoopStep = 8;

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

  void in_background(std::weak_ptr<Code> code, void (Code::*compile)()) {
    background_.post([code = std::move(code), compile] {
      const std::shared_ptr<Code> wanted = code.lock();
      try {
        if (wanted) (*wanted.*compile)();
      } catch (const std::exception& error) {
        log_message("{} stays in its slower tier: {}", wanted->name(), error.what());
      }
    });
  }

 private:
  Device& device_;
  const compiler::CompilerOptions options_;
  CodeSource source_{device_.settings(), device_.inspector()};
  TaskThread background_;
};

/// Changes tier between calls. Both tiers run the same vector IR, so the results cannot tell.
class HostKernel final : public Kernel {
 public:
  HostKernel(HostExecutor& executor, std::shared_ptr<Code> code)
      : executor_(executor),
        code_(std::move(code)),
        step_count_(code_->kernel().step_count()),
        tier_(step_count_ * code_->kernel().lanes > kMaxLaneStepsToCompile ? Tier::interpreter
                                                                           : executor.device().settings().tier),
        compile_cost_(kCompileCost + kCompileCostPerStep * step_count_),
        blank_call_{.constant_data = address_of(code_->kernel().constant_data.data()),
                    .heap_address = executor.device().heap().address(),
                    .heap_bytes = executor.device().heap().size_bytes(),
                    .cancelled = address_of(&executor.device().cancelled()),
                    .call_unit = serve_unit} {
    if (tier_ == Tier::jit) code_->compile();
    if (tier_ == Tier::automatic) code_->load_if_cached();
  }

  void expect(uint64_t invocation_count) override {
    if (tier_ == Tier::interpreter || code_->is_final()) return;
    const uint64_t steps = estimated_steps(invocation_count);
    if (may_improve() && steps / kQuickCodeSpeed > compile_cost_ / 4) return code_->improve();
    if (code_->machine_code() == nullptr && steps > compile_cost_) code_->compile();
  }

  void run(const abi::KernelArguments& arguments, Worker& worker) override {
    const host::MachineCode* machine_code = code_->machine_code();
    const size_t memory_bytes =
        machine_code != nullptr ? code_->kernel().memory_bytes : code_->interpreter().memory_bytes();
    CallInProgress call{blank_call_, &worker, code_->kernel().lanes};
    call.arguments = arguments;
    call.memory = address_of(worker.memory(memory_bytes));
    const host::Status status = machine_code != nullptr ? machine_code->run(call) : interpret(call);
    if (status != host::Status::done) report(status, call);
    if (machine_code != nullptr && may_improve()) {
      charge(quick_cost_, estimated_steps(arguments.invocation_count) / kQuickCodeSpeed, &Code::improve);
    }
  }

 private:
  host::Status interpret(host::Call& call) {
    uint64_t steps = 0;
    const host::Status status = code_->interpreter().run(call, steps);
    if (tier_ == Tier::automatic) charge(interpreted_cost_, steps, &Code::compile);
    return status;
  }

  bool may_improve() const { return !code_->is_final() && step_count_ <= kMaxStepsToImprove; }

  uint64_t estimated_steps(uint64_t invocation_count) const {
    const host::VectorKernel& kernel = code_->kernel();
    const uint64_t batches = divide_rounding_up(invocation_count, uint64_t{kernel.lanes} * kernel.batch_subgroups);
    return std::min(batches, kCompileCost) * step_count_ * (kernel.has_loops ? kStepsPerLoopStep : 1);
  }

  /// A kernel that has already cost a good part of its compilation is likely to go on.
  void charge(std::atomic<uint64_t>& total, uint64_t steps, void (Code::*compile)()) {
    const uint64_t mark = compile_cost_ / 4;
    const uint64_t before = total.fetch_add(steps, std::memory_order_relaxed);
    if (before < mark && before + steps >= mark) executor_.in_background(code_, compile);
  }

  [[noreturn]] void report(host::Status status, const CallInProgress& call) const {
    if (status == host::Status::unit_failed) std::rethrow_exception(call.error);
    if (status == host::Status::cancelled) throw DeviceFault(fmt::format("{} was cancelled", code_->name()));
    throw DeviceFault(
        fmt::format("{} accessed address {:#x}, which is not device memory", code_->name(), call.fault_address));
  }

  HostExecutor& executor_;
  const std::shared_ptr<Code> code_;
  const uint64_t step_count_;
  const Tier tier_;
  const uint64_t compile_cost_;
  const host::Call blank_call_;
  /// What each slower tier has cost so far, in interpreted steps.
  std::atomic<uint64_t> interpreted_cost_ = 0;
  std::atomic<uint64_t> quick_cost_ = 0;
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

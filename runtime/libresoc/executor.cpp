#include "runtime/libresoc/executor.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <optional>
#include <thread>

#include "base/bits.h"
#include "base/log.h"
#include "compiler/backends/libresoc/call.h"
#include "compiler/backends/libresoc/compile.h"
#include "compiler/ir/ir.h"
#include "hw/libresoc/simulator.h"
#include "hw/libresoc/timing.h"
#include "runtime/device.h"
#include "runtime/heap.h"
#include "runtime/units.h"

namespace tachylite::runtime {
namespace {

namespace backend = libresoc::backend;

/// The driver shows kernels its own structures at their host addresses, which lie between these two.
constexpr uint64_t kLowestHostAddress = uint64_t{1} << 16;
constexpr uint64_t kHostAddressLimit = uint64_t{1} << 56;

/// The instructions between two looks at the device's cancel flag.
constexpr uint64_t kInstructionsPerSlice = 1 << 20;

/// The timing model, and the job that it is counting.
class Timing {
 public:
  /// A call of a kernel is a job. The kernels that its unit calls start are part of that job.
  class Scope {
   public:
    Scope(Timing& timing, std::string_view name) : timing_(timing) {
      if (timing.thread_ == std::this_thread::get_id()) return;
      timing.job_ = &job_.emplace(timing.model_, name);
      timing.thread_ = std::this_thread::get_id();
    }
    ~Scope() {
      if (job_) timing_.thread_ = std::thread::id();
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

    libresoc::Observer* observer() const { return timing_.job_; }

   private:
    Timing& timing_;
    std::optional<libresoc::TimedJob> job_;
  };

  explicit Timing(const Settings& settings)
      : model_(sim::load_machine_model(settings.timing_model, libresoc::default_machine())),
        report_path_(settings.timing_report) {}

  ~Timing() {
    const std::string report = model_.report();
    if (!report_path_.empty()) {
      const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(report_path_.c_str(), "we"), std::fclose);
      if (file && std::fputs(report.c_str(), file.get()) >= 0 && std::fflush(file.get()) == 0) return;
      log_message("the timing report could not be written to {}, and follows here", report_path_);
    }
    write_to_log(report);
  }
  Timing(const Timing&) = delete;
  Timing& operator=(const Timing&) = delete;

  /// Of all kernels with this name: the totals, and then the element operations of each pipe.
  std::vector<compiler::Report::Statistic> counters(const std::string& name) const {
    const sim::Counters counted = model_.by_name()[name];
    std::vector<compiler::Report::Statistic> list;
    list.reserve(sim::kCounters.size() + model_.machine().pipes.size());
    for (const auto& [title, member] : sim::kCounters) list.push_back({title, {}, counted.*member});
    for (size_t pipe = 0; pipe < model_.machine().pipes.size(); ++pipe) {
      list.push_back({model_.machine().pipes[pipe].name, {}, counted.by_pipe[pipe]});
    }
    return list;
  }

 private:
  sim::TimingModel model_;
  const std::string report_path_;
  /// The model runs one job at a time, and these two belong to whichever thread has it.
  std::atomic<std::thread::id> thread_;
  libresoc::TimedJob* job_ = nullptr;
};

class LibresocExecutor final : public Executor {
 public:
  explicit LibresocExecutor(Device& device)
      : device_(device), options_{.subgroup_size = device.target().subgroup_size, .debug = device.settings().debug} {
    const Heap& heap = device.heap();
    memory_.regions = {
        libresoc::Region::of(pointer_to<void>(kLowestHostAddress), kHostAddressLimit - kLowestHostAddress),
        {backend::kDeviceWindow | heap.address(), heap.size_bytes(), pointer_to<std::byte>(heap.address())}};
    if (!device.settings().timing_model.empty()) timing_.emplace(device.settings());
  }

  const compiler::CompilerOptions& options() const override { return options_; }
  std::unique_ptr<Kernel> compile(std::unique_ptr<ir::Shader> kernel, std::string name,
                                  std::shared_ptr<BlobStore> store) override;
  compiler::Report report(const ir::Shader& kernel) const override {
    return backend::report(backend::compile(kernel, options_));
  }

  const Device& device() const { return device_; }
  const libresoc::Memory& memory() const { return memory_; }
  std::optional<Timing>& timing() { return timing_; }

 private:
  const Device& device_;
  const compiler::CompilerOptions options_;
  libresoc::Memory memory_;
  std::optional<Timing> timing_;
};

class LibresocKernel final : public Kernel {
 public:
  LibresocKernel(LibresocExecutor& executor, backend::Binary binary, std::string name)
      : executor_(executor),
        program_(binary.code),
        data_(std::move(binary.data)),
        memory_bytes_(binary.memory_bytes),
        name_(std::move(name)) {}

  void expect(uint64_t /*invocation_count*/) override {}

  std::vector<compiler::Report::Statistic> counters() const override {
    return executor_.timing() ? executor_.timing()->counters(name_) : Kernel::counters();
  }

  void run(const abi::KernelArguments& arguments, Worker& worker) override {
    std::byte* const memory = worker.memory(memory_bytes_);
    std::memcpy(memory, &arguments, sizeof arguments);
    libresoc::State state{.lr = libresoc::kExitAddress};
    state.gpr[backend::kDataRegister] = address_of(data_.data());
    state.gpr[backend::kMemoryRegister] = address_of(memory);
    std::optional<Timing::Scope> timed;
    if (executor_.timing()) timed.emplace(*executor_.timing(), name_);

    const Device& device = executor_.device();
    for (uint64_t budget = device.settings().instruction_budget;;) {
      const libresoc::Outcome outcome = libresoc::run(program_, state, executor_.memory(),
                                                      {.instruction_budget = std::min(budget, kInstructionsPerSlice),
                                                       .observer = timed ? timed->observer() : nullptr});
      budget -= std::min(budget, outcome.instructions);
      if (outcome.stop == libresoc::Stop::finished) return;
      if (outcome.stop == libresoc::Stop::fault) report_fault(state);
      if (device.cancelled() != 0) throw DeviceFault(fmt::format("{} was cancelled at {}", name_, place(state.pc)));
      if (budget == 0) {
        throw DeviceFault(fmt::format("{} ran past TACHYLITE_INSTRUCTION_BUDGET, {} instructions, at {}", name_,
                                      device.settings().instruction_budget, place(state.pc)));
      }
      if (outcome.stop != libresoc::Stop::system_call) continue;
      call_unit(worker, static_cast<abi::Unit>(outcome.level), memory + backend::kExchangeOffset,
                state.gpr[backend::kUnitLanesRegister], state.vl());
    }
  }

 private:
  std::string place(uint64_t pc) const {
    const std::span<const uint32_t> words = program_.words();
    const std::optional<libresoc::Instruction> instruction =
        libresoc::decode(words.subspan(std::min(pc / 4, words.size())));
    return fmt::format("pc {:#x}: {}", pc, instruction ? libresoc::to_text(*instruction) : "an illegal instruction");
  }

  /// Tries the instruction again, to learn which address it wanted. The shader knows it without the window's bit.
  [[noreturn]] void report_fault(libresoc::State& state) const {
    std::optional<uint64_t> stray;
    libresoc::Memory memory = executor_.memory();
    memory.find_other = [&](uint64_t address) -> std::optional<libresoc::Region> {
      stray = address & ~backend::kDeviceWindow;
      return std::nullopt;
    };
    const libresoc::Outcome outcome = libresoc::run(program_, state, memory, {.instruction_budget = 1});
    if (!stray) throw DeviceFault(fmt::format("{} stopped: {}", name_, outcome.message));
    throw DeviceFault(
        fmt::format("{} accessed address {:#x}, which is not device memory, at {}", name_, *stray, place(state.pc)));
  }

  LibresocExecutor& executor_;
  const libresoc::Program program_;
  const std::vector<uint8_t> data_;
  const uint32_t memory_bytes_;
  const std::string name_;
};

// Nothing is cached: selection and allocation cost less than the passes that made the kernel.
std::unique_ptr<Kernel> LibresocExecutor::compile(std::unique_ptr<ir::Shader> kernel, std::string name,
                                                  std::shared_ptr<BlobStore> /*store*/) {
  backend::Binary binary = backend::compile(*kernel, options_);
  if (options_.debug.print_llvm)
    write_to_log(fmt::format("; code of {}\n{}\n", name, libresoc::disassemble(binary.code)));
  return std::make_unique<LibresocKernel>(*this, std::move(binary), std::move(name));
}

}  // namespace

std::unique_ptr<Executor> make_libresoc_executor(Device& device) { return std::make_unique<LibresocExecutor>(device); }

}  // namespace tachylite::runtime

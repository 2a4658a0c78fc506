// It does what the hardware's command processor and wave launcher do: see compiler/backends/amd/call.h.
#include "runtime/amd/executor.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <numeric>

#include "base/bits.h"
#include "base/log.h"
#include "compiler/backends/amd/compile.h"
#include "compiler/ir/ir.h"
#include "hw/amd/simulator.h"
#include "hw/amd/timing.h"
#include "runtime/simulated/executor.h"
#include "runtime/units.h"

namespace tachylite::runtime {
namespace {

namespace backend = amd::backend;
using backend::UserWord;

class Rdna2Kernel final : public SimulatedKernel {
 public:
  Rdna2Kernel(SimulatedExecutor& executor, backend::Binary binary, std::string name)
      : SimulatedKernel(executor, std::move(name)),
        binary_(std::move(binary)),
        program_(binary_.code(), binary_.lanes, address_of(binary_.words.data())),
        wave_count_(std::max(binary_.wave_count, 1u)),
        exchange_bytes_(backend::kExchangeBytesPerLane * binary_.lanes),
        wave_bytes_(exchange_bytes_ + size_t{binary_.scratch_bytes} * binary_.lanes) {}

  void run(const abi::KernelArguments& arguments, Worker& worker) override {
    std::byte* const own = worker.memory(wave_bytes_ * wave_count_);
    std::unique_ptr<amd::Workgroup> workgroup = take_workgroup();
    Call call(*this);
    for (uint32_t first = 0; first < arguments.invocation_count; first += wave_count_ * binary_.lanes) {
      workgroup->restart();
      for (uint32_t index = 0; index < wave_count_; ++index) {
        launch(workgroup->waves()[index], arguments, first + index * binary_.lanes, own + index * wave_bytes_);
      }
      finish(*workgroup, call, worker, own);
    }
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(workgroup));
  }

 private:
  std::unique_ptr<amd::Workgroup> take_workgroup() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<amd::Workgroup>(program_, wave_count_, binary_.lds_bytes);
    std::unique_ptr<amd::Workgroup> workgroup = std::move(idle_.back());
    idle_.pop_back();
    return workgroup;
  }

  /// The wave's memory has its exchange words, and then its scratch.
  void launch(amd::Wave& wave, const abi::KernelArguments& arguments, uint32_t first, std::byte* own) const {
    const uint64_t exchange = address_of(own);
    for (size_t index = 0; index < binary_.user_words.size(); ++index) {
      const auto [source, offset_bytes] = binary_.user_words[index];
      if (source == UserWord::Source::none) continue;
      const uint64_t start = source == UserWord::Source::arguments   ? address_of(&arguments)
                             : source == UserWord::Source::resources ? arguments.resources
                                                                     : address_of(&exchange);
      std::memcpy(&wave.s[index], pointer_to<void>(start + offset_bytes), sizeof(uint32_t));
    }
    std::iota(wave.v(0).begin(), wave.v(0).end(), first);
    const uint32_t left = arguments.invocation_count - std::min(first, arguments.invocation_count);
    wave.set_pair(amd::kExec, low_bits(std::min(left, binary_.lanes)));
    if (left == 0) wave.status = amd::Wave::Status::ended;
    wave.flat_scratch = exchange + exchange_bytes_;
    wave.scratch_bytes = binary_.scratch_bytes;
  }

  void finish(amd::Workgroup& workgroup, Call& call, Worker& worker, std::byte* own) const {
    for (;;) {
      const sim::Outcome outcome = amd::run(workgroup, memory(), call.options<amd::Observer, amd::TimedJob>());
      const amd::Wave& wave = workgroup.current();
      call.check(outcome, wave.pc - program_.address());
      if (outcome.stop == sim::Stop::finished) return;
      if (outcome.stop != sim::Stop::system_call) continue;
      call_unit(worker, static_cast<abi::Unit>(outcome.level), own + (&wave - workgroup.waves().data()) * wave_bytes_,
                wave.exec(), binary_.lanes);
    }
  }

  std::string instruction_at(uint64_t pc) const override {
    const std::span<const uint32_t> words = binary_.code();
    const std::optional<amd::Decoded> decoded =
        amd::decode(words.subspan(std::min(pc / 4, words.size())), binary_.lanes);
    return decoded ? amd::to_text(decoded->instruction, binary_.lanes) : "an illegal instruction";
  }

  const backend::Binary binary_;
  const amd::Program program_;
  const uint32_t wave_count_;
  const size_t exchange_bytes_;
  const size_t wave_bytes_;
  /// Making a workgroup's registers costs more than a short call does.
  std::mutex mutex_;
  std::vector<std::unique_ptr<amd::Workgroup>> idle_;
};

class Rdna2Executor final : public SimulatedExecutor {
 public:
  explicit Rdna2Executor(const Device& device)
      : SimulatedExecutor(device, backend::target_options(), TimedMachine::of<amd::TimedJob>(amd::default_machine)) {}

  std::unique_ptr<Kernel> compile(std::unique_ptr<ir::Shader> kernel, std::string name,
                                  std::shared_ptr<BlobStore> /*store*/) override {
    backend::Binary binary = backend::compile(*kernel, options());
    if (options().debug.print_llvm) {
      write_to_log(
          fmt::format("; code of {}, wave{}\n{}\n", name, binary.lanes, amd::disassemble(binary.code(), binary.lanes)));
    }
    return std::make_unique<Rdna2Kernel>(*this, std::move(binary), std::move(name));
  }

  compiler::Report report(const ir::Shader& kernel) const override {
    return backend::report(backend::compile(kernel, options()));
  }
};

}  // namespace

std::unique_ptr<Executor> make_rdna2_executor(Device& device) { return std::make_unique<Rdna2Executor>(device); }

}  // namespace tachylite::runtime

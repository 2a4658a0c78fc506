#include "runtime/inspect/inspector.h"

#include "base/log.h"
#include "compiler/ir/ir.h"
#include "runtime/device.h"
#include "runtime/inspect/findings.h"
#include "runtime/inspect/names.h"
#include "runtime/inspect/profile.h"
#include "runtime/inspect/track.h"
#include "runtime/inspect/watchdog.h"

namespace tachylite::runtime::inspect {
namespace {

/// Tells the profile and the watchdog of each call.
class TimedKernel final : public Kernel {
 public:
  TimedKernel(Inspector& inspector, std::unique_ptr<Kernel> kernel, KernelName name, uint32_t number)
      : inspector_(inspector), kernel_(std::move(kernel)), name_(std::move(name)), number_(number) {}

  ~TimedKernel() override {
    try {
      if (inspector_.profile() != nullptr) inspector_.profile()->set_counters(number_, kernel_->counters());
    } catch (const std::exception& error) {
      log_message("the profile lacks the counters of {}: {}", name_.text, error.what());
    }
  }

  void expect(uint64_t invocation_count) override { kernel_->expect(invocation_count); }
  std::vector<compiler::Report::Statistic> counters() const override { return kernel_->counters(); }

  void run(const abi::KernelArguments& arguments, Worker& worker) override {
    ThreadState* thread = worker.inspection.get();
    // What a unit runs is part of the kernel that called it.
    if (thread == nullptr || thread->is_in_kernel) return kernel_->run(arguments, worker);
    const uint64_t start_ns = inspector_.profile() != nullptr ? now_ns() : 0;
    // After a fault the device runs nothing more, so the flag may stay.
    thread->is_in_kernel = true;
    within_time_limit(inspector_.watchdog(), *thread, name_, [&] { kernel_->run(arguments, worker); });
    thread->is_in_kernel = false;
    if (start_ns == 0) return;
    thread->timings.add_call(thread->work(), number_, arguments.invocation_count, start_ns, now_ns());
  }

 private:
  Inspector& inspector_;
  const std::unique_ptr<Kernel> kernel_;
  const KernelName name_;
  const uint32_t number_;
};

}  // namespace

Inspector::Inspector(Device& device)
    : settings_(device.settings().inspect),
      is_active_(settings_.any()),
      catalog_(std::make_shared<probes::Catalog>(settings_)),
      names_(std::make_unique<Names>()),
      findings_(std::make_unique<Findings>(settings_.check_report)) {
  if (!settings_.profile_folder.empty()) profile_ = std::make_unique<Profile>(device, *catalog_, *names_);
  if (settings_.time_limit_seconds != 0) watchdog_ = std::make_unique<Watchdog>(device, *this);
}

Inspector::~Inspector() {
  save(true);
  findings_->summarize();
}

std::unique_ptr<Kernel> Inspector::compile(const ir::Shader& kernel, const std::string& name,
                                           const std::function<std::unique_ptr<Kernel>()>& make) {
  if (!profile_ && !watchdog_) return make();
  KernelName kernel_name{name, kernel.info.catalog_entry};
  const uint32_t number = profile_ ? profile_->add_kernel(kernel, name) : 0;
  const CompilationSpan span(*this, "Kernel", name);
  return std::make_unique<TimedKernel>(*this, make(), std::move(kernel_name), number);
}

std::vector<Message> Inspector::take_messages() const { return findings_->take_messages(); }

void Inspector::save(bool whatever_it_takes) const noexcept {
  try {
    findings_->save(whatever_it_takes);
    if (profile_) profile_->save(whatever_it_takes);
  } catch (const std::exception& error) {
    log_message("{}", error.what());
  }
}

CompilationSpan::CompilationSpan(const Inspector& inspector, std::string_view step, std::string_view subject)
    : profile_(inspector.profile()),
      watchdog_(inspector.watchdog()),
      step_(step),
      subject_(subject),
      start_ns_(profile_ != nullptr ? now_ns() : 0) {
  if (watchdog_ != nullptr) ++watchdog_->compilations;
}

CompilationSpan::~CompilationSpan() {
  if (watchdog_ != nullptr) --watchdog_->compilations;
  try {
    if (profile_ != nullptr) profile_->add_compilation(step_, subject_, start_ns_, now_ns());
  } catch (const std::exception& error) {
    log_message("the trace lacks a compilation: {}", error.what());
  }
}

}  // namespace tachylite::runtime::inspect

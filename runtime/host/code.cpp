#include "runtime/host/code.h"

#include <chrono>

#include "base/build_id.h"
#include "base/cause.h"
#include "base/log.h"
#include "base/thread_pool.h"

namespace tachylite::runtime {
namespace {

constexpr uint64_t kDiskCacheBytes = uint64_t{256} << 20;
constexpr size_t kRecentBytes = size_t{8} << 20;

}  // namespace

std::optional<std::string> RecentObjects::find(const Hash128& key) {
  const std::lock_guard lock(mutex_);
  for (const Objects* objects : {&newer_, &older_}) {
    if (const auto found = objects->find({key.low, key.high}); found != objects->end()) return found->second;
  }
  return std::nullopt;
}

void RecentObjects::insert(const Hash128& key, const std::string& object) {
  const std::lock_guard lock(mutex_);
  if (newer_bytes_ > kRecentBytes / 2) {
    older_ = std::exchange(newer_, {});
    newer_bytes_ = 0;
  }
  if (newer_.try_emplace({key.low, key.high}, object).second) newer_bytes_ += object.size();
}

CodeSource::CodeSource(const Settings& settings, const inspect::Inspector& inspector)
    : inspector_(inspector),
      debug_(settings.debug),
      cpu_(host::Cpu::host().capped(settings.instruction_set_cap)),
      identity_(build_id() + cpu_.name),
      disk_(settings.cache_folder, kDiskCacheBytes) {
  for (const std::string& feature : cpu_.features) identity_ += feature;
}

Hash128 CodeSource::key_of(const host::VectorKernel& kernel) const {
  return hash_bytes_128(identity_.data(), identity_.size(), host::hash_of(kernel));
}

Code::Code(CodeSource& source, host::VectorKernel kernel, std::string name, std::shared_ptr<BlobStore> store)
    : source_(source),
      kernel_(std::move(kernel)),
      interpreter_(kernel_),
      name_(std::move(name)),
      store_(std::move(store)),
      key_(source.key_of(kernel_)) {}

Hash128 Code::key_of(host::Effort effort) const { return hash_bytes_128(&effort, sizeof effort, key_); }

void Code::install(std::string object, host::Effort effort) {
  std::unique_ptr<host::MachineCode>& code = machine_codes_[static_cast<size_t>(effort)];
  code = std::make_unique<host::MachineCode>(object);
  ready_.store(code.get(), std::memory_order_release);
  is_final_ = effort == host::Effort::full;
  source_.recent().insert(key_of(effort), object);
  if (store_) store_->insert(key_of(effort), std::move(object));
  if (!source_.debug().print_llvm) return;
  write_to_log(fmt::format("; LLVM IR of {}\n{}\n{}\n", name_,
                           host::generate_code(kernel_, source_.cpu(), host::CodeForm::llvm_ir, effort),
                           host::generate_code(kernel_, source_.cpu(), host::CodeForm::assembly, effort)));
}

void Code::load_if_cached() {
  const std::lock_guard lock(mutex_);
  for (const host::Effort effort : {host::Effort::full, host::Effort::quick}) {
    if (machine_code() != nullptr || effort < host::first_effort(kernel_)) return;
    std::optional<std::string> object = store_ ? store_->find(key_of(effort)) : std::nullopt;
    if (!object) object = source_.recent().find(key_of(effort));
    if (!object) object = source_.disk().find(key_of(effort));
    if (!object) continue;
    install(std::move(*object), effort);
    if (source_.debug().timing) log_message("{}: found in a cache", name_);
  }
}

void Code::compile() {
  load_if_cached();
  make(host::first_effort(kernel_));
}

void Code::attempt(void (Code::*step)()) noexcept {
  try {
    if (!has_failed_) (this->*step)();
  } catch (const std::exception& error) {
    if (!has_failed_.exchange(true)) log_message("{} stays in its slower tier: {}", name_, cause_of(error));
  }
}

void Code::make(host::Effort effort) {
  const std::lock_guard lock(mutex_);
  if (is_final() || machine_codes_[static_cast<size_t>(effort)]) return;
  const StandardFloatMode float_mode;
  const inspect::CompilationSpan span(source_.inspector(), "Machine code", name_);
  const auto start = std::chrono::steady_clock::now();
  const std::string object = host::generate_code(kernel_, source_.cpu(), host::CodeForm::object, effort);
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  install(object, effort);
  source_.disk().insert(key_of(effort), object);
  if (!source_.debug().timing) return;
  log_message("{}: {} steps for {} subgroups compiled {}in {:.1f} ms", name_, kernel_.step_count(),
              kernel_.batch_subgroups, effort == host::Effort::quick ? "quickly " : "", taken.count());
}

}  // namespace tachylite::runtime

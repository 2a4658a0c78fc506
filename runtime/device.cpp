#include "runtime/device.h"

#include <mutex>

#include "base/hash.h"
#include "base/log.h"
#include "compiler/ir/text.h"
#include "compiler/kernel.h"
#include "runtime/amd/executor.h"
#include "runtime/heap.h"
#include "runtime/host/executor.h"
#include "runtime/inspect/track.h"
#include "runtime/intel/executor.h"
#include "runtime/libresoc/executor.h"

namespace tachylite::runtime {
namespace {

constexpr Target kTargets[] = {
    {"host", "Tachylite CPU", 8, make_host_executor, true},
    {"libresoc", "Tachylite Libre-SOC (simulated)", 8, make_libresoc_executor},
    {"rdna2", "Tachylite RDNA2 (simulated)", 32, make_rdna2_executor, false, 64},
    {"gen9", "Tachylite Gen9 (simulated)", 16, make_gen9_executor, false, 8},
};

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

const Target& find_target(std::string_view name) {
  std::string names;
  for (const Target& target : kTargets) {
    if (target.name == name) return target;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", target.name);
  }
  fail("there is no target \"{}\"; the targets are {}", name, names);
}

size_t KernelCache::KeyHash::operator()(std::string_view key) const { return hash_bytes(key.data(), key.size()); }

Kernel* KernelCache::find(std::string_view key) const {
  const std::shared_lock lock(mutex_);
  const auto found = kernels_.find(key);
  return found == kernels_.end() ? nullptr : found->second.get();
}

Kernel& KernelCache::insert(std::string_view key, std::unique_ptr<Kernel> kernel) {
  const std::lock_guard lock(mutex_);
  return *kernels_.try_emplace(std::string(key), std::move(kernel)).first->second;
}

Device::Device(const Target& target, Settings settings)
    : target_(target),
      settings_(std::move(settings)),
      heap_(std::make_unique<Heap>()),
      threads_(settings_.threads),
      inspector_(std::make_unique<inspect::Inspector>(*this)),
      executor_(target.make_executor(*this)),
      shader_options_(executor_->options()) {
  shader_options_.catalog = inspector_->catalog();
}

Device::~Device() = default;

std::unique_ptr<Kernel> Device::compile(std::unique_ptr<ir::Shader> kernel, const std::string& name,
                                        std::shared_ptr<BlobStore> store) {
  const StandardFloatMode float_mode;
  return inspector_->compile(*kernel, name, [&] {
    compiler::finish_kernel(*kernel, executor_->options());
    if (settings_.debug.print_kernels) write_to_log(fmt::format("; kernel of {}\n{}\n", name, ir::print(*kernel)));
    return executor_->compile(std::move(kernel), name, std::move(store));
  });
}

Kernel& Device::builtin_kernel(std::string_view name, std::string_view key,
                               const std::function<std::unique_ptr<ir::Shader>()>& build) {
  // Unit calls come here for each subgroup, so the usual key is put together without allocating.
  std::array<char, 128> small;
  std::string large;
  const size_t size = name.size() + 1 + key.size();
  if (size > small.size()) large.resize(size);
  char* const start = size > small.size() ? large.data() : small.data();
  *std::ranges::copy(name, start).out = '\0';
  std::ranges::copy(key, start + name.size() + 1);
  const std::string_view whole_key(start, size);

  if (Kernel* kernel = builtin_kernels_.find(whole_key)) return *kernel;
  return builtin_kernels_.insert(whole_key, compile(build(), std::string(name)));
}

Engine::Engine(Device& device) : device_(device) {
  for (uint32_t slot = 0; slot < device.threads().thread_count(); ++slot) workers_.emplace_back(device, slot);
  if (device.inspector().is_active()) track_ = std::make_unique<inspect::Track>(device.inspector(), workers_);
}

Engine::~Engine() = default;

const inspect::Work* Engine::work() const { return track_ ? track_->work() : nullptr; }

void Engine::parallel_for(uint32_t count, const std::function<void(uint32_t, Worker&)>& task) {
  device_.threads().parallel_for(count, [&](uint32_t index, uint32_t slot) { task(index, workers_[slot]); });
}

}  // namespace tachylite::runtime

#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "base/settings.h"
#include "base/thread_pool.h"
#include "runtime/kernel.h"

namespace tachylite::runtime {

class Heap;

namespace inspect {
class Inspector;
class Track;
}  // namespace inspect

/// A kind of device: a row of the table that TACHYLITE_TARGET chooses from.
struct Target {
  std::string_view name;
  std::string_view device_name;
  uint32_t subgroup_size;
  std::unique_ptr<Executor> (*make_executor)(Device& device);
  bool has_any_subgroup_size = false;
  /// A second size, which a pipeline may require instead; 0 if there is none.
  uint32_t other_subgroup_size = 0;

  uint32_t subgroup_size_under(const Settings& settings) const {
    return has_any_subgroup_size && settings.subgroup_size != 0 ? settings.subgroup_size : subgroup_size;
  }
};

std::span<const Target> all_targets();
/// Throws an Error that lists the valid names.
const Target& find_target(std::string_view name);

/// A structure's bytes, to look it up by. It must have no padding.
template <typename T>
  requires std::has_unique_object_representations_v<T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Kernels by the bytes of the state that they were made for. Thread-safe.
class KernelCache {
 public:
  /// Null if there is none.
  Kernel* find(std::string_view key) const;
  /// Keeps the first kernel that is given for a key, and returns that one.
  Kernel& insert(std::string_view key, std::unique_ptr<Kernel> kernel);

 private:
  struct KeyHash {
    using is_transparent = void;
    size_t operator()(std::string_view key) const;
  };

  mutable std::shared_mutex mutex_;
  std::unordered_map<std::string, std::unique_ptr<Kernel>, KeyHash, std::equal_to<>> kernels_;
};

/// What a device's queues share: its memory, its threads and its compiler.
class Device {
 public:
  Device(const Target& target, Settings settings);
  ~Device();

  const Target& target() const { return target_; }
  const Settings& settings() const { return settings_; }
  Heap& heap() const { return *heap_; }
  ThreadPool& threads() { return threads_; }
  Executor& executor() const { return *executor_; }
  inspect::Inspector& inspector() const { return *inspector_; }
  /// For `compiler::prepare_shader`: the executor's options, and the inspector's catalog.
  const compiler::CompilerOptions& shader_options() const { return shader_options_; }

  /// Lowers, optimises and compiles a shader whose stage and images have been lowered.
  std::unique_ptr<Kernel> compile(std::unique_ptr<ir::Shader> kernel, const std::string& name,
                                  std::shared_ptr<BlobStore> store = {});

  /// One of the driver's own kernels, such as a blit. `build` makes its IR the first time that this `name` is asked
  /// for with this `key`.
  Kernel& builtin_kernel(std::string_view name, std::string_view key,
                         const std::function<std::unique_ptr<ir::Shader>()>& build);

  /// Makes running and later kernels leave their loops and throw DeviceFault. There is no way back.
  void cancel() { cancelled_ = 1; }
  const std::atomic<uint32_t>& cancelled() const { return cancelled_; }

 private:
  const Target& target_;
  const Settings settings_;
  std::atomic<uint32_t> cancelled_ = 0;
  std::unique_ptr<Heap> heap_;
  ThreadPool threads_;
  std::unique_ptr<inspect::Inspector> inspector_;
  std::unique_ptr<Executor> executor_;
  compiler::CompilerOptions shader_options_;
  KernelCache builtin_kernels_;
};

/// One queue's way onto the device's threads. It serves one caller at a time.
class Engine {
 public:
  explicit Engine(Device& device);
  ~Engine();

  Device& device() const { return device_; }
  uint32_t thread_count() const { return static_cast<uint32_t>(workers_.size()); }
  /// Null unless the device is inspected.
  inspect::Track* track() const { return track_.get(); }
  /// The command that is running; null likewise.
  const inspect::Work* work() const;

  /// As ThreadPool::parallel_for. A count of one runs on the calling thread and wakes no other.
  void parallel_for(uint32_t count, const std::function<void(uint32_t index, Worker& worker)>& task);

 private:
  Device& device_;
  std::vector<Worker> workers_;
  std::unique_ptr<inspect::Track> track_;
};

}  // namespace tachylite::runtime

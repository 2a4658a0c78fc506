#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/blob_store.h"
#include "base/disk_cache.h"
#include "base/settings.h"
#include "compiler/backends/host/interpreter.h"
#include "compiler/backends/host/machine_code.h"
#include "runtime/inspect/inspector.h"

namespace tachylite::runtime {

/// The objects that a device has lately made or used, so that a kernel which recurs is compiled once. Thread-safe.
class RecentObjects {
 public:
  std::optional<std::string> find(const Hash128& key);
  void insert(const Hash128& key, const std::string& object);

 private:
  using Objects = std::map<std::pair<uint64_t, uint64_t>, std::string>;

  std::mutex mutex_;
  /// When the first is full it takes the place of the second.
  Objects newer_;
  Objects older_;
  size_t newer_bytes_ = 0;
};

/// Where a device's machine code comes from: LLVM for one CPU, its own memory, or the disk.
class CodeSource {
 public:
  CodeSource(const Settings& settings, const inspect::Inspector& inspector);

  const inspect::Inspector& inspector() const { return inspector_; }
  const host::Cpu& cpu() const { return cpu_; }
  const DebugSettings& debug() const { return debug_; }
  RecentObjects& recent() { return recent_; }
  DiskCache& disk() { return disk_; }
  /// Another build or another CPU gives another key.
  Hash128 key_of(const host::VectorKernel& kernel) const;

 private:
  const inspect::Inspector& inspector_;
  const DebugSettings& debug_;
  const host::Cpu cpu_;
  std::string identity_;
  RecentObjects recent_;
  DiskCache disk_;
};

/// A kernel's vector IR and what has been made of it. Thread-safe.
class Code {
 public:
  /// `store` may be null.
  Code(CodeSource& source, host::VectorKernel kernel, std::string name, std::shared_ptr<BlobStore> store);

  const host::VectorKernel& kernel() const { return kernel_; }
  const host::Interpreter& interpreter() const { return interpreter_; }
  const std::string& name() const { return name_; }
  /// The best there is; null until one is compiled or loaded.
  const host::MachineCode* machine_code() const { return ready_.load(std::memory_order_acquire); }
  /// Whether that was made with a full effort.
  bool is_final() const { return is_final_.load(std::memory_order_relaxed); }

  void load_if_cached();
  /// Makes sure that there is machine code. A second caller waits for the first.
  void compile();
  /// Makes the final code. It replaces any quick code, which stays valid for the calls that are in it.
  void improve() { make(host::Effort::full); }
  /// Takes one of those three steps. If it fails, as for lack of memory, the kernel stays in its tier for good.
  void attempt(void (Code::*step)()) noexcept;

 private:
  Hash128 key_of(host::Effort effort) const;
  void make(host::Effort effort);
  void install(std::string object, host::Effort effort);

  CodeSource& source_;
  const host::VectorKernel kernel_;
  const host::Interpreter interpreter_;
  const std::string name_;
  const std::shared_ptr<BlobStore> store_;
  const Hash128 key_;
  std::mutex mutex_;
  /// By effort.
  std::array<std::unique_ptr<host::MachineCode>, 2> machine_codes_;
  std::atomic<bool> is_final_ = false;
  std::atomic<bool> has_failed_ = false;
  std::atomic<const host::MachineCode*> ready_ = nullptr;
};

}  // namespace tachylite::runtime

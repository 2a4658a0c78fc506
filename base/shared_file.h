#pragma once

#include <cstdint>
#include <utility>

namespace tachylite {

/// Owns the descriptor of a file in memory, which another process can map. Nobody can shrink it, so that a mapping of
/// it never faults.
class SharedFile {
 public:
  SharedFile() = default;
  /// It is empty if the system refuses.
  SharedFile(const char* name, uint64_t size_bytes);
  SharedFile(SharedFile&& other) noexcept : descriptor_(other.release()) {}
  SharedFile& operator=(SharedFile&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~SharedFile();

  /// A new descriptor of the same file. It is empty unless that is such a file, of at least this size.
  static SharedFile duplicate(int descriptor, uint64_t size_bytes);

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  /// Leaves the closing to the caller.
  int release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_ = -1;
};

}  // namespace tachylite

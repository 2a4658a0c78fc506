#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

namespace tachylite::runtime::raster {

/// Memory for one thread's share of a flush. It is all freed at once, and its pages are kept for the next flush.
class FrameMemory {
 public:
  static constexpr size_t kMaxAlignment = 256;

  /// The `overrun_bytes` after the allocation may be scribbled on until the next call.
  std::byte* allocate(size_t size_bytes, size_t alignment, size_t overrun_bytes = 0) {
    size_t start = (offset_bytes_ + alignment - 1) & ~(alignment - 1);
    if (start + size_bytes + overrun_bytes > page_bytes_) {
      turn_page(size_bytes + overrun_bytes);
      start = 0;
    }
    offset_bytes_ = start + size_bytes;
    return page_ + start;
  }

  template <typename T>
    requires std::is_trivially_destructible_v<T>
  T* copy(const T& value) {
    return new (allocate(sizeof(T), alignof(T))) T(value);
  }

  /// Uninitialised.
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  T* array(size_t count) {
    return reinterpret_cast<T*>(allocate(count * sizeof(T), alignof(T)));
  }

  /// Takes back the latest allocation.
  void undo(const std::byte* allocation) { offset_bytes_ = allocation - page_; }

  size_t used_bytes() const { return filled_bytes_ + offset_bytes_; }
  void reset();

 private:
  struct alignas(kMaxAlignment) Unit {
    std::array<std::byte, kMaxAlignment> bytes;
  };
  struct Page {
    std::unique_ptr<Unit[]> units;
    size_t size_bytes = 0;
  };

  void turn_page(size_t size_bytes);

  std::vector<Page> pages_;
  size_t pages_used_ = 0;
  size_t filled_bytes_ = 0;
  std::byte* page_ = nullptr;
  size_t page_bytes_ = 0;
  size_t offset_bytes_ = 0;
};

}  // namespace tachylite::runtime::raster

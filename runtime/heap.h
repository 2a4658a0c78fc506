#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

namespace tachylite::runtime {

/// Device memory: one reserved address range between guard pages. All of the range can be read and written at any
/// time, so an address that a shader has checked against it neither faults nor reaches the application's heap.
class Heap {
 public:
  Heap();
  ~Heap();
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  uint64_t address() const { return address_; }
  /// At least a page past this is still accessible.
  uint64_t size_bytes() const { return size_bytes_; }

 private:
  uint64_t address_ = 0;
  uint64_t size_bytes_ = 0;
};

}  // namespace tachylite::runtime

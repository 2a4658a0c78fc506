#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace tachylite::runtime {

/// Device memory: one reserved address range between guard pages. All of the range can be read and written at any
/// time, so an address that a shader has checked against it neither faults nor reaches the application's heap.
/// Thread-safe.
class Heap {
 public:
  static constexpr uint64_t kAlignmentBytes = 256;

  /// Part of the heap, until it is destroyed. It starts with whatever was there before.
  class Block {
   public:
    Block() = default;
    Block(Block&& other) noexcept { swap(other); }
    Block& operator=(Block&& other) noexcept {
      swap(other);
      return *this;
    }
    ~Block();

    explicit operator bool() const { return heap_ != nullptr; }
    uint64_t address() const { return address_; }
    uint64_t size_bytes() const { return size_bytes_; }
    /// Touches no more than the first and the last page.
    void zero();

   private:
    friend class Heap;
    void swap(Block& other) noexcept;

    Heap* heap_ = nullptr;
    uint64_t address_ = 0;
    uint64_t size_bytes_ = 0;
    bool shows_file_ = false;
  };

  /// The size that a heap made now would ask for: the machine's memory, or a share of a container's limit or of
  /// what `ulimit -v` leaves.
  static uint64_t default_size_bytes();

  /// What the system could still give without swapping.
  static uint64_t available_bytes();

  /// Settles for less where it must. Throws std::bad_alloc.
  explicit Heap(uint64_t wanted_bytes = default_size_bytes());
  ~Heap();
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  uint64_t address() const { return address_; }
  /// At least a page past this is still accessible.
  uint64_t size_bytes() const { return size_bytes_; }

  /// The block is empty where the heap has no room.
  Block allocate(uint64_t size_bytes);
  /// A block that shows the start of a file, and shares its changes. It is empty where that cannot be done.
  Block map_file(int descriptor, uint64_t size_bytes);

 private:
  struct State;

  Block allocate(uint64_t size_bytes, uint64_t alignment_bytes);
  void free(uint64_t address, uint64_t size_bytes) noexcept;

  uint64_t address_ = 0;
  uint64_t size_bytes_ = 0;
  std::unique_ptr<State> state_;
};

}  // namespace tachylite::runtime

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace tachylite::runtime {

/// Hands out parts of a range of addresses, best fit first, and joins them again as they come back.
class RangeAllocator {
 public:
  struct Range {
    uint64_t address = 0;
    uint64_t size_bytes = 0;
    uint64_t end() const { return address + size_bytes; }
  };

  explicit RangeAllocator(Range whole);

  /// Empty where nothing fits. The size must not be zero.
  std::optional<uint64_t> allocate(uint64_t size_bytes, uint64_t alignment_bytes);
  /// Returns the whole free range that the address is now part of. It needs no memory, and so cannot fail.
  Range free(uint64_t address) noexcept;

 private:
  using BySize = std::set<std::pair<uint64_t, uint64_t>>;

  struct Part {
    uint64_t size_bytes;
    /// A part in use keeps its node of `free_` here. Empty means that the part is free.
    BySize::node_type node;
  };
  using Parts = std::map<uint64_t, Part>;

  void resize_free(Parts::iterator part, uint64_t size_bytes) noexcept;
  /// Cuts a free part in two, and returns the second.
  Parts::iterator split(Parts::iterator part, uint64_t first_bytes);
  void join_with_next(Parts::iterator part) noexcept;

  Parts parts_;
  /// The size and address of each free part.
  BySize free_;
};

}  // namespace tachylite::runtime

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/bits.h"

namespace tachylite::runtime {

/// Asks for a rectangle's rows ahead of a loop over them. The CPU does not foresee short rows that lie far apart, and
/// would wait for each.
class RowPrefetcher {
 public:
  RowPrefetcher(uint64_t first_row, size_t pitch_bytes, size_t row_bytes, uint32_t row_count)
      : next_(first_row),
        pitch_bytes_(pitch_bytes),
        row_bytes_(row_bytes),
        left_(row_bytes <= kMaxRowBytes ? row_count : 0) {
    advance(static_cast<uint32_t>(kBytesAhead / std::max(row_bytes, kLineBytes)));
  }

  void advance(uint32_t row_count) {
    for (; row_count != 0 && left_ != 0; --row_count, --left_, next_ += pitch_bytes_) {
      for (size_t offset = 0; offset < row_bytes_; offset += kLineBytes) {
        __builtin_prefetch(pointer_to<std::byte>(next_ + offset));
      }
    }
  }

 private:
  static constexpr size_t kLineBytes = 64;
  static constexpr size_t kMaxRowBytes = 1024;
  static constexpr size_t kBytesAhead = 2048;

  uint64_t next_;
  size_t pitch_bytes_;
  size_t row_bytes_;
  uint32_t left_;
};

}  // namespace tachylite::runtime

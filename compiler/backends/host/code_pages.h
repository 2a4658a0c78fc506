#pragma once

#include <cstddef>
#include <cstdint>

namespace tachylite::host {

/// Memory for machine code: first writable, then executable, and never both.
class CodePages {
 public:
  explicit CodePages(size_t size_bytes);
  ~CodePages();
  CodePages(const CodePages&) = delete;
  CodePages& operator=(const CodePages&) = delete;

  uint8_t* data() const { return data_; }
  size_t size_bytes() const { return size_bytes_; }
  /// False, with the cause in errno, if the process may not.
  bool make_executable();

 private:
  size_t size_bytes_;
  uint8_t* data_;
};

}  // namespace tachylite::host

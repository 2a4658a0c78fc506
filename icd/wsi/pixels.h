// Pictures as window systems take them: rows of B8G8R8A8, without gaps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "base/shared_file.h"
#include "runtime/image/image.h"

namespace tachylite::icd::wsi {

/// `opaque` sets every alpha to one.
void convert_rows(const runtime::Surface& picture, uint32_t first, uint32_t count, bool opaque, uint32_t* pixels);

/// Memory for a picture, which a server can map too. A file, unlike a System V segment, means the same to a server
/// outside our container.
class SharedPixels {
 public:
  SharedPixels() = default;
  /// It is empty if the system refuses.
  explicit SharedPixels(VkExtent2D extent);

  explicit operator bool() const { return pixels_ != nullptr; }
  uint32_t* data() const { return pixels_.get(); }
  size_t size_bytes() const { return pixels_.get_deleter().size_bytes; }
  /// The mapping stays.
  SharedFile take_file() { return std::move(file_); }

 private:
  struct Unmap {
    size_t size_bytes;
    void operator()(uint32_t* pixels) const;
  };

  SharedFile file_;
  std::unique_ptr<uint32_t, Unmap> pixels_;
};

}  // namespace tachylite::icd::wsi

#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdint>

#include "hw/abi/raster_fragment.h"

namespace tachylite::runtime::raster {

inline constexpr int32_t kSubpixels = 1 << abi::kSubpixelBits;
inline constexpr int32_t kTileSize = abi::kTileSize;

/// A rectangle of pixels or of tiles. It ends before x1 and y1.
struct Bounds {
  int32_t x0 = 0;
  int32_t y0 = 0;
  int32_t x1 = 0;
  int32_t y1 = 0;

  /// Cut to the largest framebuffer.
  static Bounds of(const VkRect2D& rect) {
    const auto cut = [](int64_t value) {
      return static_cast<int32_t>(std::clamp<int64_t>(value, 0, abi::kMaxFramebufferSize));
    };
    return {cut(rect.offset.x), cut(rect.offset.y), cut(int64_t{rect.offset.x} + rect.extent.width),
            cut(int64_t{rect.offset.y} + rect.extent.height)};
  }

  bool operator==(const Bounds&) const = default;
  bool empty() const { return (x0 >= x1) | (y0 >= y1); }
  int32_t width() const { return x1 - x0; }
  int32_t height() const { return y1 - y0; }
  VkRect2D rect() const { return {{x0, y0}, {static_cast<uint32_t>(width()), static_cast<uint32_t>(height())}}; }

  Bounds operator&(const Bounds& other) const {
    return {std::max(x0, other.x0), std::max(y0, other.y0), std::min(x1, other.x1), std::min(y1, other.y1)};
  }
  Bounds moved(int32_t dx, int32_t dy) const { return {x0 + dx, y0 + dy, x1 + dx, y1 + dy}; }
  /// The tiles that these pixels touch.
  Bounds tiles() const {
    constexpr int kShift = abi::kTileSizeLog2;
    return {x0 >> kShift, y0 >> kShift, (x1 + kTileSize - 1) >> kShift, (y1 + kTileSize - 1) >> kShift};
  }
};

}  // namespace tachylite::runtime::raster

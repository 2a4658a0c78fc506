#include <algorithm>
#include <cstring>
#include <vector>

#include "base/bits.h"
#include "runtime/device.h"
#include "runtime/image/bands.h"
#include "runtime/image/prefetch.h"
#include "runtime/image/streaming.h"
#include "runtime/image/transfer.h"

namespace tachylite::runtime {
namespace {

/// A texel repeated, ready to be written with whole vectors.
class Pattern {
 public:
  /// For a clear of `total_bytes`.
  Pattern(const Texel& texel, size_t texel_bytes, uint64_t total_bytes = 0) {
    std::memcpy(bytes_.data(), texel.data(), texel_bytes);
    for (size_t filled = texel_bytes; filled != 0 && filled < kBytes; filled *= 2) {
      std::memcpy(bytes_.data() + filled, bytes_.data(), std::min(filled, kBytes - filled));
    }
    if (total_bytes <= kMaxCachedBytes) return;
    streamed_.resize(kStreamedBytes);
    store(streamed_.data(), kStreamedBytes);
  }

  void fill_rows(uint64_t address, size_t pitch_bytes, size_t row_bytes, uint32_t row_count) const {
    RowPrefetcher prefetcher(address, pitch_bytes, row_bytes, streamed_.empty() ? row_count : 0);
    for (; row_count != 0; --row_count, address += pitch_bytes) {
      prefetcher.advance(1);
      streamed_.empty() ? store(pointer_to<std::byte>(address), row_bytes)
                        : stream(pointer_to<std::byte>(address), row_bytes);
    }
    if (!streamed_.empty()) end_streaming();
  }

 private:
  /// A multiple of every texel size.
  static constexpr size_t kBytes = 96;
  static constexpr size_t kStreamedBytes = 128 * kBytes;

  void stream(std::byte* to, size_t size_bytes) const {
    for (size_t offset = 0; offset < size_bytes; offset += kStreamedBytes) {
      stream_bytes(to + offset, streamed_.data(), std::min(kStreamedBytes, size_bytes - offset));
    }
  }

  void store(std::byte* to, size_t size_bytes) const {
    // The copy can stay in registers, since no store can alias it.
    const std::array<std::byte, kBytes> bytes = bytes_;
    for (; size_bytes >= kBytes; size_bytes -= kBytes, to += kBytes) std::memcpy(to, bytes.data(), kBytes);
    std::memcpy(to, bytes_.data(), size_bytes);
  }

  std::array<std::byte, kBytes> bytes_{};
  std::vector<std::byte> streamed_;
};

/// `area` lies on the surface.
void fill_band(const Surface& surface, const VkRect2D& area, const Band& band, const Pattern& pattern) {
  const size_t row_bytes = size_t{area.extent.width} * abi::format_of(surface.format).block_bytes;
  const uint64_t first = surface.address_at(area.offset.x, area.offset.y + band.first_row,
                                            band.picture / surface.sample_count, band.picture % surface.sample_count);
  pattern.fill_rows(first, surface.row_pitch_bytes, row_bytes, band.row_count);
}

}  // namespace

void fill_buffer(Engine& engine, uint64_t destination, uint64_t size_bytes, uint32_t word) {
  size_bytes -= size_bytes % sizeof word;
  const Pattern pattern({word}, sizeof word, size_bytes);
  const auto task_count = static_cast<uint32_t>(divide_rounding_up(size_bytes, kBytesPerTask));
  engine.parallel_for(task_count, [&](uint32_t index, Worker&) {
    const uint64_t offset = index * kBytesPerTask;
    pattern.fill_rows(destination + offset, 0, std::min(kBytesPerTask, size_bytes - offset), 1);
  });
}

void clear_tile(const Surface& surface, const VkRect2D& area, const Texel& texel) {
  const VkRect2D cut = cut_to(surface, area);
  const Pattern pattern(texel, abi::format_of(surface.format).block_bytes);
  for (uint32_t picture = 0; picture < surface.layer_count * surface.sample_count; ++picture) {
    fill_band(surface, cut, {picture, 0, cut.extent.height}, pattern);
  }
}

void clear_surface(Engine& engine, const Surface& surface, const VkRect2D& area, const Texel& texel) {
  const VkRect2D cut = cut_to(surface, area);
  const uint64_t texel_bytes = abi::format_of(surface.format).block_bytes;
  const uint32_t pictures = surface.layer_count * surface.sample_count;
  const Pattern pattern(texel, texel_bytes, texel_bytes * cut.extent.width * cut.extent.height * pictures);
  for_each_band(engine, pictures, cut.extent.height, cut.extent.width * texel_bytes,
                [&](const Band& band, Worker&) { fill_band(surface, cut, band, pattern); });
}

void clear_image(Engine& engine, const Image& image, const VkClearValue& value, const VkImageSubresourceRange& range) {
  const uint32_t level_count = image.resolve(range).levelCount;
  for_each_aspect(range.aspectMask, [&](VkImageAspectFlags aspect) {
    const Texel texel = pack_clear_value(abi::plane_format(image.format(), aspect), value);
    for (uint32_t i = 0; i < level_count; ++i) {
      Surface surface = image.surface(aspect, range.baseMipLevel + i);
      if (image.type() != VK_IMAGE_TYPE_3D) surface = surface.layers(range.baseArrayLayer, range.layerCount);
      clear_surface(engine, surface, {{0, 0}, {surface.width, surface.height}}, texel);
    }
  });
}

}  // namespace tachylite::runtime

#include "runtime/raster/tile_buffer.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/image/transfer.h"

namespace tachylite::runtime::raster {
namespace {

using Words = uint32_t __attribute__((vector_size(16), may_alias));
using Pairs = uint64_t __attribute__((vector_size(16), may_alias, aligned(1)));

template <typename Visit>
void for_each_attachment(AttachmentMask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<uint32_t>(std::countr_zero(mask)));
}

uint32_t words_of(const abi::Format& format) { return divide_rounding_up<uint32_t>(format.block_bytes, 4); }

/// Where a pixel of the tile lies in a plane.
size_t offset_in_plane(uint32_t x, uint32_t y) {
  const uint32_t block = y / abi::kBlockHeight * abi::kTileColumns + x / abi::kBlockWidth;
  return size_t{block} * abi::kBlockBytes + size_t{(x & 1) | (y & 1) << 1 | (x & 2) << 1} * 4;
}

/// One sample of one attachment, in an image's rows and in a tile's planes.
struct Transfer {
  /// The first pixel of `area`.
  std::byte* rows;
  size_t row_pitch_bytes;
  std::byte* planes;
  /// From the tile's corner.
  Bounds area;
};

enum class Direction { load, store };

template <Direction kDirection, size_t kTexelBytes>
void move_texels(const Transfer& transfer) {
  constexpr size_t kWordBytes = std::min<size_t>(kTexelBytes, 4);
  const Bounds area = transfer.area;
  std::byte* const planes = transfer.planes;
  for (int32_t y = area.y0; y < area.y1; ++y) {
    std::byte* texel = transfer.rows + (y - area.y0) * transfer.row_pitch_bytes;
    for (int32_t x = area.x0; x < area.x1; ++x, texel += kTexelBytes) {
#pragma GCC unroll 4
      for (size_t word = 0; word < kTexelBytes / kWordBytes; ++word) {
        std::byte* in_plane = planes + word * abi::kTilePlaneBytes + offset_in_plane(x, y);
        if constexpr (kDirection == Direction::load) {
          uint32_t bits = 0;
          std::memcpy(&bits, texel + word * 4, kWordBytes);
          std::memcpy(in_plane, &bits, 4);
        } else {
          std::memcpy(texel + word * 4, in_plane, kWordBytes);
        }
      }
    }
  }
}

/// For whole blocks of 32-bit texels. Two rows and two quads are each other's transposes, in pairs of pixels.
template <Direction kDirection>
void move_blocks(const Transfer& transfer) {
  const Bounds area = transfer.area;
  const size_t pitch = transfer.row_pitch_bytes;
  for (int32_t y = area.y0; y < area.y1; y += abi::kBlockHeight) {
    auto* upper = reinterpret_cast<Pairs*>(transfer.rows + (y - area.y0) * pitch);
    auto* lower = reinterpret_cast<Pairs*>(transfer.rows + (y - area.y0 + 1) * pitch);
    auto* quads = reinterpret_cast<Pairs*>(transfer.planes + offset_in_plane(area.x0, y));
    for (int32_t x = area.x0; x < area.x1; x += abi::kBlockWidth, ++upper, ++lower, quads += 2) {
      constexpr bool kLoad = kDirection == Direction::load;
      const Pairs first = kLoad ? *upper : quads[0];
      const Pairs second = kLoad ? *lower : quads[1];
      *(kLoad ? quads : upper) = __builtin_shufflevector(first, second, 0, 2);
      *(kLoad ? quads + 1 : lower) = __builtin_shufflevector(first, second, 1, 3);
    }
  }
}

bool is_whole_blocks(const Bounds& area) {
  return (area.x0 | area.x1) % abi::kBlockWidth == 0 && (area.y0 | area.y1) % abi::kBlockHeight == 0;
}

template <Direction kDirection>
void move(const Transfer& transfer, const abi::Format& format) {
  switch (format.block_bytes) {
    case 1: return move_texels<kDirection, 1>(transfer);
    case 2: return move_texels<kDirection, 2>(transfer);
    case 4:
      return is_whole_blocks(transfer.area) ? move_blocks<kDirection>(transfer) : move_texels<kDirection, 4>(transfer);
    case 8: return move_texels<kDirection, 8>(transfer);
    case 16: return move_texels<kDirection, 16>(transfer);
    default: fail("{} cannot be an attachment's format", format.name);
  }
}

void fill_plane(std::byte* plane, const Bounds area, uint32_t word) {
  if (!is_whole_blocks(area)) {
    for (int32_t y = area.y0; y < area.y1; ++y) {
      for (int32_t x = area.x0; x < area.x1; ++x) std::memcpy(plane + offset_in_plane(x, y), &word, sizeof word);
    }
    return;
  }
  const Words quad = Words{} + word;
  for (int32_t y = area.y0; y < area.y1; y += abi::kBlockHeight) {
    auto* quads = reinterpret_cast<Words*>(plane + offset_in_plane(area.x0, y));
    for (int32_t x = area.x0; x < area.x1; x += abi::kBlockWidth, quads += 2) quads[0] = quads[1] = quad;
  }
}

}  // namespace

PassTargets::PassTargets(const RenderTargets& targets) : area(Bounds::of(targets.area)) {
  std::ranges::copy(targets.colors, attachments.begin());
  attachments[abi::kDepthAttachment] = targets.depth;
  attachments[abi::kStencilAttachment] = targets.stencil;
  grid.view_mask = targets.view_mask;
  grid.layer_count = targets.view_mask != 0 ? std::bit_width(targets.view_mask)
                                            : std::min(targets.layer_count, abi::kMaxFramebufferLayers);

  const auto fit = [&](const Surface& surface) {
    area = area & Bounds::of({{0, 0}, {surface.width, surface.height}});
    grid.layer_count = std::min(grid.layer_count, surface.layer_count);
  };
  for (uint32_t index = 0; index < abi::kAttachmentCount; ++index) {
    const Attachment& attachment = attachments[index];
    formats[index] = &abi::format_of(attachment.surface.format);
    if (!attachment.exists()) continue;
    const AttachmentMask bit = 1u << index;
    existing |= bit;
    fit(attachment.surface);
    samples = std::max(samples, attachment.surface.sample_count);
    if (attachment.load == VK_ATTACHMENT_LOAD_OP_CLEAR) {
      cleared |= bit;
      clear_texels[index] = pack_clear_value(attachment.surface.format, attachment.clear_value);
    }
    if (attachment.store == VK_ATTACHMENT_STORE_OP_DONT_CARE) discarded |= bit;
    if (attachment.resolve_mode != VK_RESOLVE_MODE_NONE && attachment.resolve_surface.format != VK_FORMAT_UNDEFINED) {
      resolved |= bit;
      fit(attachment.resolve_surface);
    }
  }
  if (area.empty() || grid.layer_count == 0) area = {};
  grid.tiles = area.tiles();
}

void TileBuffer::open(const PassTargets& targets, int32_t tile_x, int32_t tile_y, uint32_t layer,
                      AttachmentMask cleared) {
  targets_ = &targets;
  bounds_ = Bounds{0, 0, kTileSize, kTileSize}.moved(tile_x * kTileSize, tile_y * kTileSize);
  area_ = bounds_ & targets.area;
  layer_ = layer;
  resident_ = 0;
  changed_ = cleared;
  fill_texels_ = targets.clear_texels;

  size_t size_bytes = 0;
  for_each_attachment(targets.existing, [&](uint32_t attachment) {
    planes_[attachment] = size_bytes;
    size_bytes += size_t{targets.samples} * words_of(targets.format(attachment)) * abi::kTilePlaneBytes;
  });
  if (memory_.size() * sizeof(Line) < size_bytes) memory_.resize(size_bytes / sizeof(Line));
  for_each_attachment(targets.existing,
                      [&](uint32_t attachment) { planes_[attachment] += address_of(memory_.data()); });
}

std::byte* TileBuffer::plane(uint32_t attachment, uint32_t sample) const {
  return pointer_to<std::byte>(planes_[attachment]) +
         size_t{sample} * words_of(targets_->format(attachment)) * abi::kTilePlaneBytes;
}

void TileBuffer::bring_in(AttachmentMask attachments) {
  for_each_attachment(attachments & changed_,
                      [&](uint32_t attachment) { fill(attachment, area_, fill_texels_[attachment]); });
  // What the application does not care about is loaded too: leftovers of other tiles would depend on the threads.
  for_each_attachment(attachments & ~changed_, [&](uint32_t attachment) {
    const Surface surface = window(targets_->attachments[attachment].surface);
    for (uint32_t sample = 0; sample < surface.sample_count; ++sample) {
      move<Direction::load>({pointer_to<std::byte>(surface.address + sample * surface.sample_pitch_bytes),
                             surface.row_pitch_bytes, plane(attachment, sample), area_.moved(-bounds_.x0, -bounds_.y0)},
                            targets_->format(attachment));
    }
  });
  resident_ |= attachments;
}

void TileBuffer::fill(uint32_t attachment, const Bounds& area, const Texel& texel) {
  for (uint32_t sample = 0; sample < targets_->samples; ++sample) {
    for (uint32_t word = 0; word < words_of(targets_->format(attachment)); ++word) {
      fill_plane(plane(attachment, sample) + size_t{word} * abi::kTilePlaneBytes, area.moved(-bounds_.x0, -bounds_.y0),
                 texel[word]);
    }
  }
}

void TileBuffer::clear(const Clear& clear) {
  const AttachmentMask bit = 1u << clear.attachment;
  const Bounds area = clear.area & area_;
  if (area == area_) {
    resident_ &= ~bit;
    changed_ |= bit;
    fill_texels_[clear.attachment] = clear.texel;
  } else {
    use(bit, bit);
    fill(clear.attachment, area, clear.texel);
  }
}

Surface TileBuffer::window(const Surface& surface) const {
  Surface part = surface;
  part.address = surface.address_at(area_.x0, area_.y0, layer_);
  part.width = area_.width();
  part.height = area_.height();
  part.layer_count = 1;
  return part;
}

void TileBuffer::write_out(uint32_t attachment, const Surface& surface) {
  if ((resident_ >> attachment & 1) == 0) {
    clear_tile(surface, {{0, 0}, {surface.width, surface.height}}, fill_texels_[attachment]);
    return;
  }
  for (uint32_t sample = 0; sample < surface.sample_count; ++sample) {
    move<Direction::store>({pointer_to<std::byte>(surface.address + sample * surface.sample_pitch_bytes),
                            surface.row_pitch_bytes, plane(attachment, sample), area_.moved(-bounds_.x0, -bounds_.y0)},
                           targets_->format(attachment));
  }
}

void TileBuffer::store() {
  for_each_attachment(
      changed_, [&](uint32_t attachment) { write_out(attachment, window(targets_->attachments[attachment].surface)); });
}

Surface TileBuffer::resolve_scratch(uint32_t attachment) {
  Surface surface = window(targets_->attachments[attachment].surface);
  surface.row_pitch_bytes = abi::kTileSize * targets_->format(attachment).block_bytes;
  // The extra line keeps samples out of each other's cache sets, and leaves the slack that kernels may read.
  surface.sample_pitch_bytes = size_t{surface.row_pitch_bytes} * abi::kTileSize + sizeof(Line);
  const size_t lines = surface.sample_pitch_bytes * surface.sample_count / sizeof(Line);
  if (scratch_.size() < lines) scratch_.resize(lines);
  surface.address = address_of(scratch_.data());
  return surface;
}

void TileBuffer::finish(Worker& worker) {
  const AttachmentMask only_resolved = changed_ & targets_->discarded;
  changed_ &= ~only_resolved;
  store();
  for_each_attachment(targets_->resolved, [&](uint32_t index) {
    const Attachment& attachment = targets_->attachments[index];
    Surface source = window(attachment.surface);
    if ((only_resolved >> index & 1) != 0) {
      source = resolve_scratch(index);
      write_out(index, source);
    }
    resolve_tile(worker, source, window(attachment.resolve_surface), {{0, 0}, {source.width, source.height}},
                 attachment.resolve_mode);
  });
}

}  // namespace tachylite::runtime::raster

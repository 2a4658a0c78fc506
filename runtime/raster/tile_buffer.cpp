#include "runtime/raster/tile_buffer.h"

#include <algorithm>
#include <bit>

#include "runtime/image/streaming.h"
#include "runtime/image/transfer.h"

namespace tachylite::runtime::raster {
namespace {

template <typename Visit>
void for_each_attachment(AttachmentMask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<uint32_t>(std::countr_zero(mask)));
}

uint32_t words_of(const abi::Format& format) { return divide_rounding_up<uint32_t>(format.block_bytes, 4); }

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

  uint64_t pixel_bytes = 0;
  for_each_attachment(existing & ~discarded, [&](uint32_t index) { pixel_bytes += formats[index]->block_bytes; });
  outgrows_caches = pixel_bytes * samples * area.width() * area.height() * grid.layer_count > kMaxCachedBytes;
}

void TileBuffer::open(const PassTargets& targets, int32_t tile_x, int32_t tile_y, uint32_t layer,
                      AttachmentMask cleared) {
  targets_ = &targets;
  bounds_ = Bounds{0, 0, kTileSize, kTileSize}.moved(tile_x * kTileSize, tile_y * kTileSize);
  area_ = bounds_ & targets.area;
  layer_ = layer;
  resident_ = loaded_ = 0;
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
  loaded_ |= attachments & ~changed_;
  // What the application does not care about is loaded too: leftovers of other tiles would depend on the threads.
  for_each_attachment(attachments & ~changed_, [&](uint32_t attachment) {
    const Surface surface = window(targets_->attachments[attachment].surface);
    for (uint32_t sample = 0; sample < surface.sample_count; ++sample) {
      load_planes(transfer(attachment, surface, sample), targets_->format(attachment));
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

TileTransfer TileBuffer::transfer(uint32_t attachment, const Surface& surface, uint32_t sample) const {
  return {pointer_to<std::byte>(surface.address + sample * surface.sample_pitch_bytes), surface.row_pitch_bytes,
          plane(attachment, sample), area_.moved(-bounds_.x0, -bounds_.y0)};
}

void TileBuffer::write_out(uint32_t attachment, const Surface& surface, bool may_stream) {
  const AttachmentMask bit = 1u << attachment;
  const abi::Format& format = targets_->format(attachment);
  const auto streams = [&](uint32_t sample) {
    return may_stream && can_stream(transfer(attachment, surface, sample), format);
  };
  if ((resident_ & bit) == 0 && !streams(0)) {
    return clear_tile(surface, {{0, 0}, {surface.width, surface.height}}, fill_texels_[attachment]);
  }
  use(bit, 0);
  for (uint32_t sample = 0; sample < surface.sample_count; ++sample) {
    (streams(sample) ? stream_planes : store_planes)(transfer(attachment, surface, sample), format);
  }
}

void TileBuffer::store(AttachmentMask streamed) {
  for_each_attachment(changed_, [&](uint32_t attachment) {
    write_out(attachment, window(targets_->attachments[attachment].surface), (streamed >> attachment & 1) != 0);
  });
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
  // What was loaded is in the caches already, and what is resolved is read again at once.
  store(targets_->outgrows_caches ? ~(loaded_ | targets_->resolved) : 0);
  for_each_attachment(targets_->resolved, [&](uint32_t index) {
    const Attachment& attachment = targets_->attachments[index];
    Surface source = window(attachment.surface);
    if ((only_resolved >> index & 1) != 0) {
      source = resolve_scratch(index);
      write_out(index, source, false);
    }
    resolve_tile(worker, source, window(attachment.resolve_surface), {{0, 0}, {source.width, source.height}},
                 attachment.resolve_mode);
  });
}

}  // namespace tachylite::runtime::raster

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "hw/abi/format.h"
#include "runtime/raster/commands.h"
#include "runtime/raster/render_targets.h"
#include "runtime/raster/tile_transfer.h"

namespace tachylite::runtime::raster {

/// RenderTargets with the attachments numbered, and the area and layers cut to what all of them have.
struct PassTargets {
  PassTargets() = default;
  explicit PassTargets(const RenderTargets& targets);

  bool has(uint32_t attachment) const { return (existing >> attachment & 1) != 0; }
  const abi::Format& format(uint32_t attachment) const { return *formats[attachment]; }

  std::array<Attachment, abi::kAttachmentCount> attachments;
  std::array<const abi::Format*, abi::kAttachmentCount> formats{};
  std::array<Texel, abi::kAttachmentCount> clear_texels{};
  AttachmentMask existing = 0;
  AttachmentMask cleared = 0;
  AttachmentMask discarded = 0;
  bool outgrows_caches = false;
  AttachmentMask resolved = 0;
  uint32_t samples = 1;
  Bounds area;
  TileGrid grid;
};

/// One thread's copy of the tile that it is drawing, laid out as hw/abi/raster_fragment.h says. An attachment is loaded
/// or cleared only when a draw needs it, and stored only if it has changed.
class TileBuffer {
 public:
  /// `cleared` are the attachments whose load operation is still to be done in this tile.
  void open(const PassTargets& targets, int32_t tile_x, int32_t tile_y, uint32_t layer, AttachmentMask cleared);

  /// The whole tile, in the framebuffer's pixels.
  const Bounds& bounds() const { return bounds_; }
  /// The address of each attachment's first plane.
  const std::array<uint64_t, abi::kAttachmentCount>& planes() const { return planes_; }

  /// Makes the attachments ready for a kernel.
  void use(AttachmentMask used, AttachmentMask written) {
    if ((used & ~resident_) != 0) bring_in(used & ~resident_);
    changed_ |= written;
  }
  void clear(const Clear& clear);

  /// Writes back in the middle of a pass.
  void store(AttachmentMask streamed = 0);
  /// Writes back and resolves at the end of a pass.
  void finish(Worker& worker);

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };

  void bring_in(AttachmentMask attachments);
  void fill(uint32_t attachment, const Bounds& area, const Texel& texel);
  /// The surface's texel (0, 0) stands for the first pixel of `area_`.
  void write_out(uint32_t attachment, const Surface& surface, bool may_stream);
  TileTransfer transfer(uint32_t attachment, const Surface& surface, uint32_t sample) const;
  /// The part of a framebuffer-sized surface that `area_` covers.
  Surface window(const Surface& surface) const;
  Surface resolve_scratch(uint32_t attachment);
  std::byte* plane(uint32_t attachment, uint32_t sample) const;

  const PassTargets* targets_ = nullptr;
  Bounds bounds_;
  /// The part of the tile that is in the render area.
  Bounds area_;
  uint32_t layer_ = 0;

  /// An attachment's contents are in the planes if it is resident, else its `fill_texels_` if it has changed, and else
  /// in the image.
  AttachmentMask resident_ = 0;
  AttachmentMask changed_ = 0;
  AttachmentMask loaded_ = 0;
  std::array<Texel, abi::kAttachmentCount> fill_texels_{};

  std::array<uint64_t, abi::kAttachmentCount> planes_{};
  std::vector<Line> memory_;
  std::vector<Line> scratch_;
};

}  // namespace tachylite::runtime::raster

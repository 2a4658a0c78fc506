#pragma once

#include <functional>

#include "compiler/library/format_codec.h"
#include "hw/abi/image_descriptor.h"

namespace tachylite::library {

/// A value for each of x, y and z. Those past the image's dimensions are null.
using Axes = std::array<ir::Value*, 3>;

/// One level's shape, which may differ between lanes. All are u32.
struct Level {
  ir::Value* offset_bytes = nullptr;
  ir::Value* row_pitch_bytes = nullptr;
  /// Between slices, or between layers.
  ir::Value* layer_pitch_bytes = nullptr;
  Axes size{};
};

/// Where a texel lies.
struct Tap {
  ir::Value* offset_bytes = nullptr;
  /// Which of a compressed block's 16 texels it is; null in other formats.
  ir::Value* position = nullptr;
};

/// A condition for a branch that all lanes take together, where taking it needlessly does no harm.
inline ir::Value* any_in_batch(ir::Builder& b, ir::Value* condition) {
  return b.value(ir::Op::any_in_batch, ir::kBool, {condition});
}

/// Builds the code that reads an image descriptor with a known key, and finds texels through it.
class ImageView {
 public:
  /// The key is not null's.
  ImageView(ir::Builder& b, ir::Value* descriptor, abi::ImageKey key, ir::Dimension dimension);

  const abi::ImageKey& key() const { return key_; }
  const abi::Format& format() const { return format_; }
  bool is_cube() const { return dimension_ == ir::Dimension::cube; }
  /// A cube has two.
  uint32_t axis_count() const;

  // The descriptor's fields.
  ir::Value* address() const;
  ir::Value* size_bytes() const { return field(offsetof(abi::ImageDescriptor, size_bytes)); }
  ir::Value* layer_count() const { return field(offsetof(abi::ImageDescriptor, depth)); }
  ir::Value* level_count() const { return field(offsetof(abi::ImageDescriptor, level_count)); }
  ir::Value* sample_count() const { return field(offsetof(abi::ImageDescriptor, sample_count)); }
  ir::Value* sample_pitch_bytes() const { return field(offsetof(abi::ImageDescriptor, sample_pitch_bytes)); }

  /// A null index is the first level. One past the view's levels gives nonsense, but safely.
  Level level(ir::Value* index = nullptr) const;
  /// One level, or it and the next.
  std::vector<Level> levels(ir::Value* first, uint32_t count) const;
  /// `texel[2]` is the slice or the layer. Null coordinates are zero.
  Tap tap(const Level& level, const Axes& texel) const;

  /// Reads a texel of an image that nothing writes, decoding its block if it has one. Any tap is safe to read.
  TexelWords read(const Tap& tap) const;
  /// Reads `count` texels, of which each odd one is as a rule the right-hand neighbour of the one before. `apart` is
  /// true in the lanes where that may not be so, or is null.
  std::vector<TexelWords> read_pairs(uint32_t count, const std::function<Tap(uint32_t)>& tap_at,
                                     ir::Value* apart) const;

  /// Applies the view's swizzle to four scalars.
  ir::Values swizzle(const ir::Values& channels) const;

 private:
  ir::Value* field(size_t offset_bytes) const;
  Level first_level() const;
  TexelWords read_bytes(ir::Value* offset_bytes, uint32_t size_bytes) const;
  std::vector<TexelWords> read_in_loop(const std::vector<Tap>& taps) const;

  ir::Builder& b_;
  ir::Value* descriptor_;
  abi::ImageKey key_;
  const abi::Format& format_;
  ir::Dimension dimension_;
};

}  // namespace tachylite::library

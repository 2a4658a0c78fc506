#include "compiler/library/image_view.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "compiler/library/block_decoder.h"

namespace tachylite::library {

using abi::ImageDescriptor;
using ir::kU32;
using ir::Value;
using ir::Values;

ImageView::ImageView(ir::Builder& b, Value* descriptor, abi::ImageKey key, ir::Dimension dimension)
    : b_(b), descriptor_(descriptor), key_(key), format_(abi::all_formats()[key.format]), dimension_(dimension) {}

uint32_t ImageView::axis_count() const {
  if (dimension_ == ir::Dimension::d1 || dimension_ == ir::Dimension::buffer) return 1;
  return dimension_ == ir::Dimension::d3 ? 3 : 2;
}

Value* ImageView::field(size_t offset_bytes) const { return b_.load_invariant(kU32, descriptor_, offset_bytes); }

Value* ImageView::address() const {
  return b_.load_invariant(ir::kU64, descriptor_, offsetof(ImageDescriptor, address));
}

Level ImageView::first_level() const {
  Level level = {
      .offset_bytes = b_.u32(0),
      .row_pitch_bytes = field(offsetof(ImageDescriptor, levels) + offsetof(abi::ImageLevel, row_pitch_bytes)),
      .layer_pitch_bytes = field(offsetof(ImageDescriptor, layer_pitch_bytes))};
  for (uint32_t axis = 0; axis < axis_count(); ++axis) {
    level.size[axis] = field(offsetof(ImageDescriptor, width) + axis * sizeof(uint32_t));
  }
  return level;
}

std::vector<Level> ImageView::levels(Value* first, uint32_t count) const {
  std::vector<Level> levels(count, first_level());
  if (!key_.mipmapped) return levels;
  const auto read_table = [&](Value* index) {
    Value* row = b_.imul(b_.umin(index, abi::kMaxImageLevels - 1), sizeof(abi::ImageLevel));
    Value* offset = b_.iadd(row, offsetof(ImageDescriptor, levels));
    return b_.components(b_.load_invariant(kU32.vector(2 * count), descriptor_, offset));
  };
  // Neighbouring pixels are mostly on one level, and a test for that is cheaper than a gather.
  Value* common = b_.value(ir::Op::read_first, kU32, {first});
  const Values table = b_.if_else(
      any_in_batch(b_, b_.ine(first, common)), [&] { return read_table(first); }, [&] { return read_table(common); });

  for (size_t i = 0; i < count; ++i) {
    Level& level = levels[i];
    level.offset_bytes = table[2 * i];
    level.row_pitch_bytes = table[2 * i + 1];
    Value* index = b_.iadd(first, i);
    for (uint32_t axis = 0; axis < axis_count(); ++axis)
      level.size[axis] = b_.umax(b_.ushr(level.size[axis], index), 1);
    if (axis_count() < 3) continue;
    Value* rows = format_.is_compressed() ? b_.ushr(b_.iadd(level.size[1], 3), 2) : level.size[1];
    level.layer_pitch_bytes = b_.imul(rows, level.row_pitch_bytes);
  }
  return levels;
}

Level ImageView::level(Value* index) const {
  return index == nullptr || index->constant() == 0 ? first_level() : levels(index, 1)[0];
}

Tap ImageView::tap(const Level& level, const Axes& texel) const {
  auto [x, y, z] = texel;
  Tap tap;
  if (format_.is_compressed()) {
    tap.position = b_.iand(x, 3);
    x = b_.ushr(x, 2);
    if (y != nullptr) {
      tap.position = b_.ior(tap.position, b_.ishl(b_.iand(y, 3), 2));
      y = b_.ushr(y, 2);
    }
  }
  // Summed from the outside in, so that neighbouring taps share all that they can.
  Value* offset = level.offset_bytes;
  if (z != nullptr) offset = b_.iadd(offset, b_.imul(z, level.layer_pitch_bytes));
  if (y != nullptr) offset = b_.iadd(offset, b_.imul(y, level.row_pitch_bytes));
  tap.offset_bytes = b_.iadd(offset, b_.imul(x, format_.block_bytes));
  return tap;
}

TexelWords ImageView::read_bytes(Value* offset_bytes, uint32_t count_bytes) const {
  // With this one bound no coordinate can do harm, not even an inactive lane's, and so the load needs no mask. Whole
  // words may reach into the slack that follows all memory.
  Value* bounded = b_.umin(offset_bytes, size_bytes());
  Value* words = b_.load_invariant(kU32.vector(divide_rounding_up(count_bytes, 4)), address(), bounded);
  if (format_.block_bytes % 4 != 0) words->definition()->attributes.set(ir::Attribute::align, 1);
  return b_.components(words);
}

TexelWords ImageView::read(const Tap& tap) const {
  const TexelWords words = read_bytes(tap.offset_bytes, format_.block_bytes);
  return format_.is_compressed() ? decode_block(b_, format_, words, tap.position) : words;
}

/// Decoders are long, so one copy serves all the taps. They leave one queue as their texels join another.
std::vector<TexelWords> ImageView::read_in_loop(const std::vector<Tap>& taps) const {
  const auto word_count = static_cast<ptrdiff_t>(decoded_word_count(format_));
  const ptrdiff_t tap_values = 2 * std::ssize(taps);
  Values queues;
  for (const Tap& tap : taps) queues.insert(queues.end(), {tap.offset_bytes, tap.position});
  queues.resize(tap_values + word_count * taps.size(), b_.u32(0));
  queues = b_.repeat(taps.size(), queues, [&](Value*, Values next) {
    std::ranges::copy(read({next[0], next[1]}), next.begin() + tap_values);
    std::rotate(next.begin(), next.begin() + 2, next.begin() + tap_values);
    std::rotate(next.begin() + tap_values, next.begin() + tap_values + word_count, next.end());
    return next;
  });
  std::vector<TexelWords> texels;
  for (auto first = queues.begin() + tap_values; first != queues.end(); first += word_count) {
    texels.emplace_back(first, first + word_count);
  }
  return texels;
}

std::vector<TexelWords> ImageView::read_pairs(uint32_t count, const std::function<Tap(uint32_t)>& tap_at,
                                              Value* apart) const {
  if (format_.is_compressed()) {
    std::vector<Tap> taps(count);
    for (uint32_t i = 0; i < count; ++i) taps[i] = tap_at(i);
    return read_in_loop(taps);
  }
  std::vector<TexelWords> texels(count);
  const uint32_t texel_bytes = format_.block_bytes;
  if (!std::has_single_bit(texel_bytes) || texel_bytes > 8) {
    for (uint32_t i = 0; i < count; ++i) texels[i] = read(tap_at(i));
    return texels;
  }

  // A wide load costs no more than a narrow one.
  const auto word_count = static_cast<ptrdiff_t>(divide_rounding_up(texel_bytes, 4));
  Values right;
  for (uint32_t i = 0; i < count; i += 2) {
    TexelWords both = read_bytes(tap_at(i).offset_bytes, 2 * texel_bytes);
    if (texel_bytes < 4) both.push_back(b_.ushr(both[0], texel_bytes * 8));
    texels[i].assign(both.begin(), both.begin() + word_count);
    right.insert(right.end(), both.begin() + word_count, both.end());
  }
  if (apart != nullptr) {
    const auto read_again = [&] {
      Values words;
      for (uint32_t i = 1; i < count; i += 2) std::ranges::copy(read(tap_at(i)), std::back_inserter(words));
      return words;
    };
    // Reading again is right in every lane, so the branch needs no mask.
    right = b_.if_else(any_in_batch(b_, apart), read_again, [&] { return right; });
  }
  for (uint32_t i = 1; i < count; i += 2) {
    const auto first = right.begin() + i / 2 * word_count;
    texels[i].assign(first, first + word_count);
  }
  return texels;
}

Values ImageView::swizzle(const Values& channels) const {
  Values swizzled;
  for (const abi::Swizzle source : key_.swizzle) {
    swizzled.push_back(source <= abi::Swizzle::alpha
                           ? channels[static_cast<size_t>(source)]
                           : b_.constant(channels[0]->type(), source == abi::Swizzle::one ? 1 : 0));
  }
  return swizzled;
}

}  // namespace tachylite::library

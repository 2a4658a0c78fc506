#include "compiler/library/fragment.h"

#include "compiler/library/stage_values.h"

namespace tachylite::library {
namespace {

using abi::FragmentBatch;
using abi::FragmentItem;
using abi::Primitives;
using ir::Attribute;
using ir::kF32;
using ir::kU32;
using ir::kU64;
using ir::Value;

/// A table of eight small numbers in one word, so that looking one up needs no memory.
template <typename Entry>
Value* nibble_at(ir::Builder& b, Value* index, uint32_t count, Entry entry) {
  uint32_t table = 0;
  for (uint32_t i = 0; i < count; ++i) table |= uint32_t{entry(i)} << (i * 4);
  return b.iand(b.ushr(table, b.imul(index, 4)), 15);
}

}  // namespace

Value* any_covered(ir::Builder& b, const Coverage& coverage) {
  Value* any = coverage.front();
  for (size_t i = 1; i < coverage.size(); ++i) any = b.ior(any, coverage[i]);
  return any;
}

Fragment::Fragment(ir::Builder& b, const FragmentState& state) : state_(state) {
  static_assert(abi::kBlockPixels == 8 && abi::kTileColumns == 16);
  Value* index = b.invocation_index();
  Value* pixel_in_block = b.iand(index, abi::kBlockPixels - 1);
  Value* items = load_parameter(b, kU64, offsetof(FragmentBatch, items));
  Value* item = b.imul(b.ushr(index, 3), sizeof(FragmentItem));
  Value* block = b.load_invariant(kU32, items, b.iadd(item, offsetof(FragmentItem, block)));
  primitive_ = b.load_invariant(kU32, items, b.iadd(item, offsetof(FragmentItem, primitive)));
  Value* block_offset = b.imul(block, abi::kBlockBytes);
  offset_in_plane_ = b.iadd(block_offset, b.imul(pixel_in_block, 4));

  // All of this is exact, so nothing depends on where the tile is.
  const auto coordinate = [&](Value* blocks, float block_size, auto in_block, size_t tile_offset_bytes) {
    Value* in_first_block = b.i2f(nibble_at(b, pixel_in_block, abi::kBlockPixels, in_block), kF32);
    in_first_block = b.fadd(in_first_block, load_parameter(b, kF32, tile_offset_bytes));
    return b.ffma(b.i2f(blocks, kF32), block_size, in_first_block);
  };
  pixel_.x = coordinate(b.iand(block, abi::kTileColumns - 1), abi::kBlockWidth, abi::x_in_block,
                        offsetof(FragmentBatch, tile_x));
  pixel_.y = coordinate(b.ushr(block, 4), abi::kBlockHeight, abi::y_in_block, offsetof(FragmentBatch, tile_y));
  from_origin_.x = b.fsub(pixel_.x, primitive_field(b, kF32, offsetof(Primitives, origin_x)));
  from_origin_.y = b.fsub(pixel_.y, primitive_field(b, kF32, offsetof(Primitives, origin_y)));
  find_coverage(b, items, item, pixel_in_block);
}

void Fragment::find_coverage(ir::Builder& b, Value* items, Value* item, Value* pixel_in_block) {
  for (uint32_t sample = 0; sample < sample_count(); ++sample) {
    // A word holds four samples.
    Value* id = sample_id(b, sample);
    Value* word_offset = b.iadd(b.iand(id, 4), offsetof(FragmentItem, coverage));
    Value* word = b.load_invariant(kU32, items, b.iadd(item, word_offset));
    Value* bit = b.ishl(b.ishl(1, b.imul(b.iand(id, 3), abi::kBlockPixels)), pixel_in_block);
    Value* covered = b.ieq(b.iand(word, bit), bit);

    const abi::Varyings& varyings = state_.varyings;
    if (varyings.clip_distances != 0) {
      const Weights weights = perspective_weights(b, sample_location(b, id));
      for (uint32_t i = 0; i < varyings.clip_distances; ++i) {
        covered = b.iand(covered, b.fle(0.0f, interpolate(b, varyings.clip_offset_bytes() + i * 4, weights)));
      }
    }
    if (state_.stipple) covered = b.iand(covered, passes_stipple(b, id));
    coverage_.push_back(covered);
  }
}

Fragment::Point Fragment::on_line(ir::Builder& b, const Point& location) const {
  Value* x = b.fadd(from_origin_.x, location.x);
  Value* y = b.fadd(from_origin_.y, location.y);
  Value* per_x = primitive_field(b, kF32, offsetof(Primitives, along_per_x));
  Value* per_y = primitive_field(b, kF32, offsetof(Primitives, along_per_y));
  return {b.ffma(x, per_x, b.fmul(y, per_y)), b.ffma(y, per_x, b.fneg(b.fmul(x, per_y)))};
}

Value* Fragment::passes_stipple(ir::Builder& b, Value* sample_id) const {
  using abi::FragmentConstants;
  constexpr size_t kConstants = offsetof(FragmentBatch, constants);
  const Point location = state_.whole_pixels ? Point{b.f32(0.5f), b.f32(0.5f)} : sample_location(b, sample_id);
  Value* along = b.fmax(on_line(b, location).x, state_.smooth_lines ? 0.0f : -1.0f);
  Value* counter = b.fadd(along, primitive_field(b, kF32, offsetof(Primitives, stipple_start)));
  Value* steps = b.fdiv(counter, load_parameter(b, kF32, kConstants + offsetof(FragmentConstants, stipple_factor)));
  Value* bit = b.iand(b.f2i(steps, kU32), 15);
  Value* pattern = load_parameter(b, kU32, kConstants + offsetof(FragmentConstants, stipple_pattern));
  return b.ine(b.iand(b.ushr(pattern, bit), 1), 0);
}

// Exact for a pixel whose sides run along the line and across it.
Value* Fragment::line_coverage(ir::Builder& b) const {
  const auto overlap = [&](Value* centre, Value* low, Value* high) {
    Value* end = b.fmin(b.fadd(centre, 0.5f), high);
    return b.fmax(b.fsub(end, b.fmax(b.fsub(centre, 0.5f), low)), 0.0f);
  };
  const Point centre = on_line(b, {b.f32(0.5f), b.f32(0.5f)});
  Value* length = primitive_field(b, kF32, offsetof(Primitives, length));
  Value* along = overlap(centre.x, b.f32(0), length);
  constexpr size_t kWidth = offsetof(FragmentBatch, constants) + offsetof(abi::FragmentConstants, line_width);
  Value* half_width = b.fmul(load_parameter(b, kF32, kWidth), 0.5f);
  return b.fmul(along, overlap(centre.y, b.fneg(half_width), half_width));
}

Value* Fragment::sample_id(ir::Builder& b, uint32_t sample) const {
  return state_.shade_each_sample ? load_parameter(b, kU32, offsetof(FragmentBatch, sample)) : b.u32(sample);
}

Fragment::Point Fragment::sample_location(ir::Builder& b, Value* sample_id) const {
  const uint32_t count = state_.samples;
  Value* index = count == 1 ? b.u32(0) : b.iand(sample_id, count - 1);
  const auto coordinate = [&](uint8_t abi::SampleLocation::* axis) {
    Value* sixteenths = nibble_at(b, index, count, [&](uint32_t i) { return abi::sample_location(count, i).*axis; });
    return b.fmul(b.i2f(sixteenths, kF32), 1.0f / 16);
  };
  return {coordinate(&abi::SampleLocation::x), coordinate(&abi::SampleLocation::y)};
}

Fragment::Point Fragment::shading_location(ir::Builder& b) const {
  if (state_.shade_each_sample) return sample_location(b, sample_id(b, 0));
  return {b.f32(0.5f), b.f32(0.5f)};
}

/// The centre if every sample is covered or none is, and else the first covered sample.
Fragment::Point Fragment::centroid(ir::Builder& b) const {
  const Point centre = shading_location(b);
  if (sample_count() == 1) return centre;
  const auto choose = [&](Value* condition, const Point& chosen, const Point& other) {
    return Point{b.select(condition, chosen.x, other.x), b.select(condition, chosen.y, other.y)};
  };
  Point first = centre;
  Value* all = b.boolean(true);
  for (uint32_t sample = sample_count(); sample-- > 0;) {
    first = choose(coverage_[sample], sample_location(b, b.u32(sample)), first);
    all = b.iand(all, coverage_[sample]);
  }
  return choose(all, centre, first);
}

Value* Fragment::primitive_field(ir::Builder& b, ir::Type type, size_t offset_bytes, uint32_t column) const {
  // With the row in the base, every field is at a constant offset from one of two addresses.
  Value* primitives = load_parameter(b, kU64, offsetof(FragmentBatch, primitives));
  Value* row = b.iadd(primitives, b.imul(b.u2u(primitive_, kU64), type.bytes()));
  return b.load_invariant(type, row, offset_bytes + size_t{column} * abi::kMaxBatchPrimitives * type.bytes());
}

Value* Fragment::evaluate(ir::Builder& b, abi::Plane plane, const Point& location) const {
  const auto coefficient = [&](size_t offset_bytes) { return primitive_field(b, kF32, offset_bytes, plane); };
  Value* x = b.fadd(from_origin_.x, location.x);
  Value* y = b.fadd(from_origin_.y, location.y);
  Value* value = coefficient(offsetof(Primitives, at_origin));
  value = b.ffma(coefficient(offsetof(Primitives, per_x)), x, value);
  return b.ffma(coefficient(offsetof(Primitives, per_y)), y, value);
}

Fragment::Weights Fragment::perspective_weights(ir::Builder& b, const Point& location) const {
  Value* w = b.fdiv(1.0f, evaluate(b, abi::kPlaneInverseW, location));
  return {b.fmul(evaluate(b, abi::kPlaneWeight1, location), w), b.fmul(evaluate(b, abi::kPlaneWeight2, location), w)};
}

Fragment::Weights Fragment::linear_weights(ir::Builder& b, const Point& location) const {
  const auto weight = [&](abi::Plane plane, uint32_t vertex) {
    Value* inverse_w = vertex_field(b, vertex, offsetof(abi::ScreenVertex, inverse_w));
    return b.fdiv(evaluate(b, plane, location), inverse_w);
  };
  return {weight(abi::kPlaneWeight1, 1), weight(abi::kPlaneWeight2, 2)};
}

Value* Fragment::vertex_field(ir::Builder& b, uint32_t vertex, uint32_t offset_bytes) const {
  return b.load_invariant(kF32, primitive_field(b, kU64, offsetof(Primitives, vertices), vertex), offset_bytes);
}

Value* Fragment::interpolate(ir::Builder& b, uint32_t offset_bytes, const Weights& weights) const {
  // By differences, so that what is the same at every vertex stays exactly that.
  Value* first = vertex_field(b, 0, offset_bytes);
  Value* value = b.ffma(b.fsub(vertex_field(b, 1, offset_bytes), first), weights.second, first);
  return b.ffma(b.fsub(vertex_field(b, 2, offset_bytes), first), weights.third, value);
}

Value* Fragment::flat(ir::Builder& b, uint32_t offset_bytes) const {
  return b.load_invariant(kU32, primitive_field(b, kU64, offsetof(Primitives, provoking_vertex)), offset_bytes);
}

Value* Fragment::plane_address(ir::Builder& b, uint32_t attachment, uint32_t word_count, uint32_t sample,
                               uint32_t word) const {
  Value* first = load_parameter(b, kU64, offsetof(FragmentBatch, attachments) + size_t{attachment} * 8);
  Value* plane = b.iadd(b.imul(sample_id(b, sample), word_count), word);
  return b.iadd(first, b.u2u(b.imul(plane, abi::kTilePlaneBytes), kU64));
}

ir::Values Fragment::load_texel(ir::Builder& b, uint32_t attachment, uint32_t word_count, uint32_t sample) const {
  ir::Values words(word_count);
  for (uint32_t word = 0; word < word_count; ++word) {
    words[word] = b.load_memory(kU32, plane_address(b, attachment, word_count, sample, word), offset_in_plane_,
                                {{Attribute::any_lane}, {Attribute::align, 4}});
  }
  return words;
}

void Fragment::store_texel(ir::Builder& b, uint32_t attachment, uint32_t sample, Value* condition,
                           const ir::Values& words, const ir::Values& old) const {
  for (uint32_t word = 0; word < words.size(); ++word) {
    Value* stored = b.select(condition, words[word], old[word]);
    b.store_memory(plane_address(b, attachment, words.size(), sample, word), offset_in_plane_, stored,
                   {{Attribute::align, 4}});
  }
}

}  // namespace tachylite::library

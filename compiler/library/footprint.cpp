#include "compiler/library/footprint.h"

#include <algorithm>

#include "compiler/library/constant_table.h"

namespace tachylite::library {
namespace {

using ir::Builder;
using ir::kF32;
using ir::kU32;
using ir::Value;
using ir::Values;

/// Keeps conversions to integers from overflowing upwards. Downwards they give the lowest integer, which serves.
constexpr double kFarAway = 0x1p30;

/// One axis of a level, with its address mode.
class Axis {
 public:
  Axis(Builder& b, VkSamplerAddressMode mode, bool unnormalized, Value* size, Value* position, Value* offset)
      : b_(b), mode_(mode), size_(size), position_(position), offset_(offset) {
    scale_ = unnormalized ? b.f32(1) : b.i2f(size, kF32);
    // Whole periods go first, while the position is still a float and has all its bits.
    if (mode == VK_SAMPLER_ADDRESS_MODE_REPEAT) {
      position_ = b.fsub(position, b.ffloor(position));
    } else if (mode == VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT) {
      position_ = b.ffma(b.ffloor(b.fmul(position, 0.5)), -2.0, position);
    }
  }

  /// The texel that the position lies in, not yet wrapped.
  Value* nearest() const {
    Value* texels = b_.fmul(position_, scale_);
    return with_offset(b_.f2i_trunc(repeats() ? texels : b_.ffloor(b_.fmin(texels, kFarAway))));
  }

  /// The first of the two texels around the position, not yet wrapped, and the second one's weight.
  std::pair<Value*, Value*> linear(Value* take_nearest) const {
    Value* fixed = fixed_point(take_nearest);
    return split(b_.f2i_round(repeats() ? fixed : b_.fmin(fixed, kFarAway)), true);
  }

  /// Whether `linear_inside` may be used.
  bool clamps_plainly() const { return mode_ == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE && offset_ == nullptr; }

  /// As `linear`, with the position held between the outermost texels' centres. The first texel needs no wrapping, and
  /// the second has no weight if it is past the edge.
  std::pair<Value*, Value*> linear_inside(Value* take_nearest) const {
    Value* last = b_.ffma(b_.i2f(size_, kF32), kWeightOne, -kWeightOne);
    return split(b_.f2i_round(b_.fclamp(fixed_point(take_nearest), 0.0, last)), false);
  }

  /// The texel for an index that `nearest` or `linear` gave, or with `next` for the one after it.
  Value* wrap(Value* index, bool next = false) const {
    if (next) index = b_.iadd(index, 1);
    if (repeats()) {
      // A first index is at most one below the period, and a next one at most one above. Negative numbers are huge.
      Value* last = b_.isub(period(), 1);
      index = b_.umin(index, next ? b_.isub(index, period()) : last);
      return mode_ == VK_SAMPLER_ADDRESS_MODE_REPEAT ? index : b_.umin(index, b_.isub(last, index));
    }
    if (mode_ == VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE) index = b_.ixor(index, b_.ishr(index, 31));
    return b_.iclamp(index, 0, b_.isub(size_, 1));
  }

  /// False only where the next texel follows this one in memory.
  Value* parts_from_next(Value* index) const {
    Value* texel = wrap(index);
    if (mode_ == VK_SAMPLER_ADDRESS_MODE_REPEAT) return b_.ieq(texel, b_.isub(size_, 1));
    Value* following = b_.iadd(texel, 1);
    return b_.ine(wrap(index, true), following);
  }

  /// Null where there is no border.
  Value* inside(Value* index) const {
    return mode_ == VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER ? b_.ult(index, size_) : nullptr;
  }

 private:
  bool repeats() const { return mode_ <= VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT; }
  Value* period() const { return mode_ == VK_SAMPLER_ADDRESS_MODE_REPEAT ? size_ : b_.iadd(size_, size_); }

  Value* with_offset(Value* index) const {
    if (offset_ == nullptr) return index;
    if (!repeats()) return b_.iadd(b_.imax(index, -(1 << 30)), offset_);
    // An offset can be many periods of a small level.
    index = b_.iadd(index, offset_);
    Value* centre = b_.fadd(b_.i2f(index, kF32), 0.5);
    Value* periods = b_.f2i_trunc(b_.ffloor(b_.fdiv(centre, b_.i2f(period(), kF32))));
    return b_.isub(index, b_.imul(periods, period()));
  }

  /// The distance from the first texel's centre, as a float in units of the smallest weight.
  Value* fixed_point(Value* take_nearest) const {
    Value* fixed = b_.ffma(b_.fmul(position_, kWeightOne), scale_, -kWeightOne / 2);
    if (take_nearest == nullptr) return fixed;
    return b_.select(take_nearest, b_.fmul(b_.ffloor(b_.fmul(position_, scale_)), kWeightOne), fixed);
  }

  std::pair<Value*, Value*> split(Value* fixed, bool add_offset) const {
    Value* index = b_.ishr(fixed, abi::kSubTexelPrecisionBits);
    return {add_offset ? with_offset(index) : index, b_.iand(fixed, kWeightOne - 1)};
  }

  Builder& b_;
  VkSamplerAddressMode mode_;
  Value* size_;
  Value* position_;
  Value* offset_;
  Value* scale_ = nullptr;
};

bool is_seamless(const ImageView& view, const abi::SamplerKey& sampler) {
  return view.is_cube() && !sampler.cube_seams;
}

Axis make_axis(Builder& b, const ImageView& view, const abi::SamplerKey& sampler, const Level& level,
               const SamplePoint& point, uint32_t axis) {
  const auto mode = is_seamless(view, sampler) ? VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE
                                               : static_cast<VkSamplerAddressMode>(sampler.address_modes[axis]);
  return {b, mode, sampler.unnormalized != 0, level.size[axis], point.position[axis], point.offset[axis]};
}

/// Null is true.
Value* both(Builder& b, Value* first, Value* second) {
  return first == nullptr ? second : second == nullptr ? first : b.iand(first, second);
}

/// `face` is null except on a cube.
Value* layer_of_face(Builder& b, const SamplePoint& point, Value* face) {
  if (face == nullptr) return point.layer;
  return point.layer == nullptr ? face : b.iadd(point.layer, face);
}

/// A cube face's outward normal, s and t, as signed axes: 1 is +x, -2 is -y and so on.
struct CubeFace {
  int normal;
  std::array<int, 2> axes;
};
constexpr std::array<CubeFace, 6> kCubeFaces = {
    {{1, {-3, -2}}, {-1, {3, -2}}, {2, {1, 3}}, {-2, {1, -3}}, {3, {1, -2}}, {-3, {-1, -2}}}};

// What lies beyond an edge, in a byte: the face, then two bits for each of its coordinates.
constexpr uint32_t kFaceBits = 3;
constexpr uint32_t kRunsAlongEdge = 1;
constexpr uint32_t kCountsFromFarSide = 2;

/// For each face, a byte for each edge: low s, high s, low t, high t.
constexpr auto kCubeEdges = [] {
  std::array<std::array<uint8_t, 4>, 6> edges{};
  for (size_t face = 0; face < 6; ++face) {
    for (size_t edge = 0; edge < 4; ++edge) {
      const CubeFace& from = kCubeFaces[face];
      const int outward = from.axes[edge / 2] * (edge % 2 == 0 ? -1 : 1);
      const int along = from.axes[1 - edge / 2];
      const auto* to = std::ranges::find(kCubeFaces, outward, &CubeFace::normal);
      auto entry = static_cast<uint32_t>(to - kCubeFaces.begin());
      for (uint32_t i = 0; i < 2; ++i) {
        const int axis = to->axes[i];
        if (axis == along || axis == -along) entry |= kRunsAlongEdge << (kFaceBits + 2 * i);
        if (axis == -along || axis == from.normal) entry |= kCountsFromFarSide << (kFaceBits + 2 * i);
      }
      edges[face][edge] = static_cast<uint8_t>(entry);
    }
  }
  return edges;
}();

/// The texel on the next face where (x, y) is just off its own. Beyond a corner there is none, and one of the three
/// that meet there stands in, as the specification allows.
Axes fold_over_edge(Builder& b, const SamplePoint& point, Value* edges, Value* size, Value* x, Value* y) {
  Value* last = b.isub(size, 1);
  Value* off_x = b.ule(size, x);
  Value* off = b.ior(off_x, b.ule(size, y));
  Value* along = b.iclamp(b.select(off_x, y, x), 0, last);
  Value* side = b.select(b.ilt(b.select(off_x, x, y), 0), 0, 8);
  Value* entry = b.ushr(edges, b.iadd(side, b.select(off_x, 0, 16)));
  Axes texel = {x, y};
  for (uint32_t i = 0; i < 2; ++i) {
    const auto has = [&](uint32_t flag) { return b.ine(b.iand(entry, flag << (kFaceBits + 2 * i)), 0); };
    Value* near = b.select(has(kRunsAlongEdge), along, 0);
    Value* far = b.isub(last, near);
    texel[i] = b.select(off, b.select(has(kCountsFromFarSide), far, near), texel[i]);
  }
  texel[2] = layer_of_face(b, point, b.select(off, unsigned_field(b, entry, 0, kFaceBits), point.face));
  return texel;
}

Footprint cube_footprint(Builder& b, const ImageView& view, const abi::SamplerKey& sampler, const Level& level,
                         const SamplePoint& point, Value* nearest) {
  Footprint footprint = {.inside = Values(4)};
  Value* last = b.isub(level.size[0], 1);
  std::array<std::array<Value*, 2>, 2> indices{};
  for (uint32_t i = 0; i < 2; ++i) {
    std::tie(indices[i][0], footprint.weights[i]) = make_axis(b, view, sampler, level, point, i).linear(nearest);
    indices[i][0] = b.imin(indices[i][0], last);
    indices[i][1] = b.iadd(indices[i][0], 1);
  }
  const auto taps = [&](const std::function<Axes(Value*, Value*)>& place) {
    Values values;
    for (uint32_t i = 0; i < 4; ++i) {
      const Tap tap = view.tap(level, place(indices[0][i % 2], indices[1][i / 2]));
      values.push_back(tap.offset_bytes);
      if (tap.position != nullptr) values.push_back(tap.position);
    }
    return values;
  };
  Value* at_edge = b.ule(last, b.umax(indices[0][0], indices[1][0]));
  const Values placed = b.if_else(
      at_edge,
      [&] {
        Value* edges = look_up(b, kCubeEdges, point.face);
        return taps([&](Value* x, Value* y) { return fold_over_edge(b, point, edges, level.size[0], x, y); });
      },
      [&] { return taps([&](Value* x, Value* y) { return Axes{x, y, layer_of_face(b, point, point.face)}; }); });
  const bool has_positions = view.format().is_compressed();
  footprint.texels = view.read_pairs(
      4, [&](size_t i) { return has_positions ? Tap{placed[2 * i], placed[2 * i + 1]} : Tap{placed[i]}; }, at_edge);
  return footprint;
}

/// The first of the texels around a point, not yet wrapped, and the second ones' weights.
struct Corner {
  std::vector<Axis> axes;
  Axes indices{};
  Axes weights{};
  /// By axis: the indices need no wrapping.
  std::array<bool, 3> is_held_inside{};

  Corner(Builder& b, const ImageView& view, const abi::SamplerKey& sampler, const Level& level,
         const SamplePoint& point, Value* nearest, bool all_texels_matter) {
    for (uint32_t i = 0; i < view.axis_count(); ++i) {
      const Axis& axis = axes.emplace_back(make_axis(b, view, sampler, level, point, i));
      is_held_inside[i] = axis.clamps_plainly() && !all_texels_matter;
      std::tie(indices[i], weights[i]) = is_held_inside[i] ? axis.linear_inside(nearest) : axis.linear(nearest);
    }
  }

  /// Each bit of `texel` is a step along one axis.
  Axes place(Builder& b, const SamplePoint& point, uint32_t texel) const {
    Axes place = {nullptr, nullptr, layer_of_face(b, point, point.face)};
    for (uint32_t i = 0; i < axes.size(); ++i) {
      const uint32_t side = texel >> i & 1;
      place[i] = is_held_inside[i] ? b.iadd(indices[i], side) : axes[i].wrap(indices[i], side != 0);
    }
    return place;
  }
};

Footprint flat_footprint(Builder& b, const ImageView& view, const abi::SamplerKey& sampler, const Level& level,
                         const SamplePoint& point, Value* nearest, bool all_texels_matter) {
  const uint32_t count = 1U << view.axis_count();
  const Corner corner(b, view, sampler, level, point, nearest, all_texels_matter);
  Footprint footprint = {.inside = Values(count), .weights = corner.weights};
  for (uint32_t i = 0; i < view.axis_count(); ++i) {
    for (uint32_t texel = 0; texel < count; ++texel) {
      Value* inside = corner.axes[i].inside(b.iadd(corner.indices[i], texel >> i & 1));
      footprint.inside[texel] = both(b, footprint.inside[texel], inside);
    }
  }
  Value* apart = corner.is_held_inside[0] ? nullptr : corner.axes[0].parts_from_next(corner.indices[0]);
  const auto tap_at = [&](uint32_t texel) { return view.tap(level, corner.place(b, point, texel)); };
  footprint.texels = view.read_pairs(count, tap_at, apart);
  return footprint;
}

Footprint linear_footprint(Builder& b, const ImageView& view, const abi::SamplerKey& sampler, const Level& level,
                           const SamplePoint& point, Value* nearest) {
  return is_seamless(view, sampler) ? cube_footprint(b, view, sampler, level, point, nearest)
                                    : flat_footprint(b, view, sampler, level, point, nearest, false);
}

}  // namespace

bool has_border(const ImageView& view, const abi::SamplerKey& sampler) {
  const auto modes = std::span(sampler.address_modes).first(view.axis_count());
  return !is_seamless(view, sampler) && std::ranges::count(modes, VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER) != 0;
}

Footprint nearest_footprint(Builder& b, const ImageView& view, const abi::SamplerKey& sampler, const Level& level,
                            const SamplePoint& point) {
  Axes texel = {nullptr, nullptr, layer_of_face(b, point, point.face)};
  Value* inside = nullptr;
  for (uint32_t i = 0; i < view.axis_count(); ++i) {
    const Axis axis = make_axis(b, view, sampler, level, point, i);
    Value* index = axis.nearest();
    texel[i] = axis.wrap(index);
    inside = both(b, inside, axis.inside(index));
  }
  return {.texels = {view.read(view.tap(level, texel))}, .inside = {inside}};
}

Values with_linear_footprint(Builder& b, const ImageView& view, const abi::SamplerKey& sampler, const Level& level,
                             const SamplePoint& point, Value* nearest,
                             const std::function<Values(const Footprint&)>& filter) {
  const auto filter_all = [&] { return filter(linear_footprint(b, view, sampler, level, point, nearest)); };
  const bool may_be_a_picture = view.axis_count() == 2 && !view.is_cube() && !view.format().is_compressed() &&
                                sampler.mip_filter == abi::MipFilter::none && !sampler.anisotropic;
  if (!may_be_a_picture || has_border(view, sampler)) return filter_all();
  const Corner corner(b, view, sampler, level, point, nearest, false);
  const auto filter_one = [&] {
    return filter({.texels = {view.read(view.tap(level, corner.place(b, point, 0)))}, .inside = {nullptr}});
  };
  // Mixing with a weight of zero changes no bit, so the branch needs no mask.
  return b.if_else(any_in_batch(b, b.ine(b.ior(corner.weights[0], corner.weights[1]), 0)), filter_all, filter_one);
}

Footprint gather_footprint(Builder& b, const ImageView& view, const abi::SamplerKey& sampler, const Level& level,
                           const SamplePoint& point) {
  return is_seamless(view, sampler) ? cube_footprint(b, view, sampler, level, point, nullptr)
                                    : flat_footprint(b, view, sampler, level, point, nullptr, true);
}

CubeProjection::CubeProjection(Builder& b, const Axes& direction) : b_(b) {
  Axes length{};
  for (size_t i = 0; i < 3; ++i) length[i] = b.fabs(direction[i]);
  on_z_ = b.fle(b.fmax(length[0], length[1]), length[2]);
  on_y_unless_z_ = b.fle(length[0], length[1]);
  Value* major = b.select(on_z_, direction[2], b.select(on_y_unless_z_, direction[1], direction[0]));
  sign_bit_ = b.iand(b.bitcast(major, kU32), 1U << 31);
  const Axes turned = in_face_frame(direction);
  inverse_distance_ = b.fdiv(1.0, turned[2]);
  for (size_t i = 0; i < 2; ++i) projected_[i] = b.fclamp(b.fmul(turned[i], inverse_distance_), -1.0, 1.0);
}

Axes CubeProjection::in_face_frame(const Axes& vector) const {
  Axes outward{};
  for (size_t i = 0; i < 3; ++i) outward[i] = b_.bitcast(b_.ixor(b_.bitcast(vector[i], kU32), sign_bit_), kF32);
  const auto by_major_axis = [&](Value* on_x, Value* on_y, Value* on_z) {
    return b_.select(on_z_, on_z, b_.select(on_y_unless_z_, on_y, on_x));
  };
  Value* down = b_.fneg(vector[1]);
  return {by_major_axis(b_.fneg(outward[2]), vector[0], outward[0]), by_major_axis(down, outward[2], down),
          by_major_axis(outward[0], outward[1], outward[2])};
}

Value* CubeProjection::face() const {
  Value* positive_face = b_.select(on_z_, 4, b_.select(on_y_unless_z_, 2, 0));
  return b_.ior(positive_face, b_.ushr(sign_bit_, 31));
}

Axes CubeProjection::position() const { return {b_.ffma(projected_[0], 0.5, 0.5), b_.ffma(projected_[1], 0.5, 0.5)}; }

Axes CubeProjection::derivative(const Axes& of_direction) const {
  const Axes turned = in_face_frame(of_direction);
  Value* scale = b_.fmul(inverse_distance_, 0.5);
  Value* inward = b_.fneg(turned[2]);
  return {b_.fmul(b_.ffma(projected_[0], inward, turned[0]), scale),
          b_.fmul(b_.ffma(projected_[1], inward, turned[1]), scale)};
}

}  // namespace tachylite::library

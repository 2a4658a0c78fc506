// From a position on a level to the texels around it: the address modes, and the faces and edges of cubes.
#pragma once

#include "compiler/library/image_view.h"

namespace tachylite::library {

/// A weight of one, in the fixed point that filters use.
inline constexpr int kWeightOne = 1 << abi::kSubTexelPrecisionBits;

/// Where a level is sampled.
struct SamplePoint {
  /// f32, in the sampler's units. On a cube, within the face.
  Axes position{};
  /// Signed texels, or null.
  Axes offset{};
  /// u32, or null. On a cube, that of its first face.
  ir::Value* layer = nullptr;
  /// u32; null except on a cube.
  ir::Value* face = nullptr;
};

/// The texels that one filter reads. Bit k of a texel's number says whether it is the second along axis k.
struct Footprint {
  std::vector<TexelWords> texels;
  /// For each texel, true where it is not border; null where there can be no border.
  ir::Values inside;
  /// Of the second texel along each axis: u32, below kWeightOne.
  Axes weights{};
};

/// Whether any of the view's axes has a border.
bool has_border(const ImageView& view, const abi::SamplerKey& sampler);

Footprint nearest_footprint(ir::Builder& b, const ImageView& view, const abi::SamplerKey& sampler, const Level& level,
                            const SamplePoint& point);

/// Gives what `filter` makes of a linear filter's texels. Where `nearest` is true, the first texel is the nearest one
/// and the weights are zero; it may be null. A texel of weight zero may hold anything. Passes over whole pictures
/// mostly sample at texels' centres, and while all lanes do, the footprint is that one texel.
ir::Values with_linear_footprint(ir::Builder& b, const ImageView& view, const abi::SamplerKey& sampler,
                                 const Level& level, const SamplePoint& point, ir::Value* nearest,
                                 const std::function<ir::Values(const Footprint&)>& filter);

/// As a linear filter's, but with every texel right, whatever its weight.
Footprint gather_footprint(ir::Builder& b, const ImageView& view, const abi::SamplerKey& sampler, const Level& level,
                           const SamplePoint& point);

/// The face that a direction points at, and the mapping onto it.
class CubeProjection {
 public:
  CubeProjection(ir::Builder& b, const Axes& direction);

  ir::Value* face() const;
  Axes position() const;
  /// From a derivative of the direction.
  Axes derivative(const Axes& of_direction) const;

 private:
  /// Along the face's s, its t and its outward normal.
  Axes in_face_frame(const Axes& vector) const;

  ir::Builder& b_;
  ir::Value* on_z_ = nullptr;
  ir::Value* on_y_unless_z_ = nullptr;
  ir::Value* sign_bit_ = nullptr;
  ir::Value* inverse_distance_ = nullptr;
  /// From -1 to 1.
  std::array<ir::Value*, 2> projected_{};
};

}  // namespace tachylite::library

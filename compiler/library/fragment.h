#pragma once

#include "compiler/ir/builder.h"
#include "compiler/library/fragment_stage.h"

namespace tachylite::library {

/// A boolean for each sample that an invocation stands for.
using Coverage = ir::Values;

ir::Value* any_covered(ir::Builder& b, const Coverage& coverage);

/// Where an invocation of a fragment kernel is: its primitive, its pixel and its samples. An invocation stands for all
/// of its pixel's samples, or for one when each is shaded; `sample` counts among those.
class Fragment {
 public:
  /// In pixels, from the primitive's origin or from the pixel's corner.
  struct Point {
    ir::Value* x;
    ir::Value* y;
  };
  /// Of the primitive's second and third vertex.
  struct Weights {
    ir::Value* second;
    ir::Value* third;
  };

  /// Builds what the rest needs, so `b` must be at the kernel's top level.
  Fragment(ir::Builder& b, const FragmentState& state);

  uint32_t sample_count() const { return state_.shade_each_sample ? 1 : state_.samples; }
  /// The number that Vulkan gives the sample.
  ir::Value* sample_id(ir::Builder& b, uint32_t sample) const;
  /// As the rasteriser found it, less what clip distances cut off.
  const Coverage& coverage() const { return coverage_; }
  /// The framebuffer position of the pixel's corner.
  const Point& pixel() const { return pixel_; }

  // Places in the pixel.
  Point sample_location(ir::Builder& b, ir::Value* sample_id) const;
  /// Where inputs are interpolated unless the shader says otherwise.
  Point shading_location(ir::Builder& b) const;
  Point centroid(ir::Builder& b) const;

  /// From the member of abi::Primitives at this offset, which may be an array of columns.
  ir::Value* primitive_field(ir::Builder& b, ir::Type type, size_t offset_bytes, uint32_t column = 0) const;
  ir::Value* evaluate(ir::Builder& b, abi::Plane plane, const Point& location) const;
  Weights perspective_weights(ir::Builder& b, const Point& location) const;
  Weights linear_weights(ir::Builder& b, const Point& location) const;

  /// How much of the pixel a smooth line covers.
  ir::Value* line_coverage(ir::Builder& b) const;

  /// The varying at this offset in the vertex records.
  ir::Value* interpolate(ir::Builder& b, uint32_t offset_bytes, const Weights& weights) const;
  ir::Value* flat(ir::Builder& b, uint32_t offset_bytes) const;

  /// One sample's words in the tile.
  ir::Values load_texel(ir::Builder& b, uint32_t attachment, uint32_t word_count, uint32_t sample) const;
  /// Stores `words` where `condition` holds and `old` elsewhere, which is far cheaper than a masked store.
  void store_texel(ir::Builder& b, uint32_t attachment, uint32_t sample, ir::Value* condition, const ir::Values& words,
                   const ir::Values& old) const;

 private:
  void find_coverage(ir::Builder& b, ir::Value* items, ir::Value* item, ir::Value* pixel_in_block);
  /// From a line's origin: the distance along it, and across.
  Point on_line(ir::Builder& b, const Point& location) const;
  ir::Value* passes_stipple(ir::Builder& b, ir::Value* sample_id) const;
  ir::Value* vertex_field(ir::Builder& b, uint32_t vertex, uint32_t offset_bytes) const;
  ir::Value* plane_address(ir::Builder& b, uint32_t attachment, uint32_t word_count, uint32_t sample,
                           uint32_t word) const;

  const FragmentState& state_;
  ir::Value* primitive_;
  ir::Value* offset_in_plane_;
  Point pixel_{};
  Point from_origin_{};
  Coverage coverage_;
};

}  // namespace tachylite::library

// A pass's commands as they wait for a flush. Consecutive draws share whatever did not change between them.
#pragma once

#include <array>
#include <cstdint>

#include "hw/abi/raster_fragment.h"
#include "hw/abi/raster_vertex.h"
#include "hw/abi/resources.h"
#include "runtime/image/texel.h"
#include "runtime/kernel.h"
#include "runtime/raster/bounds.h"
#include "runtime/raster/counters.h"
#include "runtime/raster/draw_state.h"
#include "runtime/raster/triangle_setup.h"

namespace tachylite::runtime::raster {

struct Feedback;
struct Stages;

/// One bit for each attachment, numbered as in hw/abi/raster_fragment.h.
using AttachmentMask = uint32_t;

/// What one viewport and its scissor allow.
struct ViewportLimits {
  /// The pixels in both. Triangles are clipped only to the guard band, and this stands in for the view volume's sides.
  Bounds viewport;
  /// A large point may leave the viewport.
  Bounds scissor;
  float min_depth = 0;
  float max_depth = 1;

  const Bounds& bounds_for(const Shape& shape) const { return shape.kind == Shape::point ? scissor : viewport; }
};

/// The part of a DrawState that is not compiled into the kernels.
struct DrawSetup {
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  bool primitive_restart = false;
  bool provoking_vertex_last = false;
  uint32_t patch_vertices = 1;
  /// Of the primitives that a shader makes. With 0 they are the topology's.
  uint32_t made_corners = 0;
  /// A geometry shader takes the assembled primitives, with their adjacent vertices.
  bool keeps_adjacency = false;

  uint32_t record_bytes = 0;
  bool pad_vertices = true;
  bool writes_point_size = false;
  bool writes_layer = false;
  bool writes_viewport_index = false;

  /// The abi::ClipCodes that count.
  uint32_t clip_planes = 0;
  bool negative_one_to_one = false;
  uint32_t viewport_count = 1;
  const abi::ViewportTransform* transforms = nullptr;
  const ViewportLimits* limits = nullptr;

  VkPolygonMode polygon_mode = VK_POLYGON_MODE_FILL;
  VkCullModeFlags cull_mode = VK_CULL_MODE_NONE;
  bool front_is_clockwise = false;
  VkLineRasterizationModeEXT line_mode = VK_LINE_RASTERIZATION_MODE_DEFAULT_EXT;
  bool line_stipple = false;
  /// A line that starts at the last one's end goes on with its stipple pattern.
  bool line_strips = false;
  DepthBias depth_bias;

  uint32_t samples = 1;
  uint32_t sample_mask = 1;
  bool shade_each_sample = false;
  /// A pixel's centre decides for all of its samples.
  bool whole_pixels = false;
  bool has_fragment_shader = false;
  AttachmentMask attachments_used = 0;
  AttachmentMask attachments_written = 0;
  abi::FragmentConstants constants;

  bool is_back_facing(int64_t area) const { return front_is_clockwise ? area <= 0 : area >= 0; }
  bool is_culled(int64_t area) const {
    return (cull_mode & (is_back_facing(area) ? VK_CULL_MODE_BACK_BIT : VK_CULL_MODE_FRONT_BIT)) != 0;
  }
};

struct Clear {
  uint32_t attachment = 0;
  Texel texel{};
  Bounds area;
  uint32_t first_layer = 0;
  uint32_t layer_count = 0;
};

/// A clear, or else a draw.
struct Command {
  const Clear* clear = nullptr;

  const DrawSetup* setup = nullptr;
  const abi::ShaderResources* resources = nullptr;
  const abi::AttributeStream* streams = nullptr;
  /// Null in a draw of meshes.
  Kernel* vertex_kernel = nullptr;
  /// Null where the vertex kernel's output goes straight to the binner.
  const Stages* stages = nullptr;
  /// Null where nothing is rasterised.
  Kernel* fragment_kernel = nullptr;
  const Counters* counters = &kNoCounters;
  /// Null unless primitives are captured.
  Feedback* feedback = nullptr;
  const inspect::Work* work = nullptr;
  IndexBuffer indices;
  Draw draw;
  /// How many instances one call of the vertex kernel takes.
  uint32_t instances_per_batch = 1;
  /// What each index or workgroup costs; see Stages.
  uint32_t weight = 1;
};

/// The tiles that a pass covers, in each of its layers.
struct TileGrid {
  Bounds tiles;
  uint32_t layer_count = 1;
  uint32_t view_mask = 0;

  uint32_t tiles_per_layer() const { return tiles.width() * tiles.height(); }
  uint32_t index_of(int32_t x, int32_t y) const { return (y - tiles.y0) * tiles.width() + (x - tiles.x0); }
  bool has_layer(uint32_t layer) const {
    return layer < layer_count && (view_mask == 0 || (view_mask >> layer & 1) != 0);
  }
};

}  // namespace tachylite::runtime::raster

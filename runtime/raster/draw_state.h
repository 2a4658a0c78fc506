// All that a draw depends on besides its descriptors. Any of it may change between two draws.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>

#include "compiler/ir/shader_info.h"
#include "hw/abi/raster_limits.h"

namespace tachylite::runtime {

class Program;

struct VertexAttribute {
  /// Undefined where the location has no attribute.
  VkFormat format = VK_FORMAT_UNDEFINED;
  uint32_t binding = 0;
  uint32_t offset_bytes = 0;
};

struct VertexBinding {
  uint32_t stride_bytes = 0;
  VkVertexInputRate rate = VK_VERTEX_INPUT_RATE_VERTEX;
  /// Instances for each element; with 0 they all read the first instance's.
  uint32_t divisor = 1;
};

/// Attributes that reach past the size read as zero, so all zeros is a null buffer.
struct VertexBuffer {
  uint64_t address = 0;
  uint64_t size_bytes = 0;
};

/// Indices past the size read as zero.
struct IndexBuffer {
  uint64_t address = 0;
  uint64_t size_bytes = 0;
  VkIndexType type = VK_INDEX_TYPE_UINT16;
};

struct VertexInputState {
  /// By location.
  std::array<VertexAttribute, abi::kMaxVertexAttributes> attributes{};
  std::array<VertexBinding, abi::kMaxVertexBindings> bindings{};
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  bool primitive_restart = false;
};

struct TessellationState {
  uint32_t patch_control_points = 1;
  VkTessellationDomainOrigin domain_origin = VK_TESSELLATION_DOMAIN_ORIGIN_UPPER_LEFT;
};

struct ViewportState {
  uint32_t count = 1;
  std::array<VkViewport, abi::kMaxViewports> viewports{};
  std::array<VkRect2D, abi::kMaxViewports> scissors{};
  /// Clip-space depth runs from -w, not from 0.
  bool negative_one_to_one = false;
};

enum class DepthClip : uint8_t { unless_clamped, off, on };

struct RasterizationState {
  bool discard = false;
  bool depth_clamp = false;
  DepthClip depth_clip = DepthClip::unless_clamped;
  bool depth_bias = false;
  bool provoking_vertex_last = false;
  VkPolygonMode polygon_mode = VK_POLYGON_MODE_FILL;
  VkCullModeFlags cull_mode = VK_CULL_MODE_NONE;
  VkFrontFace front_face = VK_FRONT_FACE_COUNTER_CLOCKWISE;
  float depth_bias_constant = 0;
  float depth_bias_clamp = 0;
  float depth_bias_slope = 0;
  float line_width = 1;
  VkLineRasterizationModeEXT line_mode = VK_LINE_RASTERIZATION_MODE_DEFAULT_EXT;
  bool line_stipple = false;
  uint16_t stipple_pattern = 0xffff;
  uint32_t stipple_factor = 1;
  /// Which of a geometry shader's streams is drawn.
  uint32_t stream = 0;

  bool clips_depth() const {
    return depth_clip == DepthClip::unless_clamped ? !depth_clamp : depth_clip == DepthClip::on;
  }
};

struct MultisampleState {
  uint32_t samples = 1;
  uint32_t sample_mask = ~0u;
  /// 0 when sample shading is off.
  float min_sample_shading = 0;
  bool alpha_to_coverage = false;
  bool alpha_to_one = false;
};

/// A test is skipped when the pass has no attachment for it.
struct DepthStencilState {
  bool depth_test = false;
  bool depth_write = false;
  bool depth_bounds_test = false;
  bool stencil_test = false;
  VkCompareOp depth_compare = VK_COMPARE_OP_NEVER;
  float min_depth_bounds = 0;
  float max_depth_bounds = 1;
  VkStencilOpState front{};
  VkStencilOpState back{};
};

struct BlendState {
  /// A write mask of 0 leaves the attachment alone.
  std::array<VkPipelineColorBlendAttachmentState, abi::kMaxColorAttachments> attachments{};
  /// An attachment without its bit is left alone too.
  uint32_t written_attachments = ~0u;
  bool logic_op_enable = false;
  VkLogicOp logic_op = VK_LOGIC_OP_COPY;
  std::array<float, 4> constants{};
};

/// The programs must live until the draw is flushed.
struct DrawState {
  /// A draw needs a vertex or a mesh shader. Any other may be null.
  Program* vertex = nullptr;
  Program* tess_control = nullptr;
  Program* tess_evaluation = nullptr;
  Program* geometry = nullptr;
  Program* task = nullptr;
  Program* mesh = nullptr;
  Program* fragment = nullptr;
  VertexInputState input;
  TessellationState tessellation;
  ViewportState viewport;
  RasterizationState rasterization;
  MultisampleState multisample;
  DepthStencilState depth_stencil;
  BlendState blend;
};

/// One whose address is 0 gets nothing.
using FeedbackBuffers = std::array<VertexBuffer, ir::kMaxFeedbackBuffers>;
/// The address of a u32 that holds how many bytes of each buffer are filled, or else 0.
using FeedbackCounters = std::array<uint64_t, ir::kMaxFeedbackBuffers>;

/// The buffers that are bound. They are kept apart from the state because they change more often.
struct DrawBuffers {
  std::array<VertexBuffer, abi::kMaxVertexBindings> vertices{};
  IndexBuffer indices;
  FeedbackBuffers feedback{};
};

struct Draw {
  bool indexed = false;
  /// Of vertices, or of indices.
  uint32_t count = 0;
  uint32_t first = 0;
  /// Added to each index.
  int32_t vertex_offset = 0;
  uint32_t instance_count = 1;
  uint32_t first_instance = 0;
  /// The shader's DrawIndex.
  uint32_t draw_index = 0;
  /// Of a draw of meshes, whose `count` is their total.
  std::array<uint32_t, 3> workgroups{};
};

/// 0 for more than the device allows.
constexpr uint32_t count_workgroups(const std::array<uint32_t, 3>& workgroups) {
  uint64_t count = 1;
  for (const uint32_t side : workgroups) count = count <= abi::kMaxMeshWorkgroups ? count * side : count;
  return count <= abi::kMaxMeshWorkgroups ? static_cast<uint32_t>(count) : 0;
}

}  // namespace tachylite::runtime

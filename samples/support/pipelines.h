#pragma once

#include <span>
#include <vector>

#include "samples/support/device.h"

namespace tachylite::support {

class Buffer;
class Image;

using Spirv = std::span<const uint32_t>;

/// What one binding of a set holds. Its type says which of the other members is read.
struct Binding {
  VkDescriptorType type;
  VkDescriptorBufferInfo buffer{};
  VkDescriptorImageInfo image{};
  VkBufferView texel_buffer = VK_NULL_HANDLE;
  VkAccelerationStructureKHR structure = VK_NULL_HANDLE;
};

Binding uniform(const Buffer& buffer);
Binding storage(const Buffer& buffer);
Binding storage(const Image& image);
Binding sampled(const Image& image, VkSampler sampler);

/// A descriptor set with its own layout and pool. Bindings are numbered from 0. Converts to VkDescriptorSet.
class DescriptorSet {
 public:
  DescriptorSet(const Device& device, const std::vector<Binding>& bindings,
                VkShaderStageFlags stages = VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_VERTEX_BIT |
                                            VK_SHADER_STAGE_FRAGMENT_BIT);

  operator VkDescriptorSet() const { return set_; }
  VkDescriptorSetLayout layout() const { return layout_; }

 private:
  Owned<VkDescriptorSetLayout> layout_;
  Owned<VkDescriptorPool> pool_;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
};

struct ComputeInfo {
  Spirv shader;
  std::vector<VkDescriptorSetLayout> sets{};
  std::vector<uint32_t> constants{};  ///< Specialisation constants, with ids from 0.
  VkPipelineCache cache = VK_NULL_HANDLE;
};

inline constexpr VkPipelineColorBlendAttachmentState kOpaque{.colorWriteMask = 0xf};
inline constexpr VkPipelineColorBlendAttachmentState kAlphaBlend{VK_TRUE,
                                                                 VK_BLEND_FACTOR_SRC_ALPHA,
                                                                 VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                                 VK_BLEND_OP_ADD,
                                                                 VK_BLEND_FACTOR_ONE,
                                                                 VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                                                 VK_BLEND_OP_ADD,
                                                                 0xf};

struct Attribute {
  VkFormat format;
  uint32_t offset_bytes;
};

/// One vertex buffer. Locations count up from 0 through the attributes of all the buffers.
struct VertexLayout {
  uint32_t stride_bytes;
  std::vector<Attribute> attributes;
  VkVertexInputRate rate = VK_VERTEX_INPUT_RATE_VERTEX;
};

struct GraphicsInfo {
  Spirv vertex;
  Spirv fragment{};  ///< May be left out.
  std::vector<VkDescriptorSetLayout> sets{};
  std::vector<uint32_t> constants{};  ///< Specialisation constants, with ids from 0.
  std::vector<VertexLayout> buffers{};
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  bool primitive_restart = false;
  VkPolygonMode polygon_mode = VK_POLYGON_MODE_FILL;
  VkCullModeFlags cull = VK_CULL_MODE_NONE;
  VkFrontFace front_face = VK_FRONT_FACE_COUNTER_CLOCKWISE;
  float depth_bias_constant = 0;
  float depth_bias_slope = 0;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  std::vector<VkFormat> colors{VK_FORMAT_R8G8B8A8_UNORM};
  VkPipelineColorBlendAttachmentState blend = kOpaque;  ///< For every colour attachment.
  VkFormat depth = VK_FORMAT_UNDEFINED;                 ///< A format turns the depth test on.
  VkCompareOp depth_compare = VK_COMPARE_OP_LESS;
  bool depth_write = true;
  VkFormat stencil = VK_FORMAT_UNDEFINED;     ///< A format turns the stencil test on.
  VkStencilOpState stencil_op{};              ///< For both faces.
  std::vector<VkDynamicState> dynamic{};      ///< Besides the viewport and the scissor.
  VkRenderPass render_pass = VK_NULL_HANDLE;  ///< Null means dynamic rendering.
  uint32_t subpass = 0;
  VkPipelineCache cache = VK_NULL_HANDLE;
  /// Any others than those two. With a mesh shader, leave the vertex shader out.
  std::vector<std::pair<VkShaderStageFlagBits, Spirv>> more_stages{};
  uint32_t patch_vertices = 3;
  const void* rasterization_chain = nullptr;
};

/// Any shader may be left out. One with an intersection shader is for boxes.
struct HitGroup {
  Spirv closest{};
  Spirv any{};
  Spirv intersection{};
};

struct RayInfo {
  Spirv generation;
  std::vector<Spirv> misses{};
  std::vector<HitGroup> hits{};
  std::vector<Spirv> callables{};
  std::vector<VkDescriptorSetLayout> sets{};
  std::vector<uint32_t> constants{};  ///< Specialisation constants, with ids from 0.
  uint32_t recursion_depth = 1;
  VkPipelineCache cache = VK_NULL_HANDLE;
};

inline constexpr VkShaderStageFlags kRayStages =
    VK_SHADER_STAGE_RAYGEN_BIT_KHR | VK_SHADER_STAGE_MISS_BIT_KHR | VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR |
    VK_SHADER_STAGE_ANY_HIT_BIT_KHR | VK_SHADER_STAGE_INTERSECTION_BIT_KHR | VK_SHADER_STAGE_CALLABLE_BIT_KHR;

/// A pipeline with its layout, which gives 128 bytes of push constants to all its stages. Converts to VkPipeline.
class Pipeline {
 public:
  Pipeline(const Device& device, const ComputeInfo& info);
  Pipeline(const Device& device, const GraphicsInfo& info);
  Pipeline(const Device& device, const RayInfo& info);

  operator VkPipeline() const { return pipeline_; }
  VkPipelineLayout layout() const { return layout_; }
  VkShaderStageFlags stages() const { return stages_; }
  VkPipelineBindPoint bind_point() const;

 private:
  VkShaderStageFlags stages_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkPipeline> pipeline_;
};

Owned<VkShaderModule> make_shader_module(const Device& device, Spirv code);

}  // namespace tachylite::support

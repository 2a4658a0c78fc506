#include "runtime/raster/draw_setup.h"

#include <cmath>
#include <limits>

#include "base/thread_pool.h"
#include "hw/abi/format.h"
#include "runtime/program.h"

namespace tachylite::runtime::raster {
namespace {

using ir::Builtin;

constexpr ir::ShaderInfo kNoShader;

const ir::ShaderInfo& fragment_info(const DrawState& state) {
  return state.fragment != nullptr ? state.fragment->info() : kNoShader;
}

uint8_t narrow(uint32_t value) { return static_cast<uint8_t>(value); }

library::ColorState color_state(const BlendState& blend, uint32_t index, const abi::Format& format) {
  const VkPipelineColorBlendAttachmentState& given = blend.attachments[index];
  library::ColorState state;
  if ((blend.written_attachments >> index & 1) == 0) return state;
  for (uint32_t channel = 0; channel < 4; ++channel) {
    if (format.channels[channel].bits != 0) state.write_mask |= given.colorWriteMask & (1 << channel);
  }
  if (state.write_mask == 0) return state;
  state.format = abi::format_index(format.vk);

  if (blend.logic_op_enable) {
    // It turns blending off even for the formats that it does not apply to.
    const bool applies =
        format.is_integer() || format.numeric == abi::Numeric::unorm || format.numeric == abi::Numeric::snorm;
    if (applies) state.logic_op = narrow(blend.logic_op);
  } else if (given.blendEnable != VK_FALSE && !format.is_integer()) {
    state.blend = true;
    state.color = {narrow(given.srcColorBlendFactor), narrow(given.dstColorBlendFactor), narrow(given.colorBlendOp)};
    state.alpha = {narrow(given.srcAlphaBlendFactor), narrow(given.dstAlphaBlendFactor), narrow(given.alphaBlendOp)};
  }
  return state;
}

library::StencilFace stencil_face(const VkStencilOpState& given) {
  if (narrow(given.writeMask) == 0) return {.compare = narrow(given.compareOp)};
  return {narrow(given.failOp), narrow(given.passOp), narrow(given.depthFailOp), narrow(given.compareOp)};
}

library::DepthStencilTests depth_stencil_tests(const DepthStencilState& given, const PassTargets& targets) {
  library::DepthStencilTests tests;
  if (targets.has(abi::kDepthAttachment)) {
    if (given.depth_test) tests.depth_compare = narrow(given.depth_compare);
    tests.depth_write = given.depth_test && given.depth_write;
    tests.depth_bounds = given.depth_bounds_test;
    if (tests.depth_compare != VK_COMPARE_OP_ALWAYS || tests.depth_write || tests.depth_bounds) {
      tests.depth_format = abi::format_index(targets.format(abi::kDepthAttachment).vk);
    }
  }
  if (targets.has(abi::kStencilAttachment) && given.stencil_test) {
    tests.stencil = true;
    tests.front = stencil_face(given.front);
    tests.back = stencil_face(given.back);
  }
  return tests;
}

library::FragmentState fragment_state(const DrawState& given, const PassTargets& targets, bool count_samples) {
  const ir::ShaderInfo& vertex = given.vertex->info();
  const ir::ShaderInfo& fragment = fragment_info(given);
  const MultisampleState& multisample = given.multisample;

  library::FragmentState state;
  state.varyings.components = fragment.inputs_read;
  if (vertex.builtins_written.has(Builtin::clip_distance))
    state.varyings.clip_distances = narrow(vertex.clip_distance_count);
  if (fragment.builtins_read.has(Builtin::cull_distance))
    state.varyings.cull_distances = narrow(vertex.cull_distance_count);
  for (uint32_t index = 0; index < abi::kMaxColorAttachments; ++index) {
    if (targets.has(index) && fragment.outputs_written[index] != 0) {
      state.colors[index] = color_state(given.blend, index, targets.format(index));
    }
  }
  state.tests = depth_stencil_tests(given.depth_stencil, targets);
  state.samples = narrow(targets.existing != 0 ? targets.samples
                                               : std::bit_floor(std::clamp(multisample.samples, 1u, abi::kMaxSamples)));
  state.count_samples = count_samples;
  if (given.fragment != nullptr) {
    const bool asked = multisample.min_sample_shading * static_cast<float>(state.samples) > 1;
    state.shade_each_sample = state.samples > 1 && (asked || fragment.sample_shading);
    state.alpha_to_coverage = multisample.alpha_to_coverage;
    state.alpha_to_one = multisample.alpha_to_one;
  }
  return state;
}

bool has_effect(const library::FragmentState& state, const ir::ShaderInfo& shader) {
  const auto written = [](const library::ColorState& color) { return color.format != 0; };
  return shader.writes_memory || state.count_samples || state.tests.depth_write || state.tests.writes_stencil() ||
         std::ranges::any_of(state.colors, written);
}

library::VertexState vertex_state(const DrawState& given, const library::FragmentState& fragment) {
  const ir::ShaderInfo& shader = given.vertex->info();
  library::VertexState state;
  for (uint32_t location = 0; location < abi::kMaxVertexAttributes; ++location) {
    const VertexAttribute& attribute = given.input.attributes[location];
    if (shader.inputs_read[location] == 0 || attribute.binding >= abi::kMaxVertexBindings) continue;
    state.attributes[location].format = abi::format_index(attribute.format);
    const VertexBinding& binding = given.input.bindings[attribute.binding];
    if (binding.rate == VK_VERTEX_INPUT_RATE_INSTANCE) {
      using library::AttributeRate;
      state.attributes[location].rate =
          binding.divisor == 1 ? AttributeRate::instance : AttributeRate::divided_instance;
    }
  }
  state.rasterize = !given.rasterization.discard && has_effect(fragment, fragment_info(given));
  if (state.rasterize) {
    state.varyings = fragment.varyings;
    state.point_size =
        shader.builtins_written.has(Builtin::point_size) && (given.input.topology == VK_PRIMITIVE_TOPOLOGY_POINT_LIST ||
                                                             given.rasterization.polygon_mode == VK_POLYGON_MODE_POINT);
    state.negative_one_to_one = given.viewport.negative_one_to_one;
  }
  return state;
}

abi::ViewportTransform viewport_transform(const VkViewport& viewport, bool negative_one_to_one) {
  const float half_width = viewport.width / 2;
  const float half_height = viewport.height / 2;
  const float depth_scale = (viewport.maxDepth - viewport.minDepth) * (negative_one_to_one ? 0.5f : 1.0f);
  const float depth_offset = viewport.minDepth + (negative_one_to_one ? depth_scale : 0.0f);
  return {{half_width, half_height, depth_scale}, {viewport.x + half_width, viewport.y + half_height, depth_offset}};
}

ViewportLimits viewport_limits(const VkViewport& viewport, const VkRect2D& scissor, bool depth_clamp,
                               const Bounds& area) {
  // The first pixel whose centre is not before the coordinate. A NaN gives 0.
  const auto pixel = [](float coordinate) {
    return coordinate > 0
               ? static_cast<int32_t>(std::ceil(std::min<float>(coordinate, abi::kMaxFramebufferSize) - 0.5f))
               : 0;
  };
  const float bottom = viewport.y + viewport.height;
  ViewportLimits limits;
  limits.scissor = Bounds::of(scissor) & area;
  limits.viewport = limits.scissor & Bounds{pixel(viewport.x), pixel(std::min(viewport.y, bottom)),
                                            pixel(viewport.x + viewport.width), pixel(std::max(viewport.y, bottom))};
  if (depth_clamp) {
    limits.min_depth = std::clamp(std::min(viewport.minDepth, viewport.maxDepth), 0.0f, 1.0f);
    limits.max_depth = std::clamp(std::max(viewport.minDepth, viewport.maxDepth), 0.0f, 1.0f);
  }
  return limits;
}

void set_viewports(DrawSetup& setup, const DrawState& state, const Bounds& area, FrameMemory& memory) {
  const ViewportState& given = state.viewport;
  setup.viewport_count = setup.writes_viewport_index ? std::clamp(given.count, 1u, abi::kMaxViewports) : 1;
  auto* transforms = memory.array<abi::ViewportTransform>(setup.viewport_count);
  auto* limits = memory.array<ViewportLimits>(setup.viewport_count);
  for (uint32_t i = 0; i < setup.viewport_count; ++i) {
    transforms[i] = viewport_transform(given.viewports[i], given.negative_one_to_one);
    limits[i] = viewport_limits(given.viewports[i], given.scissors[i], state.rasterization.depth_clamp, area);
  }
  setup.transforms = transforms;
  setup.limits = limits;
  setup.negative_one_to_one = given.negative_one_to_one;
  setup.clip_planes = state.rasterization.clips_depth() ? ~0u : ~(abi::kClipNear | abi::kClipFar);
}

DepthBias depth_bias(const RasterizationState& given, const PassTargets& targets) {
  if (!given.depth_bias) return {};
  DepthBias bias{true, true, given.depth_bias_constant, given.depth_bias_slope, given.depth_bias_clamp};
  const abi::Format& format = targets.format(abi::kDepthAttachment);
  if (targets.has(abi::kDepthAttachment) && format.numeric == abi::Numeric::unorm) {
    // Depths are interpolated as floats, which could round a step of 24 bits away.
    bias.relative = false;
    bias.constant *= std::max(1.0f / static_cast<float>(low_bits(format.channels[0].bits)), 0x1p-23f);
  }
  return bias;
}

void set_attachment_masks(DrawSetup& setup, const library::FragmentState& state) {
  const auto use = [&](uint32_t attachment, bool used, bool written) {
    setup.attachments_used |= AttachmentMask{used} << attachment;
    setup.attachments_written |= AttachmentMask{written} << attachment;
  };
  for (uint32_t i = 0; i < abi::kMaxColorAttachments; ++i)
    use(i, state.colors[i].format != 0, state.colors[i].format != 0);
  use(abi::kDepthAttachment, state.tests.depth_format != 0, state.tests.depth_write);
  use(abi::kStencilAttachment, state.tests.stencil, state.tests.writes_stencil());
}

abi::StencilValues stencil_values(const VkStencilOpState& face) {
  return {narrow(face.compareMask), narrow(face.writeMask), narrow(face.reference)};
}

abi::AttributeStream attribute_stream(uint64_t offset_bytes, uint32_t element_bytes, const VertexBinding& binding,
                                      const VertexBuffer& buffer) {
  static constexpr std::array<std::byte, 32 + abi::kReadSlackBytes> kNothing{};
  if (offset_bytes + element_bytes > buffer.size_bytes) return {.address = address_of(kNothing.data())};
  const auto last_offset = static_cast<uint32_t>(
      std::min<uint64_t>(buffer.size_bytes - offset_bytes - element_bytes, std::numeric_limits<int32_t>::max()));
  const uint32_t count = binding.stride_bytes == 0 ? ~0u : last_offset / binding.stride_bytes + 1;
  return {buffer.address + offset_bytes, binding.stride_bytes, count, binding.divisor};
}

}  // namespace

KernelStates make_kernel_states(const DrawState& state, const PassTargets& targets, bool count_samples) {
  const library::FragmentState fragment = fragment_state(state, targets, count_samples);
  return {vertex_state(state, fragment), fragment};
}

const DrawSetup* make_draw_setup(const DrawState& state, const KernelStates& kernels, const PassTargets& targets,
                                 FrameMemory& memory) {
  const StandardFloatMode float_mode;
  const ir::ShaderInfo& vertex = state.vertex->info();
  const RasterizationState& rasterization = state.rasterization;
  const DepthStencilState& tests = state.depth_stencil;

  DrawSetup& setup = *memory.copy(DrawSetup{});
  setup.topology = state.input.topology;
  setup.primitive_restart = state.input.primitive_restart;
  setup.provoking_vertex_last = rasterization.provoking_vertex_last;

  setup.record_bytes = kernels.vertex.varyings.record_bytes();
  setup.pad_vertices = !vertex.writes_memory;
  setup.writes_point_size = kernels.vertex.point_size;
  setup.writes_layer = vertex.builtins_written.has(Builtin::layer);
  setup.writes_viewport_index = vertex.builtins_written.has(Builtin::viewport_index);
  set_viewports(setup, state, targets.area, memory);

  setup.polygon_mode = rasterization.polygon_mode;
  setup.cull_mode = rasterization.cull_mode;
  setup.front_is_clockwise = rasterization.front_face == VK_FRONT_FACE_CLOCKWISE;
  setup.line_width = rasterization.line_width > 1 ? std::min(rasterization.line_width, abi::kMaxLineWidth) : 1;
  setup.depth_bias = depth_bias(rasterization, targets);

  setup.samples = kernels.fragment.samples;
  setup.sample_mask = state.multisample.sample_mask & low_bits(setup.samples);
  setup.shade_each_sample = kernels.fragment.shade_each_sample;
  set_attachment_masks(setup, kernels.fragment);
  setup.constants = {state.blend.constants,
                     tests.min_depth_bounds,
                     tests.max_depth_bounds,
                     {stencil_values(tests.front), stencil_values(tests.back)}};
  return &setup;
}

const abi::AttributeStream* make_attribute_streams(const VertexInputState& input, const library::VertexState& kernel,
                                                   const DrawBuffers& buffers, FrameMemory& memory) {
  const auto has_stream = [](const library::AttributeState& attribute) { return attribute.format != 0; };
  auto* const streams = memory.array<abi::AttributeStream>(std::ranges::count_if(kernel.attributes, has_stream));
  abi::AttributeStream* stream = streams;
  for (uint32_t location = 0; location < abi::kMaxVertexAttributes; ++location) {
    if (!has_stream(kernel.attributes[location])) continue;
    const VertexAttribute& attribute = input.attributes[location];
    const uint32_t element_bytes = abi::all_formats()[kernel.attributes[location].format].block_bytes;
    *stream++ = attribute_stream(attribute.offset_bytes, element_bytes, input.bindings[attribute.binding],
                                 buffers.vertices[attribute.binding]);
  }
  return streams;
}

}  // namespace tachylite::runtime::raster

#include "runtime/raster/draw_setup.h"

#include <cmath>
#include <limits>

#include "base/thread_pool.h"
#include "hw/abi/format.h"
#include "runtime/program.h"
#include "runtime/raster/assembly.h"
#include "runtime/raster/stages.h"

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

/// Of what is rasterised, after the polygon mode has had its say.
uint32_t rasterized_corners(const DrawState& state) {
  uint32_t corners = made_corners(state);
  if (corners == 0) corners = corner_count(state.input.topology);
  const VkPolygonMode mode = state.rasterization.polygon_mode;
  if (corners != 3 || mode == VK_POLYGON_MODE_FILL) return corners;
  return mode == VK_POLYGON_MODE_LINE ? 2 : 1;
}

library::FragmentState fragment_state(const DrawState& given, const PassTargets& targets, bool count_samples) {
  const ir::ShaderInfo& vertex = last_stage(given);
  const ir::ShaderInfo& fragment = fragment_info(given);
  const MultisampleState& multisample = given.multisample;

  library::FragmentState state;
  state.varyings.components = fragment.inputs_read;
  if (vertex.builtins_written.has(Builtin::clip_distance))
    state.varyings.clip_distances = narrow(vertex.clip_distance_count);
  if (fragment.builtins_read.has(Builtin::cull_distance))
    state.varyings.cull_distances = narrow(vertex.cull_distance_count);
  state.varyings.primitive_id = fragment.builtins_read.has(Builtin::primitive_id) && vertex.stage != ir::Stage::vertex;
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
  if (rasterized_corners(given) == 2) {
    const VkLineRasterizationModeEXT mode = given.rasterization.line_mode;
    state.stipple = given.rasterization.line_stipple;
    state.smooth_lines = mode == VK_LINE_RASTERIZATION_MODE_RECTANGULAR_SMOOTH_EXT;
    state.whole_pixels = state.samples > 1 && (state.smooth_lines || mode == VK_LINE_RASTERIZATION_MODE_BRESENHAM_EXT);
  }
  return state;
}

bool has_effect(const library::FragmentState& state, const ir::ShaderInfo& shader) {
  const auto written = [](const library::ColorState& color) { return color.format != 0; };
  return shader.writes_memory || state.count_samples || state.tests.depth_write || state.tests.writes_stencil() ||
         std::ranges::any_of(state.colors, written);
}

library::RasterOutputs raster_outputs(const DrawState& given, const abi::Varyings& varyings) {
  const ir::ShaderInfo& shader = last_stage(given);
  const ir::BuiltinSet& written = shader.builtins_written;
  return {.varyings = varyings,
          .clip_distances = varyings.clip_distances,
          .cull_distances = narrow(written.has(Builtin::cull_distance) ? shader.cull_distance_count : 0),
          .point_size = written.has(Builtin::point_size) && rasterized_corners(given) == 1,
          .layer = written.has(Builtin::layer),
          .viewport_index = written.has(Builtin::viewport_index),
          .negative_one_to_one = given.viewport.negative_one_to_one};
}

library::VertexState vertex_state(const DrawState& given) {
  const ir::ShaderInfo& shader = given.vertex != nullptr ? given.vertex->info() : kNoShader;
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

void set_assembly(DrawSetup& setup, const DrawState& state) {
  setup.topology = state.input.topology;
  if (state.tess_evaluation != nullptr) setup.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
  // Workgroups are counted off as points are.
  if (state.mesh != nullptr) setup.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
  setup.primitive_restart = state.input.primitive_restart;
  setup.provoking_vertex_last = state.rasterization.provoking_vertex_last;
  setup.patch_vertices = std::clamp(state.tessellation.patch_control_points, 1U, abi::kMaxPatchVertices);
  setup.made_corners = made_corners(state);
  setup.keeps_adjacency = state.geometry != nullptr;
  setup.line_strips = setup.topology == VK_PRIMITIVE_TOPOLOGY_LINE_STRIP ||
                      setup.topology == VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY ||
                      (setup.made_corners != 0 && state.mesh == nullptr);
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
      std::min<uint64_t>(buffer.size_bytes - offset_bytes - element_bytes, std::numeric_limits<uint32_t>::max() - 1));
  const uint32_t count = binding.stride_bytes == 0 ? ~0u : last_offset / binding.stride_bytes + 1;
  return {buffer.address + offset_bytes, binding.stride_bytes, count, binding.divisor};
}

}  // namespace

KernelStates make_kernel_states(const DrawState& state, const PassTargets& targets, const Counters& counters) {
  KernelStates kernels{.vertex = vertex_state(state),
                       .fragment = fragment_state(state, targets, counters.samples != nullptr)};
  // Only a geometry shader has any stream but the first.
  const bool has_drawn_stream = state.geometry != nullptr || state.rasterization.stream == 0;
  kernels.rasterize = !state.rasterization.discard && has_drawn_stream &&
                      (counters.statistics != nullptr || has_effect(kernels.fragment, fragment_info(state)));
  kernels.vertex.outputs.to_rasterizer = kernels.rasterize;
  if (kernels.rasterize) kernels.vertex.outputs.raster = raster_outputs(state, kernels.fragment.varyings);
  return kernels;
}

const DrawSetup* make_draw_setup(const DrawState& state, const KernelStates& kernels, const PassTargets& targets,
                                 FrameMemory& memory) {
  const StandardFloatMode float_mode;
  const library::RasterOutputs& outputs = kernels.vertex.outputs.raster;
  const RasterizationState& rasterization = state.rasterization;
  const DepthStencilState& tests = state.depth_stencil;

  DrawSetup& setup = *memory.copy(DrawSetup{});
  set_assembly(setup, state);

  setup.record_bytes = outputs.varyings.record_bytes();
  setup.pad_vertices = state.vertex == nullptr || !state.vertex->info().writes_memory;
  setup.writes_point_size = outputs.point_size;
  setup.writes_layer = outputs.layer;
  setup.writes_viewport_index = outputs.viewport_index;
  set_viewports(setup, state, targets.area, memory);

  setup.polygon_mode = rasterization.polygon_mode;
  setup.cull_mode = rasterization.cull_mode;
  setup.front_is_clockwise = rasterization.front_face == VK_FRONT_FACE_CLOCKWISE;
  setup.line_mode = rasterization.line_mode;
  setup.line_stipple = kernels.fragment.stipple;
  setup.depth_bias = depth_bias(rasterization, targets);

  setup.samples = kernels.fragment.samples;
  setup.sample_mask = state.multisample.sample_mask & low_bits(setup.samples);
  setup.shade_each_sample = kernels.fragment.shade_each_sample;
  setup.whole_pixels = kernels.fragment.whole_pixels;
  setup.has_fragment_shader = state.fragment != nullptr;
  set_attachment_masks(setup, kernels.fragment);
  setup.constants = {state.blend.constants,
                     tests.min_depth_bounds,
                     tests.max_depth_bounds,
                     {stencil_values(tests.front), stencil_values(tests.back)},
                     rasterization.line_width > 1 ? std::min(rasterization.line_width, abi::kMaxLineWidth) : 1,
                     static_cast<float>(std::clamp(rasterization.stipple_factor, 1U, abi::kMaxStippleFactor)),
                     rasterization.stipple_pattern};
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

// The fixed function around a fragment shader: interpolation, the per-sample tests and blending.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>
#include <memory>

#include "hw/abi/raster_fragment.h"
#include "hw/abi/raster_vertex.h"

namespace tachylite::ir {
class Shader;
}

namespace tachylite::library {

/// Two VkBlendFactors and a VkBlendOp.
struct BlendEquation {
  uint8_t source = VK_BLEND_FACTOR_ONE;
  uint8_t destination = VK_BLEND_FACTOR_ZERO;
  uint8_t op = VK_BLEND_OP_ADD;
};

struct ColorState {
  /// A row of abi::all_formats(), or 0 where nothing is written.
  uint8_t format = 0;
  uint8_t write_mask = 0;
  bool blend = false;
  BlendEquation color;
  BlendEquation alpha;
  /// A VkLogicOp.
  uint8_t logic_op = VK_LOGIC_OP_COPY;
};

/// Three VkStencilOps and a VkCompareOp.
struct StencilFace {
  uint8_t fail = VK_STENCIL_OP_KEEP;
  uint8_t pass = VK_STENCIL_OP_KEEP;
  uint8_t depth_fail = VK_STENCIL_OP_KEEP;
  uint8_t compare = VK_COMPARE_OP_ALWAYS;

  bool operator==(const StencilFace&) const = default;
  bool writes() const { return (fail | pass | depth_fail) != VK_STENCIL_OP_KEEP; }
};

struct DepthStencilTests {
  /// A row of abi::all_formats(), or 0 where depth is neither read nor written.
  uint8_t depth_format = 0;
  /// A VkCompareOp.
  uint8_t depth_compare = VK_COMPARE_OP_ALWAYS;
  bool depth_write = false;
  bool depth_bounds = false;
  bool stencil = false;
  StencilFace front;
  StencilFace back;

  bool writes_stencil() const { return front.writes() || back.writes(); }
};

/// State that has no effect keeps its default, so that it makes no new kernel.
struct FragmentState {
  abi::Varyings varyings;
  std::array<ColorState, abi::kMaxColorAttachments> colors{};
  DepthStencilTests tests;
  uint8_t samples = 1;
  bool shade_each_sample = false;
  bool alpha_to_coverage = false;
  bool alpha_to_one = false;
  bool count_samples = false;
  // These are set only where the primitives are lines.
  bool stipple = false;
  bool smooth_lines = false;
  /// A pixel's centre decides for all of its samples.
  bool whole_pixels = false;
};

/// Makes a fragment shader the kernel that hw/abi/raster_fragment.h describes.
void lower_fragment_stage(ir::Shader& shader, const FragmentState& state);

/// The kernel of a pipeline that has no fragment shader.
std::unique_ptr<ir::Shader> build_empty_fragment_stage(const FragmentState& state);

}  // namespace tachylite::library

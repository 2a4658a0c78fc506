#include "compiler/library/transfer_kernels.h"

#include <bit>

#include "compiler/library/format_codec.h"
#include "compiler/library/image_operation.h"

namespace tachylite::library {
namespace {

using ir::Builder;
using ir::KernelArgument;
using ir::kF32;
using ir::kU32;
using ir::Op;
using ir::Value;
using ir::Values;

Value* column_offset(Builder& b, const abi::Format& format) { return b.imul(b.invocation_index(), format.block_bytes); }

void store_in_row(Builder& b, const abi::Format& format, const TexelWords& words) {
  Value* stored = stored_of_words(b, format, words);
  Value* row = b.kernel_argument(KernelArgument::word0);
  b.store_memory(row, column_offset(b, format), stored);
}

Value* blit_texel(Builder& b, const BlitState& state) {
  const auto float_in = [&](KernelArgument word) { return b.bitcast(b.u2u(b.kernel_argument(word), kU32), kF32); };
  Value* parameters = b.kernel_argument(KernelArgument::parameters);
  Value* first_u = b.load_invariant(kF32, parameters, offsetof(BlitParameters, first_u));
  Value* step_u = b.load_invariant(kF32, parameters, offsetof(BlitParameters, step_u));
  Value* u = b.ffma(b.i2f(b.invocation_index(), kF32), step_u, first_u);
  const ir::ImageAccess access = {
      .image = b.iadd(parameters, offsetof(BlitParameters, source)),
      .sampler = b.iadd(parameters, offsetof(BlitParameters, sampler)),
      .coordinate = b.vec({u, float_in(KernelArgument::word1), float_in(KernelArgument::word2)}),
      .lod = b.f32(0)};
  const bool is_3d = state.source_type == VK_IMAGE_TYPE_3D;
  const bool is_linear = state.filter == VK_FILTER_LINEAR;
  abi::SamplerKey sampler = {.linear_magnification = is_linear, .linear_minification = is_linear, .unnormalized = 1};
  sampler.address_modes.fill(VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE);
  return b.vec(build_image_operation(b, {Op::image_sample, is_3d ? ir::Dimension::d3 : ir::Dimension::d2, !is_3d},
                                     access, {abi::format_index(state.source_format), abi::kIdentitySwizzle}, sampler));
}

/// Two bytes at a time, with room above each for their sum.
TexelWords average_bytes(Builder& b, const std::vector<TexelWords>& samples) {
  constexpr uint32_t kEvenBytes = 0x00ff00ff;
  Value* average = b.u32(0);
  for (const uint32_t shift : {0, 8}) {
    Value* sum = b.u32(samples.size() / 2 * 0x10001);
    for (const TexelWords& sample : samples) sum = b.iadd(sum, b.iand(b.ushr(sample[0], shift), kEvenBytes));
    average = b.ior(average, b.ishl(b.iand(b.ushr(sum, std::countr_zero(samples.size())), kEvenBytes), shift));
  }
  return {average};
}

Op combiner(const abi::Format& format, VkResolveModeFlagBits mode) {
  if (mode == VK_RESOLVE_MODE_AVERAGE_BIT) return Op::fadd;
  const bool is_min = mode == VK_RESOLVE_MODE_MIN_BIT;
  if (format.numeric == abi::Numeric::uint) return is_min ? Op::umin : Op::umax;
  if (format.numeric == abi::Numeric::sint) return is_min ? Op::imin : Op::imax;
  return is_min ? Op::fmin : Op::fmax;
}

TexelWords resolve_texel(Builder& b, const ResolveState& state) {
  const abi::Format& source = abi::format_of(state.source_format);
  const abi::Format& destination = abi::format_of(state.destination_format);
  const bool averages = state.mode == VK_RESOLVE_MODE_AVERAGE_BIT;
  const bool takes_first = state.mode == VK_RESOLVE_MODE_SAMPLE_ZERO_BIT || (averages && source.is_integer());
  std::vector<TexelWords> samples(takes_first ? 1 : state.sample_count);
  for (uint32_t i = 0; i < samples.size(); ++i) {
    Value* plane_offset = b.imul(b.kernel_argument(KernelArgument::word2), i);
    Value* start = b.iadd(b.kernel_argument(KernelArgument::word1), plane_offset);
    samples[i] = words_of_stored(b, b.load_memory(stored_type(source), start, column_offset(b, source)));
  }
  if (&source == &destination && takes_first) return samples[0];
  if (&source == &destination && averages && source.is_unorm8()) return average_bytes(b, samples);

  // In pairs, so that equal samples add up without rounding.
  Values colors;
  for (const TexelWords& sample : samples) colors.push_back(unpack_texel(b, source, sample));
  for (size_t i = 0; i + 1 < colors.size(); i += 2) {
    colors.push_back(b.alu(combiner(source, state.mode), {colors[i], colors[i + 1]}));
  }
  Value* color = averages && !takes_first ? b.fmul(colors.back(), 1.0 / state.sample_count) : colors.back();
  return pack_texel(b, destination, color);
}

}  // namespace

std::unique_ptr<ir::Shader> build_blit_kernel(const BlitState& state) {
  const abi::Format& format = abi::format_of(state.destination_format);
  return ir::build_kernel([&](Builder& b) { store_in_row(b, format, pack_texel(b, format, blit_texel(b, state))); });
}

std::unique_ptr<ir::Shader> build_resolve_kernel(const ResolveState& state) {
  const abi::Format& format = abi::format_of(state.destination_format);
  return ir::build_kernel([&](Builder& b) { store_in_row(b, format, resolve_texel(b, state)); });
}

}  // namespace tachylite::library

#include "compiler/library/blend.h"

#include "base/bits.h"
#include "base/error.h"
#include "compiler/library/stage_values.h"

namespace tachylite::library {
namespace {

using ir::kF32;
using ir::Value;

constexpr uint32_t kAlpha = 3;

/// The bits of one of a texel's words that the write mask protects.
uint32_t kept_bits(const ColorState& state, uint32_t word) {
  uint32_t bits = 0;
  for (uint32_t index = 0; index < 4; ++index) {
    const abi::Channel& channel = abi::all_formats()[state.format].channels[index];
    if ((state.write_mask >> index & 1) == 0 && channel.offset_bits / 32 == word) {
      bits |= low_bits(channel.bits) << channel.offset_bits % 32;
    }
  }
  return bits;
}

/// A VkLogicOp is its own truth table: from the lowest bit, the result for source and destination 11, 10, 01 and 00.
Value* logic_operation(ir::Builder& b, uint8_t op, Value* source, Value* destination) {
  const std::array<Value*, 2> sources = {source, b.inot(source)};
  const std::array<Value*, 2> destinations = {destination, b.inot(destination)};
  Value* result = b.u32(0);
  for (uint32_t row = 0; row < 4; ++row) {
    if ((op >> row & 1) != 0) result = b.ior(result, b.iand(sources[row / 2], destinations[row % 2]));
  }
  return result;
}

class Blender {
 public:
  Blender(ir::Builder& b, const abi::Format& format, const ir::Values& source, const ir::Values& second_source,
          const TexelWords& destination)
      : b_(b), numeric_(format.numeric), destination_(b.components(unpack_texel(b, format, destination))) {
    constexpr size_t kConstantOffsetBytes =
        offsetof(abi::FragmentBatch, constants) + offsetof(abi::FragmentConstants, blend);
    for (size_t channel = 0; channel < 4; ++channel) {
      source_[channel] = clamp(b.bitcast(source[channel], kF32));
      second_source_[channel] = clamp(b.bitcast(second_source[channel], kF32));
      constant_[channel] = clamp(load_parameter(b, kF32, kConstantOffsetBytes + channel * 4));
    }
  }

  Value* channel(const BlendEquation& equation, uint32_t channel) {
    Value* source = source_[channel];
    Value* destination = destination_[channel];
    switch (equation.op) {
      case VK_BLEND_OP_ADD: break;
      case VK_BLEND_OP_SUBTRACT: destination = b_.fneg(destination); break;
      case VK_BLEND_OP_REVERSE_SUBTRACT: source = b_.fneg(source); break;
      case VK_BLEND_OP_MIN: return b_.fmin(source, destination);
      case VK_BLEND_OP_MAX: return b_.fmax(source, destination);
      default: fail("blend operation {} is not supported", equation.op);
    }
    Value* sum = add_term(nullptr, source, equation.source, channel);
    sum = add_term(sum, destination, equation.destination, channel);
    return sum != nullptr ? sum : b_.f32(0);
  }

 private:
  /// To a fixed-point format's range.
  Value* clamp(Value* value) {
    if (numeric_ == abi::Numeric::snorm) return b_.fclamp(value, -1.0f, 1.0f);
    return numeric_ == abi::Numeric::unorm || numeric_ == abi::Numeric::srgb ? b_.fclamp(value, 0.0f, 1.0f) : value;
  }

  /// In `snorm` this reaches 2. The specification's text would clamp it, but the conformance tests need it as it is.
  Value* one_minus(Value* value) { return b_.fsub(1.0f, value); }

  /// A null sum is zero.
  Value* add_term(Value* sum, Value* value, uint8_t factor_name, uint32_t channel) {
    if (factor_name == VK_BLEND_FACTOR_ZERO) return sum;
    if (factor_name == VK_BLEND_FACTOR_ONE) return sum != nullptr ? b_.fadd(sum, value) : value;
    Value* weight = factor(factor_name, channel);
    return sum != nullptr ? b_.ffma(value, weight, sum) : b_.fmul(value, weight);
  }

  Value* factor(uint8_t name, uint32_t channel) {
    switch (name) {
      case VK_BLEND_FACTOR_SRC_COLOR: return source_[channel];
      case VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR: return one_minus(source_[channel]);
      case VK_BLEND_FACTOR_DST_COLOR: return destination_[channel];
      case VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR: return one_minus(destination_[channel]);
      case VK_BLEND_FACTOR_SRC_ALPHA: return source_[kAlpha];
      case VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA: return one_minus(source_[kAlpha]);
      case VK_BLEND_FACTOR_DST_ALPHA: return destination_[kAlpha];
      case VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA: return one_minus(destination_[kAlpha]);
      case VK_BLEND_FACTOR_CONSTANT_COLOR: return constant_[channel];
      case VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_COLOR: return one_minus(constant_[channel]);
      case VK_BLEND_FACTOR_CONSTANT_ALPHA: return constant_[kAlpha];
      case VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_ALPHA: return one_minus(constant_[kAlpha]);
      case VK_BLEND_FACTOR_SRC_ALPHA_SATURATE:
        return channel == kAlpha ? b_.f32(1) : b_.fmin(source_[kAlpha], one_minus(destination_[kAlpha]));
      case VK_BLEND_FACTOR_SRC1_COLOR: return second_source_[channel];
      case VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR: return one_minus(second_source_[channel]);
      case VK_BLEND_FACTOR_SRC1_ALPHA: return second_source_[kAlpha];
      case VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA: return one_minus(second_source_[kAlpha]);
      default: fail("blend factor {} is not supported", name);
    }
  }

  ir::Builder& b_;
  abi::Numeric numeric_;
  ir::Values destination_;
  std::array<Value*, 4> source_{};
  std::array<Value*, 4> second_source_{};
  std::array<Value*, 4> constant_{};
};

}  // namespace

bool reads_destination(const ColorState& state) {
  const bool keeps_bits = (kept_bits(state, 0) | kept_bits(state, 1) | kept_bits(state, 2) | kept_bits(state, 3)) != 0;
  return state.blend || state.logic_op != VK_LOGIC_OP_COPY || keeps_bits;
}

TexelWords blend(ir::Builder& b, const ColorState& state, const ir::Values& source, const ir::Values& second_source,
                 const TexelWords& destination) {
  const abi::Format& format = abi::all_formats()[state.format];
  ir::Values color = source;
  if (state.blend) {
    Blender blender(b, format, source, second_source, destination);
    for (uint32_t channel = 0; channel < 4; ++channel) {
      color[channel] = blender.channel(channel == kAlpha ? state.alpha : state.color, channel);
    }
  }
  TexelWords words = pack_texel(b, format, b.vec(color));
  for (uint32_t index = 0; index < words.size(); ++index) {
    Value*& word = words[index];
    if (state.logic_op != VK_LOGIC_OP_COPY) word = logic_operation(b, state.logic_op, word, destination[index]);
    if (const uint32_t kept = kept_bits(state, index); kept != 0) {
      Value* written = b.iand(word, ~kept);
      word = b.ior(written, b.iand(destination[index], kept));
    }
  }
  return words;
}

}  // namespace tachylite::library

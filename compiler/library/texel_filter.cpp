#include "compiler/library/texel_filter.h"

namespace tachylite::library {
namespace {

using ir::kF32;
using ir::Value;
using ir::Values;

constexpr uint32_t kEvenBytes = 0x00ff00ff;
constexpr uint32_t kBothHalves = 0x00010001;

/// One channel of the border's colour, within the range of a normalised format.
Value* border(ir::Builder& b, const abi::Format& format, Value* sampler_descriptor, uint32_t channel) {
  const size_t offset = offsetof(abi::SamplerDescriptor, border_color) + channel * sizeof(uint32_t);
  Value* value = b.load_invariant(texel_type(format).scalar(), sampler_descriptor, offset);
  if (format.numeric == abi::Numeric::snorm) return b.fclamp(value, -1.0, 1.0);
  const bool is_unit = format.numeric == abi::Numeric::unorm || format.numeric == abi::Numeric::srgb;
  return is_unit ? b.fclamp(value, 0.0, 1.0) : value;
}

}  // namespace

TexelFilter::TexelFilter(ir::Builder& b, const ImageView& view, abi::SamplerKey sampler, Value* sampler_descriptor,
                         Value* reference, bool mixes)
    : b_(b),
      format_(view.format()),
      sampler_(sampler),
      sampler_descriptor_(sampler_descriptor),
      reference_(format_.is_integer() ? nullptr : reference),
      fixed_point_(mixes && format_.is_unorm8() && reference == nullptr && !has_border(view, sampler) &&
                   sampler.reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) {
  if (reference_ != nullptr && format_.numeric == abi::Numeric::unorm) reference_ = b.fclamp(reference_, 0.0, 1.0);
}

Value* TexelFilter::compare(Value* depth) const {
  switch (static_cast<VkCompareOp>(sampler_.compare_op)) {
    case VK_COMPARE_OP_LESS: return b_.flt(reference_, depth);
    case VK_COMPARE_OP_EQUAL: return b_.feq(reference_, depth);
    case VK_COMPARE_OP_LESS_OR_EQUAL: return b_.fle(reference_, depth);
    case VK_COMPARE_OP_GREATER: return b_.flt(depth, reference_);
    case VK_COMPARE_OP_NOT_EQUAL: return b_.fne(reference_, depth);
    case VK_COMPARE_OP_GREATER_OR_EQUAL: return b_.fle(depth, reference_);
    default: return b_.boolean(sampler_.compare_op == VK_COMPARE_OP_ALWAYS);
  }
}

Values TexelFilter::texel(const Footprint& footprint, size_t index) const {
  const TexelWords& words = footprint.texels[index];
  if (fixed_point_) return {b_.iand(b_.ishl(words[0], 8), ~kEvenBytes), b_.iand(words[0], ~kEvenBytes)};
  Values color;
  for (uint32_t i = 0; i < 4 && format_.channels[i].bits != 0; ++i) {
    Value* channel = unpack_channel(b_, format_, words, i);
    if (Value* inside = footprint.inside[index]) {
      channel = b_.select(inside, channel, border(b_, format_, sampler_descriptor_, i));
    }
    color.push_back(channel);
  }
  if (reference_ != nullptr) color[0] = b_.select(compare(color[0]), 1.0, 0.0);
  return color;
}

/// The first mix starts from whole bytes, so it is exact in 16 bits.
Values TexelFilter::mix_bytes(Value* first, Value* second, Value* weight) const {
  Value* second_weight = b_.imul(weight, kBothHalves);
  Value* first_weight = b_.isub(kWeightOne * kBothHalves, second_weight);
  Values color;
  for (const uint32_t shift : {0, 8}) {
    const auto weighted = [&](Value* word, Value* factor) {
      return b_.imul_2x16(b_.iand(shift == 0 ? word : b_.ushr(word, shift), kEvenBytes), factor);
    };
    Value* part = weighted(first, first_weight);
    color.push_back(b_.iadd(part, weighted(second, second_weight)));
  }
  return color;
}

Values TexelFilter::mix(const Values& first, const Values& second, Value* weight) const {
  Values mixed(first.size());
  if (fixed_point_) {
    // Both products are cut short alike, so that equal colours mix to just that colour.
    Value* fraction = b_.imul(weight, kBothHalves << (16 - abi::kSubTexelPrecisionBits));
    for (size_t i = 0; i < mixed.size(); ++i) {
      Value* kept = b_.isub(first[i], b_.umul_high_2x16(first[i], fraction));
      mixed[i] = b_.iadd(kept, b_.umul_high_2x16(second[i], fraction));
    }
    return mixed;
  }

  Value* fraction = b_.fmul(b_.i2f(weight, kF32), 1.0 / kWeightOne);
  Value* unweighted = b_.ieq(weight, 0);
  const bool may_be_infinite =
      reference_ == nullptr && (format_.numeric == abi::Numeric::sfloat || format_.numeric == abi::Numeric::ufloat);
  for (size_t i = 0; i < mixed.size(); ++i) {
    if (sampler_.reduction == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE) {
      mixed[i] = b_.ffma(b_.fsub(second[i], first[i]), fraction, first[i]);
      if (!may_be_infinite) continue;
    } else {
      const ir::Op op = sampler_.reduction == VK_SAMPLER_REDUCTION_MODE_MIN ? ir::Op::fmin : ir::Op::fmax;
      mixed[i] = b_.alu(op, {first[i], second[i]});
    }
    mixed[i] = b_.select(unweighted, first[i], mixed[i]);
  }
  return mixed;
}

Values TexelFilter::filter(const Footprint& footprint) const {
  if (footprint.texels.size() == 1) return texel(footprint, 0);
  std::vector<Values> colors;
  for (size_t i = 0; i < footprint.texels.size(); i += 2) {
    if (fixed_point_) {
      colors.push_back(mix_bytes(footprint.texels[i][0], footprint.texels[i + 1][0], footprint.weights[0]));
    } else {
      const Values left = texel(footprint, i);
      colors.push_back(mix(left, texel(footprint, i + 1), footprint.weights[0]));
    }
  }
  for (size_t axis = 1; colors.size() > 1; ++axis) {
    for (size_t i = 0; i < colors.size(); i += 2)
      colors[i / 2] = mix(colors[i], colors[i + 1], footprint.weights[axis]);
    colors.resize(colors.size() / 2);
  }
  return colors[0];
}

Values TexelFilter::finish(const Values& color) const {
  Values channels(4);
  for (uint32_t i = 0; i < 4; ++i) {
    const uint32_t byte = format_.channels[i].offset_bits / 8;
    if (format_.channels[i].bits == 0) {
      channels[i] = unpack_channel(b_, format_, {}, i);
    } else if (fixed_point_) {
      Value* field = unsigned_field(b_, color[byte % 2], byte / 2 * 16, 16);
      channels[i] = normalize(b_, b_.i2f(field, kF32), 255 * kWeightOne);
    } else {
      channels[i] = color[i];
    }
  }
  return channels;
}

}  // namespace tachylite::library

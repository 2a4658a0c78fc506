// Chroma is reconstructed implicitly: each part is filtered at its own resolution, and the results are converted.
#include <algorithm>
#include <cmath>

#include "compiler/ir/image_access.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"
#include "hw/abi/resources.h"

namespace tachylite::passes {
namespace {

using abi::YcbcrConversion;
using abi::YcbcrModel;
using ir::Attribute;
using ir::Op;
using ir::Value;
using ir::Values;

constexpr size_t kRed = 0, kGreen = 1, kBlue = 2;

/// Null for a handle that has none.
const YcbcrConversion* conversion_of(const Value& handle, const abi::ResourceLayout& layout) {
  const ir::Instruction* descriptor = handle.defined_by(Op::descriptor);
  if (descriptor == nullptr) return nullptr;
  // Vulkan wants a constant index. With any other, the first element's conversion serves.
  const uint64_t offset_bytes =
      descriptor->attributes.get(Attribute::offset) + descriptor->operand(0)->constant().value_or(0);
  const std::vector<abi::YcbcrBinding>& all = layout.conversions.at(descriptor->attributes.get(Attribute::set));
  const auto found = std::ranges::lower_bound(all, offset_bytes, {}, &abi::YcbcrBinding::offset_bytes);
  return found != all.end() && found->offset_bytes == offset_bytes ? &found->conversion : nullptr;
}

Value* next_part(ir::Builder& b, const Value& handle) {
  const ir::Instruction& descriptor = *handle.defined_by(Op::descriptor);
  ir::Attributes attributes = descriptor.attributes;
  attributes.set(Attribute::offset, attributes.get(Attribute::offset) + sizeof(abi::CombinedDescriptor));
  return b.value(Op::descriptor, ir::kU64, {descriptor.operand(0)}, attributes);
}

/// A plane's texel centres are midway between those of green, so cosited chroma is half a green texel further on.
Value* chroma_coordinate(ir::Builder& b, const ir::ImageAccess& access, const YcbcrConversion& conversion) {
  if (!conversion.cosited[0] && !conversion.cosited[1]) return access.coordinate;
  Value* size = build_image_op(b, Op::image_size, ir::kU32.vector(2), {.image = access.image},
                               {{Attribute::dimension, ir::Dimension::d2}});
  Values coordinate = b.components(access.coordinate);
  for (unsigned axis = 0; axis < 2; ++axis) {
    if (!conversion.cosited[axis]) continue;
    coordinate[axis] = b.fadd(coordinate[axis], b.fdiv(0.5, b.u2f(b.extract(size, axis), ir::kF32)));
  }
  return b.vec(coordinate);
}

Values sample_parts(ir::Builder& b, const ir::Instruction& sample, const YcbcrConversion& conversion) {
  ir::ImageAccess access = ir::image_access(sample);
  const auto read = [&] { return build_image_op(b, Op::image_sample, ir::kF32.vector(4), access, sample.attributes); };
  Values color = b.components(read());
  if (conversion.part_count > 1) access.coordinate = chroma_coordinate(b, access, conversion);
  for (uint32_t part = 1; part < conversion.part_count; ++part) {
    access.image = next_part(b, *access.image);
    access.sampler = next_part(b, *access.sampler);
    Value* chroma = read();
    if (part == 1) color[kBlue] = b.extract(chroma, kBlue);
    if (part + 1 == conversion.part_count) color[kRed] = b.extract(chroma, kRed);
  }
  return color;
}

Values swizzle(ir::Builder& b, const Values& color, const YcbcrConversion& conversion) {
  Values swizzled;
  for (const abi::Swizzle source : conversion.swizzle) {
    swizzled.push_back(source <= abi::Swizzle::alpha ? color[static_cast<size_t>(source)]
                                                     : b.f32(source == abi::Swizzle::one ? 1 : 0));
  }
  return swizzled;
}

void expand_range(ir::Builder& b, Values& color, const YcbcrConversion& conversion) {
  for (const size_t channel : {kRed, kGreen, kBlue}) {
    // Codes are counted in steps of an 8-bit one.
    const double step = std::ldexp(1.0, conversion.bits[channel] - 8);
    const double largest = 256 * step - 1;
    const bool is_luma = channel == kGreen;
    if (conversion.narrow_range) {
      const double span = is_luma ? 219 : 224;
      color[channel] = b.ffma(color[channel], largest / (span * step), -(is_luma ? 16 : 128) / span);
    } else if (!is_luma) {
      color[channel] = b.fsub(color[channel], 128 * step / largest);
    }
  }
}

/// `red` and `blue` are those primaries' shares of luma.
void to_rgb(ir::Builder& b, Values& color, double red, double blue) {
  Value* cr = color[kRed];
  Value* luma = color[kGreen];
  Value* cb = color[kBlue];
  const double green = 1 - red - blue;
  color[kRed] = b.ffma(cr, 2 * (1 - red), luma);
  color[kGreen] = b.ffma(cr, -2 * red * (1 - red) / green, b.ffma(cb, -2 * blue * (1 - blue) / green, luma));
  color[kBlue] = b.ffma(cb, 2 * (1 - blue), luma);
}

Value* lower(ir::Builder& b, const ir::Instruction& sample, const YcbcrConversion& conversion) {
  Values color = swizzle(b, sample_parts(b, sample, conversion), conversion);
  if (conversion.model != YcbcrModel::rgb) expand_range(b, color, conversion);
  if (conversion.model == YcbcrModel::bt709) to_rgb(b, color, 0.2126, 0.0722);
  if (conversion.model == YcbcrModel::bt601) to_rgb(b, color, 0.299, 0.114);
  if (conversion.model == YcbcrModel::bt2020) to_rgb(b, color, 0.2627, 0.0593);
  color.resize(sample.type().components);
  return b.f2f(b.vec(color), sample.type());
}

}  // namespace

bool lower_ycbcr_textures(ir::Shader& shader, const abi::ResourceLayout* layout) {
  if (layout == nullptr || std::ranges::all_of(layout->conversions, [](const auto& set) { return set.empty(); })) {
    return false;
  }
  return ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& sample) -> Value* {
    if (sample.op() != Op::image_sample || !sample.type().is_float()) return nullptr;
    if (sample.attributes.get<ir::Dimension>(Attribute::dimension) != ir::Dimension::d2) return nullptr;
    const ir::ImageAccess access = ir::image_access(sample);
    if (access.compare != nullptr || access.sampler->defined_by(Op::descriptor) == nullptr) return nullptr;
    const YcbcrConversion* conversion = conversion_of(*access.image, *layout);
    return conversion != nullptr ? lower(b, sample, *conversion) : nullptr;
  });
}

}  // namespace tachylite::passes

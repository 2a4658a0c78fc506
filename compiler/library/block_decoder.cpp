#include "compiler/library/block_decoder.h"

#include "base/error.h"

namespace tachylite::library {
namespace {

using abi::Encoding;
using ir::Builder;
using ir::kF32;
using ir::Value;

constexpr uint32_t kOpaque = 0xff000000;

/// BC1's colours, as RGBA8. In BC2 and BC3 there are always four.
Value* decode_color(Builder& b, Value* endpoints, Value* indices, Value* position, bool always_four) {
  Value* index = b.iand(b.ushr(indices, b.ishl(position, 1)), 3);
  Value* first = unsigned_field(b, endpoints, 0, 16);
  Value* has_four = always_four ? b.boolean(true) : b.ilt(b.ushr(endpoints, 16), first);
  // Each byte is one index's weight, in sixths. The last of three colours has none, and so is black.
  const auto weight = [&](uint32_t of_four, uint32_t of_three) {
    Value* table = b.select(has_four, of_four, of_three);
    return b.iand(b.ushr(table, b.ishl(index, 3)), 0xff);
  };
  Value* first_weight = weight(0x02040006, 0x00030006);
  Value* weights = b.ior(first_weight, b.ishl(weight(0x04020600, 0x00030600), 16));
  Value* texel = b.select(b.ieq(weights, 0), 0, kOpaque);
  constexpr std::array<abi::Channel, 3> kFields = {{{11, 5}, {5, 6}, {0, 5}}};
  for (uint32_t i = 0; i < 3; ++i) {
    const uint32_t largest = (1U << kFields[i].bits) - 1;
    Value* pair = b.iand(b.ushr(endpoints, kFields[i].offset_bits), largest * 0x10001);
    Value* byte = b.f2i_round(b.fmul(b.i2f(b.idot_2x16(pair, weights), kF32), 255.0 / (6 * largest)));
    texel = b.ior(texel, b.ishl(byte, 8 * i));
  }
  return texel;
}

/// BC4's one channel, rounded so that 1 is `largest`.
Value* decode_channel(Builder& b, const TexelWords& block, Value* position, bool is_signed, uint32_t largest) {
  const double one = is_signed ? 127 : 255;
  const double lowest = is_signed ? -one : 0;
  std::array<Value*, 2> ends{};
  for (uint32_t i = 0; i < 2; ++i) {
    ends[i] = b.i2f(is_signed ? signed_field(b, block[0], 8 * i, 8) : unsigned_field(b, block[0], 8 * i, 8), kF32);
  }
  Value* has_eight = b.flt(ends[1], ends[0]);
  if (is_signed) {
    for (Value*& end : ends) end = b.fmax(end, lowest);
  }
  Value* index = b.iand(block_bits(b, block, b.iadd(b.imul(position, 3), 16)), 7);
  // Each digit is one index's count of steps from the first endpoint.
  Value* table = b.select(has_eight, 0x65432170, 0x00432150);
  Value* steps = b.i2f(b.iand(b.ushr(table, b.ishl(index, 2)), 7), kF32);
  Value* fraction = b.fmul(steps, b.select(has_eight, 1.0 / 7, 1.0 / 5));
  Value* between = b.ffma(b.fsub(ends[1], ends[0]), fraction, ends[0]);
  Value* extreme = b.select(b.ieq(index, 6), lowest, one);
  Value* value = b.select(b.ior(has_eight, b.ilt(index, 6)), between, extreme);
  return b.f2i_round(b.fmul(value, largest / one));
}

Value* with_alpha(Builder& b, const TexelWords& block, Value* position, Value* alpha) {
  Value* color = b.iand(decode_color(b, block[2], block[3], position, true), ~kOpaque);
  return b.ior(color, b.ishl(alpha, 24));
}

}  // namespace

Value* block_bits(Builder& b, const TexelWords& block, Value* offset) {
  Value* low = block[0];
  Value* high = block[1];
  for (size_t i = 1; i < block.size(); ++i) {
    Value* reaches = b.ilt(32 * i - 1, offset);
    low = b.select(reaches, block[i], low);
    if (i + 1 < block.size()) high = b.select(reaches, block[i + 1], high);
  }
  // Shifts count modulo 32. The upper word moves in two steps, since it must be able to move all the way out.
  Value* doubled = b.ishl(high, 1);
  Value* upper = b.ishl(doubled, b.inot(offset));
  return b.ior(b.ushr(low, offset), upper);
}

TexelWords decode_block(Builder& b, const abi::Format& format, const TexelWords& block, Value* position) {
  const bool is_signed = format.numeric == abi::Numeric::snorm || format.numeric == abi::Numeric::sfloat;
  const TexelWords first_half = {block[0], block[1]};
  const uint32_t largest_16 = is_signed ? 0x7fff : 0xffff;
  switch (format.encoding) {
    case Encoding::bc1: return {decode_color(b, block[0], block[1], position, false)};
    case Encoding::bc2: {
      Value* alpha = b.iand(block_bits(b, first_half, b.ishl(position, 2)), 15);
      return {with_alpha(b, block, position, b.imul(alpha, 17))};
    }
    case Encoding::bc3: return {with_alpha(b, block, position, decode_channel(b, first_half, position, false, 255))};
    case Encoding::bc4: return {decode_channel(b, block, position, is_signed, largest_16)};
    case Encoding::bc5: {
      Value* red = b.iand(decode_channel(b, first_half, position, is_signed, largest_16), 0xffff);
      return {b.ior(red, b.ishl(decode_channel(b, {block[2], block[3]}, position, is_signed, largest_16), 16))};
    }
    case Encoding::bc6h: return decode_bc6h(b, block, position, is_signed);
    case Encoding::bc7: return {decode_bc7(b, block, position)};
    default: fail("VK_FORMAT_{} is not compressed", format.name);
  }
}

}  // namespace tachylite::library

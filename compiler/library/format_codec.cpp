#include "compiler/library/format_codec.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "base/error.h"

namespace tachylite::library {
namespace {

using abi::Numeric;
using ir::Builder;
using ir::kF32;
using ir::kU32;
using ir::Value;

/// The coefficients are those of `x * scale`, from the constant up.
template <size_t N>
Value* horner(Builder& b, Value* x, double scale, std::array<double, N> coefficients) {
  double power = 1;
  for (double& coefficient : coefficients) {
    coefficient *= power;
    power *= scale;
  }
  Value* sum = b.constant(kF32, coefficients.back());
  for (size_t i = N - 1; i-- > 0;) sum = b.ffma(sum, x, coefficients[i]);
  return sum;
}

/// From a code between 0 and 255, held as a float. The minimax polynomial is within 0.013 of a code, and gives 1 for
/// 255.
Value* decode_srgb(Builder& b, Value* code) {
  Value* curve = horner<6>(b, code, 1.0 / 255,
                           {0.000928491395, 0.0324262384, 0.522084124, 0.658154214, -0.294958082, 0.0813650156});
  Value* line = b.fmul(code, 1 / (255 * 12.92));
  return b.select(b.flt(code, 10.5), line, curve);
}

/// Between 0 and 1. The minimax polynomial, in the square root, is within 0.04 of an 8-bit code.
Value* encode_srgb(Builder& b, Value* linear) {
  Value* curve = horner<7>(b, b.fsqrt(linear), 1,
                           {-0.0422319494, 1.57527076, -1.89947575, 3.89844049, -5.00316985, 3.41869063, -0.947673306});
  Value* line = b.fmul(linear, 12.92);
  return b.select(b.fle(linear, 0.0031308), line, curve);
}

Value* half_to_float(Builder& b, Value* word) { return b.f2f(b.bitcast(b.u2u(word, ir::kU16), ir::kF16), kF32); }

Value* unpack_shared_exponent(Builder& b, Value* word, Value* mantissa) {
  // The exponent's bias is 15, and the mantissa's 9 bits are all fraction.
  Value* scale = b.bitcast(b.ishl(b.iadd(b.ushr(word, 27), 127 - 15 - 9), 23), kF32);
  return b.fmul(b.i2f(mantissa, kF32), scale);
}

/// `unit` is between 0 and 1. The result is shifted up by `shift`.
Value* pack_unorm(Builder& b, Value* unit, uint32_t bits, uint32_t shift) {
  const auto largest = static_cast<double>(low_bits(bits));
  if (bits > 16) return b.f2i_round(b.fmul(unit, largest));
  // Adding 2^23 rounds once, and leaves the integer in the low bits. A shift by 8 or more drops the exponent.
  Value* sum = b.bitcast(b.ffma(unit, largest, 0x1p23), kU32);
  if (shift < 8) sum = b.iand(sum, low_bits(bits));
  return shift == 0 ? sum : b.ishl(sum, shift);
}

/// A float with five bits of exponent and no sign. Too large a finite value gives the largest finite one.
Value* pack_unsigned_float(Builder& b, Value* value, uint32_t mantissa_bits) {
  constexpr uint32_t kLeastExponent = (127 - 14) << 23;
  const uint32_t dropped_bits = 23 - mantissa_bits;
  const uint32_t infinity = 31U << mantissa_bits;
  Value* finite = b.fclamp(value, 0.0, 65536.0 - (32768 >> mantissa_bits));
  // In a sum with a power of two this much larger, the bits that are kept are the lowest, rounded.
  Value* exponent = b.umax(b.iand(b.bitcast(finite, kU32), 0x7f800000), kLeastExponent);
  Value* addend = b.iadd(exponent, dropped_bits << 23);
  Value* significand = b.isub(b.bitcast(b.fadd(finite, b.bitcast(addend, kF32)), kU32), addend);
  Value* packed = b.iadd(b.ushr(b.isub(exponent, kLeastExponent), dropped_bits), significand);
  packed = b.select(b.ieq(b.bitcast(value, kU32), 0x7f800000), infinity, packed);
  return b.select(b.fne(value, value), infinity | 1U << (mantissa_bits - 1), packed);
}

/// The field, in its place in its word. `value` is of the format's kind.
Value* pack_channel(Builder& b, Numeric numeric, abi::Channel channel, Value* value) {
  const uint32_t bits = channel.bits;
  const uint32_t shift = channel.offset_bits % 32;
  if (bits == 32) return b.bitcast(value, kU32);
  const auto mask = static_cast<int32_t>(low_bits(bits));
  const int32_t signed_max = mask / 2;
  Value* field = nullptr;
  switch (numeric) {
    case Numeric::unorm: return pack_unorm(b, b.fclamp(value, 0.0, 1.0), bits, shift);
    case Numeric::srgb: return pack_unorm(b, encode_srgb(b, b.fclamp(value, 0.0, 1.0)), bits, shift);
    case Numeric::snorm: field = b.iand(b.f2i_round(b.fmul(b.fclamp(value, -1.0, 1.0), signed_max)), mask); break;
    case Numeric::uscaled: field = b.f2i_round(b.fclamp(value, 0, mask)); break;
    case Numeric::sscaled: field = b.iand(b.f2i_round(b.fclamp(value, -1.0 - signed_max, signed_max)), mask); break;
    case Numeric::uint: field = b.umin(value, mask); break;
    case Numeric::sint: field = b.iand(b.iclamp(value, -1 - signed_max, signed_max), mask); break;
    case Numeric::sfloat: field = b.u2u(b.bitcast(b.f2f(value, ir::kF16), ir::kU16), kU32); break;
    case Numeric::ufloat: field = pack_unsigned_float(b, value, bits - 5); break;
  }
  return shift == 0 ? field : b.ishl(field, shift);
}

}  // namespace

ir::Type texel_type(const abi::Format& format) { return (format.is_integer() ? kU32 : kF32).vector(4); }

ir::Type stored_type(const abi::Format& format) {
  const unsigned scalar_bytes = std::min(1U << std::countr_zero(format.block_bytes), 4U);
  return ir::uint_type(scalar_bytes * 8).vector(format.block_bytes / scalar_bytes);
}

TexelWords words_of_stored(Builder& b, Value* stored) {
  TexelWords words;
  unsigned offset_bits = 0;
  for (Value* part : b.components(stored)) {
    Value* wide = b.u2u(part, kU32);
    if (offset_bits % 32 == 0) {
      words.push_back(wide);
    } else {
      words.back() = b.ior(words.back(), b.ishl(wide, offset_bits % 32));
    }
    offset_bits += stored->type().bits;
  }
  return words;
}

Value* stored_of_words(Builder& b, const abi::Format& format, const TexelWords& words) {
  const ir::Type type = stored_type(format);
  ir::Values parts;
  for (unsigned offset_bits = 0; parts.size() < type.components; offset_bits += type.bits) {
    Value* word = words[offset_bits / 32];
    parts.push_back(b.u2u(offset_bits % 32 == 0 ? word : b.ushr(word, offset_bits % 32), type));
  }
  return b.vec(parts);
}

Value* unsigned_field(Builder& b, Value* word, uint32_t offset, uint32_t count) {
  Value* shifted = offset == 0 ? word : b.ushr(word, offset);
  return offset + count == 32 ? shifted : b.iand(shifted, low_bits(count));
}

Value* signed_field(Builder& b, Value* word, uint32_t offset, uint32_t count) {
  return b.ishr(offset + count == 32 ? word : b.ishl(word, 32 - offset - count), 32 - count);
}

Value* normalize(Builder& b, Value* integer, uint32_t largest) {
  // The reciprocal in two parts is precise enough to round as the division would.
  const auto high = static_cast<float>(1.0 / largest);
  return b.ffma(integer, high, b.fmul(integer, 1.0 / largest - high));
}

Value* unpack_channel(Builder& b, const abi::Format& format, const TexelWords& words, uint32_t channel) {
  const ir::Type type = texel_type(format).scalar();
  const uint32_t bits = format.channels[channel].bits;
  if (bits == 0) return b.constant(type, channel == 3 ? 1 : 0);
  Value* word = words[format.channels[channel].offset_bits / 32];
  if (bits == 32) return b.bitcast(word, type);

  const uint32_t shift = format.channels[channel].offset_bits % 32;
  const Numeric numeric = format.numeric_of(channel);
  const bool is_signed = numeric == Numeric::snorm || numeric == Numeric::sscaled || numeric == Numeric::sint;
  Value* field = is_signed ? signed_field(b, word, shift, bits) : unsigned_field(b, word, shift, bits);
  if (format.encoding == abi::Encoding::shared_exponent) return unpack_shared_exponent(b, word, field);
  switch (numeric) {
    case Numeric::unorm: return normalize(b, b.i2f(field, kF32), low_bits(bits));
    case Numeric::snorm: return b.fmax(normalize(b, b.i2f(field, kF32), low_bits(bits - 1)), -1.0);
    case Numeric::srgb: return decode_srgb(b, b.i2f(field, kF32));
    case Numeric::uscaled:
    case Numeric::sscaled: return b.i2f(field, kF32);
    case Numeric::sfloat: return half_to_float(b, field);
    case Numeric::ufloat: return half_to_float(b, bits < 16 ? b.ishl(field, 15 - bits) : field);
    default: return field;
  }
}

Value* unpack_texel(Builder& b, const abi::Format& format, const TexelWords& words) {
  ir::Values channels(4);
  for (uint32_t i = 0; i < 4; ++i) channels[i] = unpack_channel(b, format, words, i);
  return b.vec(channels);
}

TexelWords pack_texel(Builder& b, const abi::Format& format, Value* color) {
  if (format.encoding != abi::Encoding::channels) fail("shaders cannot write VK_FORMAT_{}", format.name);
  const ir::Type type = texel_type(format).scalar();
  TexelWords words(divide_rounding_up<size_t>(format.block_bytes, 4));
  for (uint32_t i = 0; i < 4; ++i) {
    const abi::Channel channel = format.channels[i];
    if (channel.bits == 0) continue;
    Value* value = i < color->type().components ? b.bitcast(b.extract(color, i), type) : b.zero(type);
    Value* field = pack_channel(b, format.numeric_of(i), channel, value);
    Value*& word = words[channel.offset_bits / 32];
    word = word == nullptr ? field : b.ior(word, field);
  }
  return words;
}

Value* load_texel(Builder& b, const abi::Format& format, Value* base, ir::Operand offset, ir::Attributes attributes) {
  return unpack_texel(b, format,
                      words_of_stored(b, b.load_memory(stored_type(format), base, offset, std::move(attributes))));
}

void store_texel(Builder& b, const abi::Format& format, Value* base, ir::Operand offset, Value* color,
                 ir::Attributes attributes) {
  b.store_memory(base, offset, stored_of_words(b, format, pack_texel(b, format, color)), std::move(attributes));
}

}  // namespace tachylite::library

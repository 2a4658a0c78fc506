#include "hw/amd/meanings.h"

#include "hw/amd/decoded.h"

namespace tachylite::amd {
namespace meanings {
namespace {

/// The 1,201 bits of 2 / π that the hardware has.
constexpr std::array<uint64_t, 19> kTwoOverPi = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};

template <Opcode kOpcode>
constexpr Meaning general() {
  constexpr OpcodeInfo kRow = Of<kOpcode>::kRow;
  if constexpr (kRow.kind == Kind::atomic || (kRow.is_vector_alu() && kRow.kind != Kind::special)) {
    return [](uint64_t a, uint64_t b, uint64_t c, bool& flag, unsigned lane) {
      return evaluate<kOpcode>(a, b, c, flag, lane);
    };
  } else {
    return nullptr;
  }
}

constexpr Meaning kMeanings[] = {
#define TL_ROW(name, ...) general<Opcode::name>(),
#include "hw/amd/instructions.inc"
};

}  // namespace

uint64_t quad_mask(uint64_t lanes) {
  uint64_t quads = 0;
  for (unsigned n = 0; n < 16; ++n) quads |= uint64_t{(lanes >> 4 * n & 15) != 0} << n;
  return quads;
}

uint64_t double_bits(uint32_t value) {
  uint64_t doubled = 0;
  for (unsigned n = 0; n < 32; ++n) doubled |= uint64_t{value >> n & 1} * 3 << 2 * n;
  return doubled;
}

uint32_t half_towards_zero(float x) {
  return half_bits(std::isfinite(x) ? std::clamp<double>(x, -sim::kLargestHalf, sim::kLargestHalf) : x);
}

float dot_of_halves(uint32_t a, uint32_t b, float c) {
  return static_cast<float>(half_value(a) * half_value(b) + half_value(a >> 16) * half_value(b >> 16) + c);
}

double divide_fmas(double a, double b, double c, bool flag) {
  const double sum = std::fma(a, b, c);
  if (!flag) return sum;
  if (std::abs(c) >= 2) return sum * kStep<double>;
  // A sum that was rounded onto the middle of two denormals must go the way that it came from.
  const double moved = sum / kStep<double>, error = std::fma(a, b, c - sum);
  const double half_place = Limits<double>::denorm_min() * kStep<double> / 2;
  if (std::abs(sum - moved * kStep<double>) != half_place || error == 0) return moved;
  return (sum + std::copysign(half_place, error)) / kStep<double>;
}

double part_of_two_over_pi(double x, uint32_t part) {
  const int32_t power = biased_exponent(x);
  const int32_t first = static_cast<int32_t>(part & 31) * 53 + std::max(power - 1077, 0);
  uint64_t bits = 0;
  for (size_t bit = first; bit < first + size_t{53}; ++bit) {
    bits = bits << 1 | (bit / 64 < kTwoOverPi.size() ? kTwoOverPi[bit / 64] >> (~bit & 63) & 1 : 0);
  }
  return std::ldexp(static_cast<double>(bits), -53 - first + (power >= 1968 ? 128 : 0));
}

CubeFace cube_face(float x, float y, float z) {
  if (std::abs(z) >= std::abs(x) && std::abs(z) >= std::abs(y)) return {z < 0 ? 5.0f : 4.0f, z < 0 ? -x : x, -y, z};
  if (std::abs(y) >= std::abs(x)) return {y < 0 ? 3.0f : 2.0f, x, y < 0 ? -z : z, y};
  return {x < 0 ? 1.0f : 0.0f, x < 0 ? z : -z, -y, x};
}

}  // namespace meanings

Meaning meaning_of(Opcode opcode) { return meanings::kMeanings[static_cast<size_t>(opcode)]; }

}  // namespace tachylite::amd

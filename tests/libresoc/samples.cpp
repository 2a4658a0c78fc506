#include "tests/libresoc/samples.h"

#include <bit>
#include <vector>

#include "hw/libresoc/meanings.h"

namespace tachylite::libresoc {

uint64_t sample_integer(Random& random) {
  switch (random.below(6)) {
    case 0: return random.below(130);
    case 1: return -uint64_t{random.below(4)};
    case 2: {
      const uint64_t power = uint64_t{1} << random.among({7, 8, 15, 16, 24, 31, 32, 53, 63});
      const uint64_t near = power + random.below(3) - 1;
      return random.one_in(2) ? near : -near;
    }
    case 3: {
      const uint64_t bits = random.bits();
      return bits >> random.below(64);
    }
    default: return random.bits();
  }
}

uint64_t sample_single(Random& random) {
  const uint32_t sign = random.below(2) << 31;
  const uint32_t fraction = random.below(1 << 23);
  uint32_t bits = 0;
  switch (random.below(4)) {
    case 0:
      bits = random.among<uint32_t>({0, 0, 1, 0x7fffff, 0x800000, 0x3f000000, 0x3f800000, 0x3fc00000, 0x40200000,
                                     0x4f000000, 0x4f800000, 0x5f000000, 0x7f7fffff, 0x7f800000, 0x7fc00000, 0x7fc12345,
                                     0x7f812345});
      break;
    case 1: bits = random.below(255) << 23 | fraction; break;
    default: bits = (120 + random.below(14)) << 23 | fraction;
  }
  if (bits <= 0x7f800000) return std::bit_cast<uint64_t>(double{std::bit_cast<float>(sign | bits)});
  return uint64_t{sign} << 32 | uint64_t{0x7ff} << 52 | uint64_t{bits & 0x7fffff} << 29;
}

uint64_t sample_double(Random& random) {
  const uint64_t bits = random.bits();
  switch (random.below(5)) {
    case 0: return bits;
    case 1: return (bits & 0x800fffffffffffff) | uint64_t{1020 + random.below(70)} << 52;
    case 2: {
      const uint64_t single = sample_single(random);
      return single + random.among<uint64_t>({1, ~uint64_t{0}, 1 << 28, (1 << 28) + 1, 1 << 21});
    }
    default: return sample_single(random);
  }
}

Instruction sample_instruction(Opcode opcode, Random& random) {
  const Form& form = *info(opcode).form;
  uint32_t operand_bits =
      (form.has_overflow ? 1 << 10 : 0) | (form.last_bit == LastBit::record || form.last_bit == LastBit::link);
  for (unsigned n = 0; n < form.operand_count; ++n) {
    const Field& field = form.operands[n];
    if (field.coding == Coding::dx) {
      operand_bits |= 0x1fffc1;
    } else if (field.coding == Coding::shift6) {
      operand_bits |= 0xf802;
    } else {
      operand_bits |= low_bits(field.bit_count) << (32 - field.first_bit - field.bit_count);
    }
  }
  while (true) {
    const uint32_t word = info(opcode).bits | (random.bits() & operand_bits);
    if (const std::optional<Instruction> instruction = decode({&word, 1})) return *instruction;
  }
}

bool is_standard(Opcode opcode) {
  using enum Opcode;
  return info(opcode).pipe != Pipe::function &&
         std::ranges::count(std::array{minmax, fminmax, fmvis, fishmv, mtfpr, mtfprs, mffpr, mffprs, ctfpr, ctfprs,
                                       cffpr, frsqrt, frsqrts, frecip, frecips, setvl, svstep},
                            opcode) == 0;
}

bool takes_singles(Opcode opcode) {
  return (meaning_of(opcode).kind == Kind::single_float && opcode != Opcode::frsp) ||
         info(opcode).name.starts_with("stfs");
}

}  // namespace tachylite::libresoc

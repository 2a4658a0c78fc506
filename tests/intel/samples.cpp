#include "tests/intel/samples.h"

#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "tests/base/outside_tools.h"

namespace tachylite::intel {

uint64_t Random::bits(Type type) {
  const unsigned width = 8 * size_of(type);
  const uint64_t top = uint64_t{1} << (width - 1);
  if (one_in(3)) return engine_();
  if (!is_float(type)) return among<uint64_t>({0, 1, 2, 7, 31, 32, 63, top, top - 1, ~uint64_t{0}, below(100)});
  const unsigned fraction = type == Type::hf ? 10 : type == Type::df ? 52 : 23;
  const uint64_t one = (top - 1) >> (fraction + 1) << fraction;
  const uint64_t infinity = (top - 1) >> fraction << fraction;
  const uint64_t moderate = one + (uint64_t{below(type == Type::hf ? 56 : 280)} << (fraction - 2));
  return among<uint64_t>({0, 1, one, one - 1, infinity, top - 1, moderate, moderate, moderate}) | (one_in(2) ? top : 0);
}

Operand Random::operand(const Instruction& instruction, Type type, bool is_destination) {
  const unsigned element = one_in(4) ? below(kRegisterBytes / size_of(type)) : 0;
  const unsigned number = below(kSampleRegisters - 2);
  const auto stride = among({1U, 1U, 1U, 1U, 2U, 4U});
  Operand result = is_destination ? destination(number, type, stride, element) : source(number, type, kScalar, element);
  if (instruction.is_macro()) result.macro = below(kNoMacroRegister + 1);
  if (!is_destination) {
    const Region any{among<uint8_t>({0, 2, 4, 8, 16}), among<uint8_t>({2, 4, 8, 16}), among<uint8_t>({0, 1, 2})};
    if (instruction.size > 1) result.region = among({kScalar, strided(stride), strided(stride), strided(stride), any});
    result.negate = one_in(6);
    result.absolute = one_in(10);
  }
  if (instruction.is_macro()) {
    result.region = is_destination ? Region{0, 1, 1} : strided(1);
  } else if (one_in(16)) {
    result.indirect = true;
    result.number = 0;
    result.offset_bytes = one_in(2) ? 0 : 2 * below(16);
    result.displacement_bytes = static_cast<int16_t>(8 * below(12) - 32);
    if (!is_destination && one_in(2)) result.region = {Region::kAddressPerRow, 1, 0};
  }
  return result;
}

Instruction Random::attempt(Opcode opcode) {
  using enum Type;
  Instruction in{.opcode = opcode, .size = among<uint8_t>({1, 2, 4, 8, 8, 8, 16, 16, 16, 32}), .no_mask = one_in(4)};
  in.first_channel = one_in(2) ? 0 : below(kMaxChannels) & ~(std::max<unsigned>(in.size, 4) - 1);
  if (opcode == Opcode::math) in.function = static_cast<MathFunction>(1 + below(15));
  if (opcode == Opcode::sel || one_in(4))
    in.predicate = one_in(8) ? static_cast<Predicate>(below(14)) : Predicate::normal;
  in.invert_predicate = in.predicate != Predicate::none && one_in(2);
  if (opcode == Opcode::cmp || opcode == Opcode::csel || one_in(4)) in.condition = static_cast<Condition>(1 + below(6));
  if (opcode == Opcode::sel && in.condition != Condition::none) {
    in.condition = among({Condition::lt, Condition::ge});
    in.predicate = Predicate::none;
    in.invert_predicate = false;
  }
  if (in.predicate != Predicate::none || in.condition != Condition::none) in.flag = below(4);
  in.saturate = one_in(10);

  const auto any_integer = [&] { return among({d, d, ud, ud, w, uw, uw, b, ub, q, uq}); };
  const auto any_float = [&] { return among({f, f, f, df, hf}); };
  const bool has_floats = one_in(2);
  const Type usual = has_floats ? any_float() : any_integer();
  const auto related = [&] { return !one_in(3) ? usual : has_floats ? any_float() : any_integer(); };
  const Type written = opcode == Opcode::mov && one_in(2) ? (has_floats ? any_integer() : any_float()) : related();
  in.dst = in.condition != Condition::none && one_in(3) ? null(written) : operand(in, written, true);
  if (in.dst.file == File::null) in.dst.region.horizontal = 1;
  for (unsigned n = 0; n < in.source_count(); ++n) in.src[n] = operand(in, related(), false);
  if (one_in(4)) {
    Operand& last = in.src[in.source_count() - 1];
    const Type type = one_in(10) ? (has_floats ? vf : among({v, uv})) : last.type;
    last = immediate(type, is_packed_vector(type) ? engine_() : bits(type));
  }
  return in;
}

Instruction Random::instruction(Opcode opcode) {
  for (;;) {
    const Instruction in = attempt(opcode);
    if (broken_rule(in)) continue;
    try {
      encode(std::span(&in, 1));
      return in;
    } catch (const Error&) {
      continue;
    }
  }
}

std::vector<uint8_t> iga_assemble(const std::string& text) {
  const OutsideTools tools;
  tools.save("in.asm", std::as_bytes(std::span(text)));
  tools.shell("iga64 -a -Wall -p=9 in.asm -o out.krn");
  const std::string bytes = tools.contents("out.krn");
  return {bytes.begin(), bytes.end()};
}

std::string iga_disassemble(std::span<const uint8_t> bytes) {
  const OutsideTools tools;
  tools.save("in.krn", std::as_bytes(bytes));
  return tools.shell("iga64 -d -p=9 -Xprint-hex-floats in.krn");
}

}  // namespace tachylite::intel

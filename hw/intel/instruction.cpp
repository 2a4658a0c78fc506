#include "hw/intel/instruction.h"

namespace tachylite::intel {

std::span<const OpcodeInfo> opcodes() {
  static constexpr OpcodeInfo kOpcodes[] = {
#define TL_EU(name, text, format, types, pipe, allows) {Opcode::name, text, Format::format, Pipe::pipe, allows},
#include "hw/intel/instructions.inc"
#undef TL_EU
  };
  return kOpcodes;
}

std::string_view name_of(Type type) {
  static constexpr std::array<std::string_view, kTypeCount> kNames{"ud", "d",  "uw", "w",  "ub", "b", "uq",
                                                                   "q",  "hf", "f",  "df", "uv", "v", "vf"};
  return kNames[static_cast<size_t>(type)];
}

unsigned Instruction::source_count() const {
  switch (format()) {
    case Format::wait:
    case Format::unary:
    case Format::send:
    case Format::ret: return 1;
    case Format::binary:
    case Format::split: return 2;
    case Format::ternary: return 3;
    case Format::math: return function >= MathFunction::fdiv && function != MathFunction::rsqtm ? 2 : 1;
    case Format::jump:
    case Format::call: return src[0].file == File::general ? 1 : 0;
    default: return 0;
  }
}

bool Instruction::has_jip() const {
  const Format kind = format();
  if (kind == Format::jump || kind == Format::call) return src[0].file != File::general;
  return kind == Format::branch1 || kind == Format::branch2;
}

Type execution_type(const Instruction& instruction) {
  Type widest = Type::w;
  for (unsigned n = 0; n < instruction.source_count(); ++n) {
    const Type type = instruction.src[n].type == Type::vf ? Type::f : instruction.src[n].type;
    if (is_float(type) != is_float(widest) ? is_float(type) : size_of(type) > size_of(widest)) widest = type;
  }
  return widest;
}

}  // namespace tachylite::intel

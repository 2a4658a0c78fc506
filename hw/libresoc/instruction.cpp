// The opcode table, and the way between an Instruction and its words.
#include "hw/libresoc/instruction.h"

#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "hw/libresoc/prefix.h"

namespace tachylite::libresoc {
namespace {

constexpr uint32_t kOverflowBit = 1 << 10;

// The fixed bits of the ISA's instruction formats.
constexpr uint32_t d(uint32_t primary) { return primary << 26; }
constexpr uint32_t x(uint32_t primary, uint32_t extended) { return d(primary) | extended << 1; }
constexpr uint32_t md(uint32_t extended) { return d(30) | extended << 2; }
constexpr uint32_t va(uint32_t extended) { return d(4) | extended; }
constexpr uint32_t one(uint32_t extended) { return x(31, extended) | 1 << 20; }

constexpr std::string_view without_underscore(std::string_view name) {
  return name.ends_with('_') ? name.substr(0, name.size() - 1) : name;
}

constexpr OpcodeInfo kOpcodes[] = {
#define TL_POWER(name, bits, form, pipe, meaning) \
  {Opcode::name, without_underscore(#name), bits, &forms::form, Pipe::pipe},
#include "hw/libresoc/instructions.inc"
#undef TL_POWER
};

/// Puts the low bits of `value` where the field lies.
uint32_t place(const Field& field, uint64_t value) {
  if (field.coding == Coding::words) value >>= 2;
  if (field.coding == Coding::minus_one) value -= 1;
  value &= low_bits(field.bit_count);
  const unsigned shift = 32 - field.first_bit - field.bit_count;
  switch (field.coding) {
    case Coding::shift6: return (value & 31) << 11 | (value >> 5) << 1;
    case Coding::mask6: return ((value & 31) << 1 | value >> 5) << shift;
    case Coding::spr: return ((value & 31) << 5 | value >> 5) << shift;
    case Coding::dx: return (value & 0xffc1) | (value & 0x3e) << 15;
    default: return value << shift;
  }
}

int64_t take(const Field& field, uint32_t word) {
  const int64_t bits = word >> (32 - field.first_bit - field.bit_count) & low_bits(field.bit_count);
  switch (field.coding) {
    case Coding::is_signed:
    case Coding::either_sign: return sign_extend(bits, field.bit_count);
    case Coding::words: return sign_extend(bits, field.bit_count) * 4;
    case Coding::minus_one: return bits + 1;
    case Coding::shift6: return (word >> 11 & 31) | (word & 2) << 4;
    case Coding::mask6: return bits >> 1 | (bits & 1) << 5;
    case Coding::spr: return bits >> 5 | (bits & 31) << 5;
    case Coding::dx: return (word & 0xffc1) | (word >> 15 & 0x3e);
    default: return bits;
  }
}

bool immediate_fits(const Field& field, int64_t value) {
  const int64_t count = int64_t{1} << field.bit_count;
  switch (field.coding) {
    case Coding::is_signed: return value >= -count / 2 && value < count / 2;
    case Coding::either_sign:
    case Coding::dx: return value >= -count / 2 && value < count;
    case Coding::words: return value % 4 == 0 && value >= -count * 2 && value < count * 2;
    case Coding::minus_one: return value >= 1 && value <= kMaxVectorLength;
    default: return value >= 0 && value < count;
  }
}

bool is_cr(const Field& field) { return field.file == File::cr_field || field.file == File::cr_bit; }

/// A register's number, as the suffix's field and an EXTRA3 slot. An EXTRA2 slot is a shorter spelling of some.
struct Split {
  uint32_t field = 0;
  uint32_t slot = 0;
};

Operand join(const Field& field, Split split) {
  const bool is_bit = field.file == File::cr_bit;
  const uint32_t base = is_bit ? split.field >> 2 : split.field;
  const uint32_t extra = split.slot & 3;
  const bool is_vector = split.slot >= 4;
  const uint32_t number =
      is_vector ? (4 * base + extra) * (is_cr(field) ? 4 : 1) : extra * (is_cr(field) ? 8 : 32) + base;
  return {is_bit ? 4 * number + (split.field & 3) : number, is_vector};
}

uint32_t widen_slot(uint32_t slot) { return slot >= 2 ? slot << 1 : slot; }
uint32_t narrow_slot(uint32_t slot) { return slot >= 4 ? slot >> 1 : slot & 1; }

Split split(const Field& field, Operand operand) {
  const bool is_bit = field.file == File::cr_bit;
  const auto value = static_cast<uint32_t>(operand.value);
  const uint32_t number = is_bit ? value >> 2 : value;
  const uint32_t count = is_cr(field) ? 8 : 32;
  const uint32_t start = is_cr(field) ? number / 4 : number;
  const Split parts =
      operand.is_vector ? Split{start / 4 % count, 4 | start % 4} : Split{number % count, number / count % 4};
  return {is_bit ? parts.field << 2 | (value & 3) : parts.field, parts.slot};
}

/// Where a slot lies in the 9 bits of EXTRA.
unsigned slot_shift(const Form& form, int slot) { return form.is_extra2() ? 7 - 2 * slot : 6 - 3 * slot; }

uint32_t place_slot(const Form& form, int index, uint32_t slot) {
  return (form.is_extra2() ? narrow_slot(slot) : slot) << slot_shift(form, index);
}

uint32_t take_slot(const Form& form, int index, uint32_t extra) {
  const uint32_t bits = extra >> slot_shift(form, index);
  return form.is_extra2() ? widen_slot(bits & 3) : bits & 7;
}

/// Why the ISA calls this an invalid form, or null.
const char* objection(const Instruction& instruction) {
  const Form& form = instruction.form();
  const auto& operands = instruction.operands;
  const bool is_memory = form.mode_class == ModeClass::displaced || form.mode_class == ModeClass::indexed;
  const unsigned base = form.mode_class == ModeClass::displaced ? 2 : 1;
  if (is_memory && form.operands[base].is_written()) {
    if (operands[base].value == 0) return "the base of an update cannot be r0";
    const bool loads_gpr = form.operands[0].file == File::gpr && form.operands[0].is_written();
    if (loads_gpr && operands[0].value == operands[base].value) return "a load cannot update its own destination";
  } else if (instruction.prefix && instruction.prefix->post_increment) {
    return "only a load or store with update can post-increment";
  }
  if (instruction.opcode == Opcode::cffpr && operands[2].value > 5) return "CVM is at most 5";
  if (instruction.opcode == Opcode::bcctr && (operands[0].value & 4) == 0) return "it cannot decrement CTR";
  return nullptr;
}

struct Pattern {
  uint32_t mask;
  uint32_t bits;
  Opcode opcode;
};

std::array<std::vector<Pattern>, 64> patterns_by_primary_opcode() {
  std::array<std::vector<Pattern>, 64> patterns;
  for (const OpcodeInfo& entry : kOpcodes) {
    const Form& form = *entry.form;
    uint32_t free_bits = form.has_overflow ? kOverflowBit : 0;
    if (form.last_bit == LastBit::record || form.last_bit == LastBit::link) free_bits |= 1;
    for (unsigned n = 0; n < form.operand_count; ++n) {
      free_bits |= place(form.operands[n], form.operands[n].coding == Coding::minus_one ? 0 : ~uint64_t{0});
    }
    // A reservation's last bit is a hint, which changes nothing.
    if (entry.name.ends_with("arx")) free_bits |= 1;
    patterns[entry.bits >> 26].push_back({~free_bits, entry.bits, entry.opcode});
  }
  return patterns;
}

const Pattern* match(uint32_t word) {
  static const auto kPatterns = patterns_by_primary_opcode();
  for (const Pattern& pattern : kPatterns[word >> 26]) {
    if ((word & pattern.mask) == pattern.bits) return &pattern;
  }
  return nullptr;
}

[[noreturn]] void refuse(const Instruction& instruction, std::string_view reason) {
  fail("cannot encode {}: {}", to_text(instruction), reason);
}

std::string why_not(const Instruction& instruction, unsigned index) {
  const Field& field = instruction.form().operands[index];
  const Operand operand = instruction.operands[index];
  if (!field.is_register()) {
    if (operand.is_vector) return fmt::format("{} is not a register", field.name);
    return fmt::format("{} cannot be {}{}", field.name, operand.value,
                       field.coding == Coding::words && operand.value % 4 != 0 ? ", which is no multiple of 4" : "");
  }
  if (!instruction.prefix) return fmt::format("{} is out of reach without the sv. prefix", field.name);
  const bool extra2 = instruction.form().is_extra2();
  if (is_cr(field)) {
    return fmt::format("{} must be in a CR field below {}, or start a vector at a multiple of {} fields", field.name,
                       extra2 ? 16 : 32, extra2 ? 8 : 4);
  }
  return fmt::format("{} must be {}", field.name,
                     extra2 ? "a scalar below 64 or a vector at an even register" : "a register below 128");
}

}  // namespace

std::span<const OpcodeInfo> opcodes() { return kOpcodes; }

Instruction::Instruction(Opcode opcode, std::initializer_list<Operand> given, const std::optional<Prefix>& prefix)
    : opcode(opcode), prefix(prefix) {
  if (given.size() != form().operand_count) {
    fail("{} takes {} operands, not {}", info(opcode).name, form().operand_count, given.size());
  }
  std::ranges::copy(given, operands.begin());
}

bool fits(Opcode opcode, unsigned index, Operand operand, bool prefixed) {
  const Form& form = *info(opcode).form;
  const Field& field = form.operands[index];
  if (!field.is_register()) return !operand.is_vector && immediate_fits(field, operand.value);
  Split parts = split(field, operand);
  if (!prefixed || form.layout == Layout::unprefixed) parts.slot = 0;
  if (form.is_extra2()) parts.slot = widen_slot(narrow_slot(parts.slot));
  return join(field, parts) == operand;
}

void encode(const Instruction& instruction, std::vector<uint32_t>& words) {
  const Form& form = instruction.form();
  if (instruction.prefix && form.layout == Layout::unprefixed) refuse(instruction, "it takes no prefix");
  const bool has_record = form.last_bit == LastBit::record;
  if (instruction.record && !has_record && form.last_bit != LastBit::always_records) {
    refuse(instruction, "it has no record form");
  }
  if (instruction.link && form.last_bit != LastBit::link) refuse(instruction, "it cannot link");
  if (instruction.overflow && !form.has_overflow) refuse(instruction, "it has no overflow form");

  uint32_t word = info(instruction.opcode).bits | (instruction.overflow ? kOverflowBit : 0);
  if (instruction.link || (instruction.record && has_record)) word |= 1;
  uint32_t extra = 0;
  for (unsigned n = 0; n < form.operand_count; ++n) {
    const Field& field = form.operands[n];
    const Operand operand = instruction.operands[n];
    if (!fits(instruction.opcode, n, operand, instruction.prefix.has_value())) {
      refuse(instruction, why_not(instruction, n));
    }
    word |= place(field, field.is_register() ? split(field, operand).field : operand.value);
    if (field.slot >= 0) extra |= place_slot(form, field.slot, split(field, operand).slot);
  }
  if (form.tied_slot >= 0) {
    const Split read = split(form.operands[0], instruction.tied.value_or(instruction.operands[0]));
    if (read.field != split(form.operands[0], instruction.operands[0]).field) {
      refuse(instruction, "the registers read and written must share a field of the suffix");
    }
    extra |= place_slot(form, form.tied_slot, read.slot);
  }
  if (const char* reason = objection(instruction)) refuse(instruction, reason);
  if (instruction.prefix) {
    const std::optional<uint32_t> prefix = encode_prefix(instruction, extra);
    if (!prefix) refuse(instruction, "its prefix cannot hold these modes together");
    words.push_back(*prefix);
  }
  words.push_back(word);
}

std::optional<Instruction> decode(std::span<const uint32_t> words) {
  if (words.empty()) return std::nullopt;
  const bool prefixed = is_prefix(words[0]);
  if (prefixed && words.size() < 2) return std::nullopt;
  const uint32_t word = words[prefixed ? 1 : 0];
  const Pattern* pattern = match(word);
  if (pattern == nullptr) return std::nullopt;

  Instruction instruction;
  instruction.opcode = pattern->opcode;
  const Form& form = instruction.form();
  if (prefixed && form.layout == Layout::unprefixed) return std::nullopt;
  instruction.record = form.last_bit == LastBit::record && (word & 1) != 0;
  instruction.link = form.last_bit == LastBit::link && (word & 1) != 0;
  instruction.overflow = form.has_overflow && (word & kOverflowBit) != 0;
  const uint32_t extra = prefixed ? extra_of(words[0]) : 0;
  const auto register_in = [&](const Field& field, int slot) {
    return join(field, {static_cast<uint32_t>(take(field, word)), slot >= 0 ? take_slot(form, slot, extra) : 0});
  };
  for (unsigned n = 0; n < form.operand_count; ++n) {
    const Field& field = form.operands[n];
    instruction.operands[n] = field.is_register() ? register_in(field, field.slot) : take(field, word);
    if (field.coding == Coding::minus_one && !immediate_fits(field, instruction.operands[n].value)) return std::nullopt;
  }
  if (form.tied_slot >= 0) {
    const Operand read = register_in(form.operands[0], form.tied_slot);
    if (read != instruction.operands[0]) instruction.tied = read;
  }
  if (prefixed) {
    instruction.prefix = decode_prefix(instruction, words[0]);
    if (!instruction.prefix) return std::nullopt;
  }
  if (objection(instruction) != nullptr) return std::nullopt;
  return instruction;
}

}  // namespace tachylite::libresoc

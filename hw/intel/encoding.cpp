// Instructions as bytes, full or compacted.
#include "hw/intel/encoding.h"

#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "base/error.h"
#include "hw/intel/fields.h"

namespace tachylite::intel {
namespace {

Word expand(const Word& compacted, std::span<const Compaction> form) {
  Word full;
  for (const Compaction& part : form) {
    uint64_t value = compacted.get(part.compacted);
    if (!part.table.empty()) value = part.table[value];
    full.set(part.full, part.sign_extends ? sign_extend(value, part.compacted.width) : value);
  }
  return full;
}

std::span<const Compaction> form_of(const Word& full, const Generation& generation) {
  const auto code = std::ranges::find(generation.opcodes, full.get(generation.opcode), &Code<Opcode>::number);
  if (code != generation.opcodes.end() && info(code->value).format == Format::ternary) {
    return generation.compact_ternary;
  }
  return has_immediate(full, generation) ? generation.compact_immediate : generation.compact_plain;
}

std::optional<Word> compacted_form(const Word& full, const Generation& generation) {
  const std::span<const Compaction> form = form_of(full, generation);
  Word compacted;
  for (const Compaction& part : form) {
    uint64_t value = full.get(part.full);
    if (!part.table.empty()) {
      const uint64_t mask = low_bits(part.full.width);
      const auto row = std::ranges::find_if(part.table, [&](uint64_t entry) { return (entry & mask) == value; });
      if (row == part.table.end()) return std::nullopt;
      value = row - part.table.begin();
    }
    compacted.set(part.compacted, value);
  }
  if (expand(compacted, form) != full) return std::nullopt;
  compacted.set(generation.compacted, 1);
  return compacted;
}

Word full_form(const Instruction& instruction, const Generation& generation) {
  try {
    return to_word(instruction, generation);
  } catch (const Error& error) {
    fail("{}: {}", to_text(instruction), error.what());
  }
}

}  // namespace

void encode(const Instruction& instruction, std::vector<uint8_t>& bytes, const Generation& generation) {
  std::optional<Word> word = full_form(instruction, generation);
  if (instruction.compacted) word = compacted_form(*word, generation);
  if (!word) fail("{} has no compacted form", to_text(instruction));
  const auto* first = reinterpret_cast<const uint8_t*>(word->halves.data());
  bytes.insert(bytes.end(), first, first + instruction.size_bytes());
}

std::vector<uint8_t> encode(std::span<const Instruction> code, const Generation& generation) {
  std::vector<uint8_t> bytes;
  bytes.reserve(code.size() * kInstructionBytes);
  for (const Instruction& instruction : code) encode(instruction, bytes, generation);
  return bytes;
}

std::vector<uint32_t> addresses_of(std::span<const Instruction> code) {
  std::vector<uint32_t> addresses{0};
  addresses.reserve(code.size() + 1);
  for (const Instruction& instruction : code) addresses.push_back(addresses.back() + instruction.size_bytes());
  return addresses;
}

void compact(std::span<Instruction> code, const Generation& generation) {
  const std::vector<uint32_t> before = addresses_of(code);
  for (Instruction& instruction : code) {
    if (!instruction.computes() || instruction.is_macro()) continue;
    instruction.compacted = compacted_form(full_form(instruction, generation), generation).has_value();
  }
  const std::vector<uint32_t> after = addresses_of(code);
  for (size_t n = 0; n < code.size(); ++n) {
    const size_t base = code[n].opcode == Opcode::calla ? 0 : n;
    const auto correct = [&](int32_t& offset) {
      const auto target = std::ranges::lower_bound(before, before[base] + offset);
      if (target == before.end()) fail("{} jumps out of the code", to_text(code[n], before[n]));
      offset = static_cast<int32_t>(after[target - before.begin()] - after[base]);
    };
    if (code[n].has_jip()) correct(code[n].jip);
    if (code[n].format() == Format::branch2) correct(code[n].uip);
  }
}

unsigned size_at(std::span<const uint8_t> bytes, const Generation& generation) {
  Word word;
  std::copy_n(bytes.begin(), std::min<size_t>(bytes.size(), kCompactedBytes), reinterpret_cast<uint8_t*>(&word));
  return word.get(generation.compacted) != 0 ? kCompactedBytes : kInstructionBytes;
}

std::optional<Instruction> decode(std::span<const uint8_t> bytes, const Generation& generation) {
  const unsigned size = size_at(bytes, generation);
  if (bytes.size() < size) return std::nullopt;
  Word word;
  std::memcpy(word.halves.data(), bytes.data(), size);
  if (size == kInstructionBytes) return from_word(word, false, generation);
  // The opcode and the types, which choose the form, are in the same place whether or not there is an immediate.
  return from_word(expand(word, form_of(expand(word, generation.compact_plain), generation)), true, generation);
}

}  // namespace tachylite::intel

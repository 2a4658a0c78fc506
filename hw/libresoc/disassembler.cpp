#include <fmt/core.h>

#include <algorithm>

#include "hw/libresoc/instruction.h"
#include "hw/libresoc/prefix.h"

namespace tachylite::libresoc {
namespace {

std::string operand_text(const Field& field, Operand operand) {
  if (field.coding == Coding::dx) return fmt::format("{:#x}", operand.value);
  const char* letters = field.file == File::gpr ? "r" : field.file == File::fpr ? "f" : "";
  if (field.file == File::cr_field) letters = "cr";
  if (field.access == Access::read_or_zero && operand == Operand{}) letters = "";
  return fmt::format("{}{}{}", operand.is_vector ? "*" : "", letters, operand.value);
}

/// Whether the text would lose something: a bit that decoding ignores, or a register that syntax cannot name.
bool needs_raw_words(const Instruction& instruction, std::span<const uint32_t> words) {
  std::vector<uint32_t> again;
  encode(instruction, again);
  return instruction.tied || !std::ranges::equal(again, words);
}

}  // namespace

std::string to_text(const Instruction& instruction) {
  const Form& form = instruction.form();
  std::string text =
      fmt::format("{}{}{}{}{}", instruction.prefix ? "sv." : "", info(instruction.opcode).name,
                  instruction.overflow ? "o" : "", instruction.link ? "l" : "", instruction.records() ? "." : "");
  if (instruction.prefix) text += specifiers_of(*instruction.prefix);
  for (unsigned n = 0; n < form.operand_count; ++n) {
    const std::string operand = operand_text(form.operands[n], instruction.operands[n]);
    const bool is_base = form.mode_class == ModeClass::displaced && n == 2;
    text += is_base ? fmt::format("({})", operand) : (n == 0 ? " " : ",") + operand;
  }
  return text;
}

std::string disassemble(std::span<const uint32_t> words, uint64_t address) {
  std::string listing;
  while (!words.empty()) {
    const std::optional<Instruction> instruction = decode(words);
    const auto own = words.first(instruction ? instruction->size_bytes() / 4 : 1);
    std::string text = fmt::format(".long {:#010x}", own[0]);
    if (own.size() == 2) text += fmt::format(",{:#010x}", own[1]);
    if (instruction) {
      text = needs_raw_words(*instruction, own) ? fmt::format("{}  # {}", text, to_text(*instruction))
                                                : to_text(*instruction);
      if (instruction->opcode == Opcode::b || instruction->opcode == Opcode::bc) {
        const int64_t offset = instruction->operands[instruction->form().operand_count - 1].value;
        text += fmt::format("  # to {:x}", address + offset);
      }
    }
    listing += fmt::format("{:8x}:  {:08x} {:8}  {}\n", address, own[0],
                           own.size() == 2 ? fmt::format("{:08x}", own[1]) : "", text);
    address += own.size_bytes();
    words = words.subspan(own.size());
  }
  return listing;
}

}  // namespace tachylite::libresoc

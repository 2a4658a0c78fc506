#include "hw/libresoc/mnemonics.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/bits.h"
#include "base/error.h"
#include "hw/libresoc/prefix.h"

namespace tachylite::libresoc {
namespace {

/// An extended mnemonic. In `operands`, {0} is the first that was written.
struct Alias {
  std::string_view base;
  std::string operands;
  unsigned count;
  /// Whether a first operand that is left out is CR0.
  bool defaults_to_cr0 = false;
  bool link = false;
};

using Aliases = std::map<std::string, Alias, std::less<>>;

void add_branch_aliases(Aliases& aliases) {
  constexpr auto kTests = std::to_array<std::tuple<std::string_view, int, int>>({{"lt", 12, 0},
                                                                                 {"gt", 12, 1},
                                                                                 {"eq", 12, 2},
                                                                                 {"so", 12, 3},
                                                                                 {"un", 12, 3},
                                                                                 {"ge", 4, 0},
                                                                                 {"nl", 4, 0},
                                                                                 {"le", 4, 1},
                                                                                 {"ng", 4, 1},
                                                                                 {"ne", 4, 2},
                                                                                 {"ns", 4, 3},
                                                                                 {"nu", 4, 3}});
  const auto add = [&](std::string_view test, const std::string& operands, unsigned count, bool has_field) {
    for (const bool link : {false, true}) {
      const char* suffix = link ? "l" : "";
      const std::string target = fmt::format("{};{{{}}}", operands, count);
      if (!test.empty()) aliases[fmt::format("b{}{}", test, suffix)] = {"bc", target, count + 1, has_field, link};
      aliases[fmt::format("b{}lr{}", test, suffix)] = {"bclr", operands + ";0", count, has_field, link};
      aliases[fmt::format("b{}ctr{}", test, suffix)] = {"bcctr", operands + ";0", count, has_field, link};
    }
  };
  for (const auto& [test, options, bit] : kTests) add(test, fmt::format("{};4*({{0}})+{}", options, bit), 1, true);
  add("", "20;0", 0, false);
  add("dnz", "16;0", 0, false);
  add("dz", "18;0", 0, false);
  add("t", "12;{0}", 1, false);
  add("f", "4;{0}", 1, false);
}

Aliases make_aliases() {
  Aliases aliases = {
      {"nop", {"ori", "0;0;0", 0}},
      {"li", {"addi", "{0};0;{1}", 2}},
      {"lis", {"addis", "{0};0;{1}", 2}},
      {"mr", {"or", "{0};{1};{1}", 2}},
      {"not", {"nor", "{0};{1};{1}", 2}},
      {"sub", {"subf", "{0};{2};{1}", 3}},
      {"subc", {"subfc", "{0};{2};{1}", 3}},
      {"subi", {"addi", "{0};{1};-({2})", 3}},
      {"slwi", {"rlwinm", "{0};{1};{2};0;31-({2})", 3}},
      {"srwi", {"rlwinm", "{0};{1};-({2})&31;{2};31", 3}},
      {"rotlwi", {"rlwinm", "{0};{1};{2};0;31", 3}},
      {"rotlw", {"rlwnm", "{0};{1};{2};0;31", 3}},
      {"clrlwi", {"rlwinm", "{0};{1};0;{2};31", 3}},
      {"clrrwi", {"rlwinm", "{0};{1};0;0;31-({2})", 3}},
      {"sldi", {"rldicr", "{0};{1};{2};63-({2})", 3}},
      {"srdi", {"rldicl", "{0};{1};-({2})&63;{2}", 3}},
      {"rotldi", {"rldicl", "{0};{1};{2};0", 3}},
      {"rotld", {"rldcl", "{0};{1};{2};0", 3}},
      {"clrldi", {"rldicl", "{0};{1};0;{2}", 3}},
      {"clrrdi", {"rldicr", "{0};{1};0;63-({2})", 3}},
      {"crset", {"creqv", "{0};{0};{0}", 1}},
      {"crclr", {"crxor", "{0};{0};{0}", 1}},
      {"crmove", {"cror", "{0};{1};{1}", 2}},
      {"crnot", {"crnor", "{0};{1};{1}", 2}},
      {"mtcr", {"mtcrf", "255;{0}", 1}},
      {"hwsync", {"sync", "0", 0}},
      {"lwsync", {"sync", "1", 0}},
      {"trap", {"tw", "31;0;0", 0}},
  };
  for (const auto& [name, number] : {std::pair{"xer", kSprXer}, {"lr", kSprLr}, {"ctr", kSprCtr}}) {
    aliases[fmt::format("mf{}", name)] = {"mfspr", fmt::format("{{0}};{}", number), 1};
    aliases[fmt::format("mt{}", name)] = {"mtspr", fmt::format("{};{{0}}", number), 1};
  }
  for (const std::string_view base : {"cmp", "cmpl", "cmpi", "cmpli"}) {
    const bool has_immediate = base.ends_with('i');
    for (const char size : {'w', 'd'}) {
      aliases[fmt::format("{}{}{}", base.substr(0, base.size() - has_immediate), size, has_immediate ? "i" : "")] = {
          base, fmt::format("{{0}};{};{{1}};{{2}}", size == 'd' ? 1 : 0), 3, true};
    }
  }
  add_branch_aliases(aliases);
  return aliases;
}

const Alias* find_alias(std::string_view name) {
  static const Aliases kAliases = make_aliases();
  const auto found = kAliases.find(name);
  return found != kAliases.end() ? &found->second : nullptr;
}

const OpcodeInfo* find_opcode(std::string_view name, bool has_dot) {
  for (const OpcodeInfo& entry : opcodes()) {
    const LastBit last_bit = entry.form->last_bit;
    const bool suits = has_dot ? last_bit == LastBit::record || last_bit == LastBit::always_records
                               : last_bit != LastBit::always_records;
    if (entry.name == name && suits) return &entry;
  }
  return nullptr;
}

/// The opcode, with what the letters after its name ask for.
std::optional<Instruction> instruction_named(std::string_view name, bool has_dot) {
  Instruction instruction;
  const OpcodeInfo* entry = find_opcode(name, has_dot);
  if (entry == nullptr && !name.empty()) {
    entry = find_opcode(name.substr(0, name.size() - 1), has_dot);
    instruction.overflow = entry != nullptr && name.ends_with('o') && entry->form->has_overflow;
    instruction.link = entry != nullptr && name.ends_with('l') && entry->form->last_bit == LastBit::link;
    if (!instruction.overflow && !instruction.link) return std::nullopt;
  }
  if (entry == nullptr) return std::nullopt;
  instruction.opcode = entry->opcode;
  instruction.record = has_dot && entry->form->last_bit == LastBit::record;
  return instruction;
}

std::vector<std::string> expand(std::string_view name, const Alias& alias, std::vector<std::string> given) {
  if (alias.defaults_to_cr0 && given.size() + 1 == alias.count) given.insert(given.begin(), "0");
  if (given.size() != alias.count) fail("{} takes {} operands, not {}", name, alias.count, given.size());
  std::vector<std::string> operands(1);
  for (size_t at = 0; at < alias.operands.size(); ++at) {
    const char c = alias.operands[at];
    if (c == ';') {
      operands.emplace_back();
    } else if (c != '{') {
      operands.back() += c;
    } else {
      // The mark of a vector belongs in front of the whole operand.
      const std::string& operand = given[alias.operands[at + 1] - '0'];
      const bool is_vector = operand.starts_with('*');
      operands.back() = (is_vector ? "*" : "") + operands.back() + operand.substr(is_vector ? 1 : 0);
      at += 2;
    }
  }
  return operands;
}

/// Turns `D(RA)` into two operands.
void split_displacement(std::vector<std::string>& operands) {
  const size_t open = operands.size() == 2 ? operands[1].rfind('(') : std::string::npos;
  if (open == std::string::npos || !operands[1].ends_with(')')) fail("expected a register, then D(RA)");
  const std::string address = operands[1];
  operands[1] = open == 0 ? "0" : address.substr(0, open);
  operands.emplace_back(trim(std::string_view(address).substr(open + 1, address.size() - open - 2)));
}

/// The number that a name such as r5, f40, cr2 or eq stands for, and the file that it belongs to.
std::optional<std::pair<int64_t, File>> register_named(std::string name) {
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
  constexpr auto kBits = std::to_array<std::string_view>({"lt", "gt", "eq", "so"});
  if (const auto* bit = std::ranges::find(kBits, name); bit != kBits.end())
    return {{bit - kBits.begin(), File::cr_bit}};
  if (name == "sp") return {{1, File::gpr}};
  for (const auto& [letters, file] :
       {std::pair{std::string_view("r"), File::gpr}, {"f", File::fpr}, {"cr", File::cr_field}}) {
    if (!name.starts_with(letters)) continue;
    uint32_t number = 0;
    const auto [end, error] = std::from_chars(name.data() + letters.size(), name.data() + name.size(), number);
    if (error == std::errc{} && end == name.data() + name.size()) return {{number, file}};
  }
  return std::nullopt;
}

Operand parse_operand(const Field& field, std::string_view text, std::optional<uint64_t> origin,
                      const LookUp& look_up) {
  const bool is_vector = text.starts_with('*');
  const Value value = evaluate(text.substr(is_vector ? 1 : 0), [&](std::string_view name) {
    const auto named = field.is_register() ? register_named(std::string(name)) : std::nullopt;
    if (!named) return look_up(name);
    // A CR bit is written 4*cr2+eq.
    if (named->second != field.file && (named->second != File::cr_field || field.file != File::cr_bit)) {
      fail("{} cannot be {}, which is another kind of register", field.name, name);
    }
    return Value{named->first};
  });
  if (origin && value.labels != 0) return {static_cast<int64_t>(value.number - *origin), is_vector};
  const bool is_signed = field.coding == Coding::is_signed || field.coding == Coding::words;
  return {value.is_half && is_signed ? sign_extend(value.number, 16) : value.number, is_vector};
}

}  // namespace

Instruction parse_instruction(std::string_view mnemonic, std::span<const std::string_view> written, uint64_t address,
                              const LookUp& look_up) {
  if (mnemonic.starts_with('/')) fail("there is no instruction {}; a comment starts with #", mnemonic);
  const bool prefixed = mnemonic.starts_with("sv.");
  const std::string_view whole_name = mnemonic.substr(0, mnemonic.find('/'));
  std::string_view name = whole_name.substr(prefixed ? 3 : 0);
  const bool has_dot = name.ends_with('.');
  name.remove_suffix(has_dot ? 1 : 0);

  std::vector<std::string> operands(written.begin(), written.end());
  const Alias* alias = find_alias(name);
  std::optional<Instruction> instruction = instruction_named(alias != nullptr ? alias->base : name, has_dot);
  if (!instruction) fail("there is no instruction {}", whole_name);
  if (alias != nullptr) {
    operands = expand(name, *alias, operands);
    instruction->link = alias->link;
  }
  if (prefixed) instruction->prefix.emplace();
  for (std::string_view rest = mnemonic.substr(whole_name.size()); !rest.empty();) {
    if (!prefixed) fail("only an sv. instruction takes specifiers such as {}", rest);
    const std::string_view specifier = rest.substr(1, rest.find('/', 1) - 1);
    apply_specifier(specifier, *instruction->prefix);
    rest.remove_prefix(specifier.size() + 1);
  }

  const Form& form = instruction->form();
  if (form.mode_class == ModeClass::displaced) split_displacement(operands);
  const bool last_is_optional = instruction->opcode == Opcode::sc || instruction->opcode == Opcode::sync ||
                                instruction->opcode == Opcode::bclr || instruction->opcode == Opcode::bcctr;
  if (last_is_optional && operands.size() + 1 == form.operand_count) operands.emplace_back("0");
  if (operands.size() != form.operand_count) {
    std::string names;
    for (unsigned n = 0; n < form.operand_count; ++n)
      names += fmt::format("{}{}", n == 0 ? ": " : ",", form.operands[n].name);
    fail("{} takes {} operands, not {}{}", whole_name, form.operand_count, operands.size(), names);
  }
  for (unsigned n = 0; n < form.operand_count; ++n) {
    const Field& field = form.operands[n];
    const bool is_target = form.mode_class == ModeClass::branch && field.coding == Coding::words;
    instruction->operands[n] =
        parse_operand(field, operands[n], is_target ? std::optional(address) : std::nullopt, look_up);
  }
  return *instruction;
}

}  // namespace tachylite::libresoc

// Instructions as text, in the syntax of iga64.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "base/bits.h"
#include "hw/intel/encoding.h"
#include "hw/intel/message.h"

namespace tachylite::intel {
namespace {

template <typename Enum, size_t kCount>
std::string_view pick(const std::string_view (&names)[kCount], Enum value) {
  return static_cast<size_t>(value) < kCount ? names[static_cast<size_t>(value)] : "?";
}

constexpr std::string_view kFiles[] = {"null", "a",  "acc", "f",  "ce",  "msg", "sp",
                                       "sr",   "cr", "n",   "ip", "tdr", "tm",  "r"};
constexpr std::string_view kPredicates[] = {"",       "",       ".anyv",  ".allv",   ".any2h",  ".all2h",  ".any4h",
                                            ".all4h", ".any8h", ".all8h", ".any16h", ".all16h", ".any32h", ".all32h"};
constexpr std::string_view kConditions[] = {"", "eq", "ne", "gt", "ge", "lt", "le", "?", "ov", "un"};
constexpr std::string_view kFunctions[] = {"?", "inv",  "log", "exp",  "sqt",  "rsqt", "sin",  "cos",
                                           "?", "fdiv", "pow", "idiv", "iqot", "irem", "invm", "rsqtm"};

std::string flag_text(const Instruction& instruction) {
  return fmt::format("f{}.{}", instruction.flag / 2, instruction.flag % 2);
}

/// A float is in decimal only where that is exact and short. Otherwise its bits are shown.
std::string immediate_text(const Operand& operand) {
  if (operand.type == Type::f || operand.type == Type::df) {
    const double value = operand.type == Type::f ? std::bit_cast<float>(static_cast<uint32_t>(operand.bits))
                                                 : std::bit_cast<double>(operand.bits);
    const bool is_short = std::abs(value) < 1e6 && value * 256 == std::floor(value * 256);
    if (is_short && (value != 0 || operand.bits == 0)) {
      return value == std::floor(value) ? fmt::format("{:.1f}", value) : fmt::format("{}", value);
    }
  } else if (is_signed(operand.type) && !is_packed_vector(operand.type)) {
    return fmt::format("{}", sign_extend(operand.bits, 8 * size_of(operand.type)));
  }
  return fmt::format("0x{:X}", operand.bits);
}

std::string name_text(const Instruction& instruction, const Operand& operand) {
  if (!instruction.is_macro() || operand.file != File::general) return register_text(operand);
  const std::string extra = operand.macro == kNoMacroRegister ? "nomme" : fmt::format("mme{}", operand.macro);
  return fmt::format("r{}.{}", operand.number, extra);
}

std::string destination_text(const Instruction& instruction) {
  const Operand& dst = instruction.dst;
  const std::string region = instruction.is_macro() ? "" : fmt::format("<{}>", destination_stride(dst));
  return fmt::format("{}{}{}:{}", instruction.saturate ? "(sat)" : "", name_text(instruction, dst), region,
                     name_of(dst.type));
}

std::string region_text(const Instruction& instruction, unsigned index) {
  const Operand& source = instruction.src[index];
  const auto [vertical, width, horizontal] = source.region;
  if (instruction.is_macro()) return "";
  if (instruction.format() == Format::ternary) {
    const bool scalar = source.is_scalar() || instruction.size == 1;
    return index == 2 ? (scalar ? "<0>" : "<1>") : (scalar ? "<0;0>" : "<2;1>");
  }
  if (vertical == Region::kAddressPerRow) return fmt::format("<{},{}>", width, horizontal);
  return fmt::format("<{};{},{}>", vertical, width, horizontal);
}

std::string source_text(const Instruction& instruction, unsigned index) {
  const Operand& source = instruction.src[index];
  if (source.file == File::immediate) return fmt::format("{}:{}", immediate_text(source), name_of(source.type));
  const std::string_view sign = !source.negate ? "" : info(instruction.opcode).is_logic() ? "~" : "-";
  return fmt::format("{}{}{}{}:{}", sign, source.absolute ? "(abs)" : "", name_text(instruction, source),
                     region_text(instruction, index), name_of(source.type));
}

std::string payload_text(const Operand& operand) {
  return operand.file == File::null ? "null" : fmt::format("r{}", operand.number);
}

std::string message_operands(const Instruction& instruction) {
  const Descriptor& descriptor = instruction.descriptor;
  std::string text = fmt::format(" {}:{}", payload_text(instruction.dst), name_of(instruction.dst.type));
  for (unsigned n = 0; n < instruction.source_count(); ++n) text += " " + payload_text(instruction.src[n]);
  const uint32_t extended =
      descriptor.extended_bits | static_cast<uint32_t>(descriptor.function) | (descriptor.end_of_thread ? 32 : 0);
  text += descriptor.extended_register >= 0 ? fmt::format(" a0.{}", descriptor.extended_register)
                                            : fmt::format(" 0x{:X}", extended);
  return text + (descriptor.in_register ? " a0.0" : fmt::format(" 0x{:08X}", descriptor.bits));
}

std::string operands_text(const Instruction& instruction, uint32_t address) {
  std::string text;
  if (info(instruction.opcode).pipe == Pipe::send) return message_operands(instruction);
  if (instruction.format() == Format::wait) return " " + source_text(instruction, 0);
  if (instruction.computes()) {
    if (instruction.function >= MathFunction::invm) text = " (eo)" + flag_text(instruction);
    if (instruction.condition != Condition::none) {
      text = fmt::format(" ({}){}", pick(kConditions, instruction.condition), flag_text(instruction));
    }
    text += " " + destination_text(instruction);
    for (unsigned n = 0; n < instruction.source_count(); ++n) text += " " + source_text(instruction, n);
    return text;
  }
  if (instruction.format() == Format::call) text = fmt::format(" {}<1>", register_text(instruction.dst));
  if (instruction.source_count() == 1) text += " " + register_text(instruction.src[0]);
  if (instruction.has_jip()) text += fmt::format(" L{}", jip_address(instruction, address));
  if (instruction.format() == Format::branch2) text += fmt::format(" L{}", address + instruction.uip);
  return text;
}

std::string options_text(const Instruction& instruction) {
  const std::pair<bool, std::string_view> options[] = {
      {instruction.write_accumulator, "AccWrEn"},
      {instruction.thread_control == ThreadControl::atomic, "Atomic"},
      {instruction.breakpoint, "Breakpoint"},
      {instruction.compacted, "Compacted"},
      {instruction.descriptor.end_of_thread, "EOT"},
      {instruction.no_dependency_check, "NoDDChk"},
      {instruction.no_dependency_clear, "NoDDClr"},
      {instruction.no_source_dependency, "NoSrcDepSet"},
      {instruction.thread_control == ThreadControl::yield, "Switch"},
  };
  std::string text;
  for (const auto& [is_set, name] : options) {
    if (is_set) text += fmt::format("{}{}", text.empty() ? " {" : ",", name);
  }
  return text.empty() ? text : text + "}";
}

std::string line_text(const std::optional<Instruction>& instruction, std::span<const uint8_t> bytes, uint32_t address,
                      const Generation& generation) {
  const std::span<const uint8_t> own = bytes.first(std::min<size_t>(bytes.size(), size_at(bytes, generation)));
  const std::string line = fmt::format(
      "{:80} // {:#x}: {:02x}", instruction ? to_text(*instruction, address) : "illegal", address, fmt::join(own, ""));
  const bool sends = instruction && info(instruction->opcode).pipe == Pipe::send;
  const std::optional<Message> message = sends ? read_message(instruction->descriptor) : std::nullopt;
  return message ? fmt::format("{}; {}", line, to_text(*message)) : line;
}

}  // namespace

std::string register_text(const Operand& operand) {
  if (operand.indirect) {
    const std::string displacement =
        operand.displacement_bytes == 0 ? "" : fmt::format(",{}", operand.displacement_bytes);
    return fmt::format("r[a0.{}{}]", operand.offset_bytes / 2, displacement);
  }
  const std::string_view file = pick(kFiles, operand.file);
  if (operand.file == File::null || operand.file == File::instruction_pointer || operand.file == File::channel_enable) {
    return std::string(file);
  }
  return fmt::format("{}{}.{}", file, operand.number, operand.offset_bytes / size_of(operand.type));
}

std::string to_text(const Instruction& instruction, uint32_t address) {
  std::string text;
  if (instruction.predicate != Predicate::none) {
    text = fmt::format("({}{}{}{}) ", instruction.no_mask ? "W&" : "", instruction.invert_predicate ? "~" : "",
                       flag_text(instruction), pick(kPredicates, instruction.predicate));
  } else if (instruction.no_mask) {
    text = "(W) ";
  }
  text += info(instruction.opcode).name;
  if (instruction.opcode == Opcode::math) text += fmt::format(".{}", pick(kFunctions, instruction.function));
  if (instruction.branch_control) text += ".b";
  const Format format = instruction.format();
  if (format != Format::none && format != Format::wait && format != Format::jump) {
    text += fmt::format(" ({}|M{})", instruction.size, instruction.first_channel);
  }
  return text + operands_text(instruction, address) + options_text(instruction);
}

std::string disassemble(std::span<const uint8_t> bytes, const Generation& generation) {
  std::vector<std::pair<uint32_t, std::string>> lines;
  std::set<uint32_t> labels;
  for (uint32_t address = 0; address < bytes.size(); address += size_at(bytes.subspan(address), generation)) {
    const std::optional<Instruction> instruction = decode(bytes.subspan(address), generation);
    lines.emplace_back(address, line_text(instruction, bytes.subspan(address), address, generation));
    if (instruction && instruction->has_jip()) labels.insert(jip_address(*instruction, address));
    if (instruction && instruction->format() == Format::branch2) labels.insert(address + instruction->uip);
  }
  std::string text;
  for (const auto& [address, line] : lines) {
    if (labels.contains(address)) text += fmt::format("L{}:\n", address);
    text += fmt::format("  {}\n", line);
  }
  if (labels.contains(bytes.size())) text += fmt::format("L{}:\n", bytes.size());
  return text;
}

}  // namespace tachylite::intel

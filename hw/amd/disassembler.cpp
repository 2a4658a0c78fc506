// Instructions as text, in the syntax of llvm-mc.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "hw/amd/instruction.h"
#include "hw/amd/rules.h"

namespace tachylite::amd {
namespace {

std::string register_range(char file, unsigned first, unsigned count) {
  return count <= 1 ? fmt::format("{}{}", file, first) : fmt::format("{}[{}:{}]", file, first, first + count - 1);
}

std::string wait_text(uint32_t bits) {
  const WaitCounts counts = WaitCounts::of(bits), none;
  if (counts.immediate() != static_cast<int32_t>(bits) || counts.immediate() == none.immediate()) {
    return fmt::format("{:#x}", bits);
  }
  std::string text;
  if (counts.vm != none.vm) text += fmt::format(" vmcnt({})", counts.vm);
  if (counts.exp != none.exp) text += fmt::format(" expcnt({})", counts.exp);
  if (counts.lgkm != none.lgkm) text += fmt::format(" lgkmcnt({})", counts.lgkm);
  return text.substr(1);
}

std::string hardware_register_text(uint32_t bits) {
  std::string name = std::to_string(bits & 63);
  switch (static_cast<HardwareRegister>(bits & 63)) {
    case HardwareRegister::mode: name = "HW_REG_MODE"; break;
    case HardwareRegister::memory_bases: name = "HW_REG_SH_MEM_BASES"; break;
    case HardwareRegister::flat_scratch_low: name = "HW_REG_FLAT_SCR_LO"; break;
    case HardwareRegister::flat_scratch_high: name = "HW_REG_FLAT_SCR_HI"; break;
    case HardwareRegister::shader_cycles: name = "HW_REG_SHADER_CYCLES"; break;
  }
  const unsigned first = bits >> 6 & 31, count = (bits >> 11) + 1;
  return first == 0 && count == 32 ? fmt::format("hwreg({})", name)
                                   : fmt::format("hwreg({}, {}, {})", name, first, count);
}

std::string lane_list(uint32_t control, unsigned count, unsigned bits) {
  std::string text;
  for (unsigned n = 0; n < count; ++n)
    text += fmt::format("{}{}", n == 0 ? '[' : ',', control >> n * bits & ((1 << bits) - 1));
  return text + ']';
}

std::string dpp_control_text(uint32_t control) {
  if (control < 256) return "quad_perm:" + lane_list(control, 4, 2);
  if (control == Dpp::kRowMirror) return "row_mirror";
  if (control == Dpp::kRowHalfMirror) return "row_half_mirror";
  constexpr std::array<std::string_view, 8> kFamilies = {"shl", "shr", "ror", "?", "?", "share", "xmask", "?"};
  return fmt::format("row_{}:{}", kFamilies[control >> 4 & 7], control & 15);
}

class Printer {
 public:
  Printer(const Instruction& instruction, unsigned wave_size, std::string_view label)
      : i_(instruction), row_(info(instruction.opcode)), sizes_(operand_sizes(instruction, wave_size)), label_(label) {}

  std::string print() {
    text_ = row_.name;
    if (row_.is_scalar_alu()) {
      scalar();
    } else if (row_.is_vector_alu()) {
      vector();
    } else if (row_.kind != Kind::fence) {
      memory();
    }
    return std::move(text_);
  }

 private:
  void add(std::string_view operand) {
    text_ += has_operand_ ? ", " : " ";
    text_ += operand;
    has_operand_ = true;
  }
  void modify(bool is_on, std::string_view modifier) {
    if (is_on) text_ += fmt::format(" {}", modifier);
  }
  void add_destination() {
    if (sizes_.destination != 0) add(operand_text(i_.destination, sizes_.destination));
  }
  std::string source(unsigned n) const {
    const bool is_double = !row_.is_vector_memory() && sizes_.sources[n] == 2;
    if (is_double && i_.sources[n].code == 248) return "0.15915494309189532";
    return operand_text(i_.sources[n], sizes_.sources[n]);
  }

  void scalar() {
    const uint32_t bits = i_.immediate & 0xffff;
    const bool sets = i_.opcode == Opcode::s_setreg_b32 || i_.opcode == Opcode::s_setreg_imm32_b32;
    if (sets) add(hardware_register_text(bits));
    add_destination();
    for (unsigned n = 0; n < 2; ++n) {
      if (sizes_.sources[n] != 0) add(source(n));
    }
    if (sets || (row_.format != Format::sopk && row_.format != Format::sopp) || row_.sources[1] == Type::No) return;
    if (i_.opcode == Opcode::s_getreg_b32) return add(hardware_register_text(bits));
    if (i_.opcode == Opcode::s_waitcnt) return add(wait_text(bits));
    if (!label_.empty()) return add(label_);
    if (row_.kind == Kind::branch || i_.opcode == Opcode::s_call_b64) return add(std::to_string(i_.immediate));
    add(row_.format == Format::sopp && bits <= 64 ? std::to_string(bits) : fmt::format("{:#x}", bits));
  }

  std::string modified_source(unsigned n) const {
    std::string text = source(n);
    if (row_.format == Format::vop3p && row_.kind != Kind::mixed) return text;
    const bool has_abs = (i_.abs >> n & 1) != 0;
    if (i_.encoding == Encoding::sdwa && (i_.sdwa.sign_extends >> n & 1) != 0) text = fmt::format("sext({})", text);
    if (has_abs) text = fmt::format("|{}|", text);
    if ((i_.neg >> n & 1) == 0) return text;
    const bool is_number = !has_abs && (i_.sources[n].is_literal() || i_.sources[n].is_inline_constant());
    return is_number ? fmt::format("neg({})", text) : '-' + text;
  }

  void vector() {
    const Encoding encoding = encoding_of(i_);
    const bool has_both = row_.format == Format::vopc || row_.format == Format::vop1 || row_.format == Format::vop2;
    constexpr std::array<std::string_view, 6> kSuffixes = {"", "_e32", "_e64", "_dpp", "_dpp", "_sdwa"};
    if (has_both || encoding >= Encoding::dpp) text_ += kSuffixes[static_cast<size_t>(encoding)];
    add_destination();
    if (sizes_.carry != 0) add(operand_text(i_.carry, sizes_.carry));
    unsigned count = 0;
    for (; sizes_.sources[count] != 0; ++count) add(modified_source(count));

    const auto list = [&](std::string_view name, unsigned bits, unsigned length, unsigned usual) {
      if (((bits ^ usual) & ((1 << length) - 1)) != 0) text_ += fmt::format(" {}:{}", name, lane_list(bits, length, 1));
    };
    if (row_.format == Format::vop3p) {
      const bool is_mixed = row_.kind == Kind::mixed;
      list("op_sel", i_.op_sel, count, 0);
      list("op_sel_hi", i_.op_sel_hi, count, is_mixed ? 0 : 7);
      list("neg_lo", is_mixed ? 0 : i_.neg, count, 0);
      list("neg_hi", i_.neg_hi, count, 0);
    } else if (row_.kind == Kind::special) {
      list("op_sel", i_.op_sel, 2, 0);
    } else {
      list("op_sel", (i_.op_sel & 7) | (i_.op_sel >> 3) << count, count + 1, 0);
    }
    modify(i_.clamp, "clamp");
    modify(i_.omod != 0, i_.omod == 1 ? "mul:2" : i_.omod == 2 ? "mul:4" : "div:2");
    if (encoding == Encoding::sdwa) sdwa(std::min(count, 2u));
    if (encoding == Encoding::dpp8) text_ += " dpp8:" + lane_list(i_.dpp.control, 8, 3);
    if (encoding == Encoding::dpp) {
      text_ += fmt::format(" {} row_mask:{:#x} bank_mask:{:#x}", dpp_control_text(i_.dpp.control), i_.dpp.row_mask,
                           i_.dpp.bank_mask);
      modify(i_.dpp.bound_control, "bound_ctrl:1");
    }
    modify((encoding == Encoding::dpp || encoding == Encoding::dpp8) && i_.dpp.fetches_inactive, "fi:1");
  }

  void sdwa(unsigned source_count) {
    constexpr std::array<std::string_view, 8> kParts = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3",
                                                        "WORD_0", "WORD_1", "DWORD",  "?"};
    constexpr std::array<std::string_view, 4> kUnused = {"PAD", "SEXT", "PRESERVE", "?"};
    if (row_.format != Format::vopc) {
      text_ +=
          fmt::format(" dst_sel:{} dst_unused:UNUSED_{}", kParts[i_.sdwa.destination & 7], kUnused[i_.sdwa.unused & 3]);
    }
    for (unsigned n = 0; n < source_count; ++n)
      text_ += fmt::format(" src{}_sel:{}", n, kParts[i_.sdwa.sources[n] & 7]);
  }

  void memory() {
    const bool has_data = sizes_.sources[1] != 0;
    const auto offset = [&](std::string_view name, int32_t value) {
      modify(value != 0, fmt::format("{}:{}", name, value));
    };
    if (row_.format != Format::mubuf || !has_data) add_destination();
    if (row_.format == Format::smem) {
      if (row_.kind != Kind::load) return;
      add(source(0));
      const std::string number = fmt::format("{:#x}", i_.immediate);
      add(has_data ? source(1) : number);
      modify(has_data && i_.immediate != 0, "offset:" + number);
    } else if (row_.format == Format::mubuf) {
      if (has_data) add(source(1));
      for (const unsigned n : {0, 2, 3}) add(source(n));
      modify(i_.idxen, "idxen");
      modify(i_.offen, "offen");
    } else {
      add(source(0));
      if (has_data) add(source(1));
      if (sizes_.sources[2] != 0 || row_.format == Format::global || row_.format == Format::scratch) add(source(2));
    }
    if (row_.kind == Kind::pair || row_.kind == Kind::strided_pair) {
      offset("offset0", i_.immediate & 255);
      offset("offset1", i_.immediate >> 8);
    } else if (row_.format != Format::smem) {
      offset("offset", i_.immediate);
    }
    if (row_.format == Format::ds) return;
    modify(row_.kind == Kind::atomic ? sizes_.destination != 0 : i_.glc, "glc");
    modify(i_.slc, "slc");
    modify(i_.dlc, "dlc");
  }

  const Instruction& i_;
  const OpcodeInfo& row_;
  const OperandSizes sizes_;
  const std::string_view label_;
  std::string text_;
  bool has_operand_ = false;
};

/// An assembler would clear stray bits.
bool text_gives_words(const Instruction& instruction, std::span<const uint32_t> words, unsigned wave_size) {
  if (!has_exact_text(instruction)) return false;
  std::vector<uint32_t> again;
  encode(instruction, wave_size, again);
  return std::ranges::equal(again, words);
}

}  // namespace

bool has_exact_text(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction.opcode);
  constexpr std::array kWithoutOpSel = {Opcode::v_lshlrev_b16, Opcode::v_lshrrev_b16, Opcode::v_ashrrev_i16,
                                        Opcode::v_mul_lo_u16,  Opcode::v_min_u16,     Opcode::v_min_i16,
                                        Opcode::v_max_u16,     Opcode::v_max_i16};
  if (row.format == Format::mubuf && row.kind == Kind::atomic && instruction.dlc) return false;
  if (instruction.op_sel != 0 && std::ranges::count(kWithoutOpSel, instruction.opcode) != 0) return false;
  for (unsigned n = 0; n < 3 && row.format != Format::sopk; ++n) {
    const Operand source = instruction.sources[n];
    const Type type = row.kind != Kind::packed ? row.sources[n] : row.sources[n] == Type::F16 ? Type::F16x2 : Type::U32;
    if (source.is_inline_constant() && source.code >= 240 && (type == Type::U16 || type == Type::I16)) return false;
    if (!source.is_literal()) continue;
    if ((bytes_of(type) == 2 || row.kind == Kind::mixed) && source.literal > 0xffff) return false;
    if (type == Type::F64 && ((instruction.neg | instruction.abs) >> n & 1) != 0) return false;
    const auto is_inline = [&](uint64_t bits) { return constant(bits, type).value_or(source).is_inline_constant(); };
    if (place_of_constant(instruction.opcode) != n && (is_inline(source.literal) || is_inline(value_of(source, type))))
      return false;
  }
  return true;
}

std::string operand_text(Operand operand, unsigned count) {
  constexpr std::array<std::string_view, 9> kFloats = {"0.5",  "-0.5", "1.0",  "-1.0",      "2.0",
                                                       "-2.0", "4.0",  "-4.0", "0.15915494"};
  if (!operand.is_present()) return "off";
  if (operand.is_vgpr()) return register_range('v', operand.index(), count);
  if (operand.code < kSgprCount) return register_range('s', operand.code, count);
  if (operand.is_literal()) return fmt::format("{:#x}", operand.literal);
  if (operand.is_inline_constant()) {
    if (operand.code >= 240) return std::string(kFloats[operand.code - 240]);
    return std::to_string(static_cast<int64_t>(value_of(operand, Type::I64)));
  }
  switch (operand.code) {
    case kVcc.code: return count == 2 ? "vcc" : "vcc_lo";
    case kVccHigh.code: return "vcc_hi";
    case kM0.code: return "m0";
    case kNull.code: return "null";
    case kExec.code: return count == 2 ? "exec" : "exec_lo";
    case kExecHigh.code: return "exec_hi";
    case kScc.code: return "src_scc";
    case kSharedBase.code: return "src_shared_base";
    case kSharedLimit.code: return "src_shared_limit";
    case kPrivateBase.code: return "src_private_base";
    case kPrivateLimit.code: return "src_private_limit";
    default: return fmt::format("operand({})", operand.code);
  }
}

std::string to_text(const Instruction& instruction, unsigned wave_size) {
  return Printer(instruction, wave_size, {}).print();
}

std::string disassemble(std::span<const uint32_t> words, unsigned wave_size, uint64_t address) {
  struct Line {
    std::optional<Decoded> decoded;
    bool is_target = false;
  };
  std::map<size_t, Line> lines;
  for (size_t at = 0; at < words.size();) {
    const Line& line = lines[at] = {decode(words.subspan(at), wave_size)};
    at += line.decoded ? line.decoded->word_count : 1;
  }
  const auto target_of = [&](size_t at, const Line& line) {
    const bool branches = line.decoded && info(line.decoded->instruction.opcode).kind == Kind::branch;
    return branches ? lines.find(at + 1 + line.decoded->instruction.immediate) : lines.end();
  };
  for (const auto& [at, line] : lines) {
    if (const auto target = target_of(at, line); target != lines.end()) target->second.is_target = true;
  }
  const auto label = [&](size_t at) { return fmt::format(".L{:x}", address + 4 * at); };

  std::string listing;
  for (const auto& [at, line] : lines) {
    if (line.is_target) listing += label(at) + ":\n";
    const std::span<const uint32_t> own = words.subspan(at, line.decoded ? line.decoded->word_count : 1);
    std::string text, remark;
    if (line.decoded) {
      const auto target = target_of(at, line);
      text = Printer(line.decoded->instruction, wave_size, target != lines.end() ? label(target->first) : "").print();
    }
    if (!line.decoded || !text_gives_words(line.decoded->instruction, own, wave_size)) {
      if (line.decoded) remark = " is " + text;
      text.clear();
      for (const uint32_t word : own) text += fmt::format("{} {:#010x}", text.empty() ? ".long" : ",", word);
    }
    listing += fmt::format("  {:56} ; {:x}:", text, address + 4 * at);
    for (const uint32_t word : own) listing += fmt::format(" {:08x}", word);
    listing += remark + '\n';
  }
  return listing;
}

}  // namespace tachylite::amd

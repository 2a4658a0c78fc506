// What the hardware allows of an instruction's operands, and which encoding holds them.
#include "hw/amd/rules.h"

#include <algorithm>

namespace tachylite::amd {
namespace {

using Fault = std::string_view;

bool is_aperture(Operand operand) { return operand.code >= kSharedBase.code && operand.code <= kPrivateLimit.code; }

bool are_vgprs(Operand first, unsigned count) { return first.is_vgpr() && first.index() + count <= kVgprCount; }

bool are_sgprs(Operand first, unsigned count) {
  if (first == kNull) return count <= 2;
  if (first.code < kSgprCount) return first.code % std::min(count, 4u) == 0 && first.code + count <= kSgprCount;
  if (first == kVcc || first == kExec) return count <= 2;
  return count == 1 && (first == kVccHigh || first == kExecHigh || first == kM0);
}

bool is_scalar_source(Operand source, unsigned count) {
  return are_sgprs(source, count) || source.is_inline_constant() || source.is_literal() || is_aperture(source) ||
         source == kScc;
}

bool within(int32_t value, int32_t least, int32_t most) { return value >= least && value <= most; }

bool has_two_literals(const Instruction& instruction) {
  const auto first = std::ranges::find_if(instruction.sources, &Operand::is_literal);
  return std::any_of(first, instruction.sources.end(),
                     [&](Operand other) { return other.is_literal() && other != *first; });
}

Fault check_scalar(const Instruction& instruction, const OpcodeInfo& row, const OperandSizes& sizes) {
  if (sizes.destination != 0 && !are_sgprs(instruction.destination, sizes.destination)) {
    return "the destination must be aligned scalar registers";
  }
  const bool needs_register = row.format == Format::sopk || instruction.opcode == Opcode::s_setpc_b64 ||
                              instruction.opcode == Opcode::s_movrels_b32 ||
                              instruction.opcode == Opcode::s_movrels_b64;
  for (unsigned n = 0; n < 2; ++n) {
    const Operand source = instruction.sources[n];
    if (sizes.sources[n] == 0) continue;
    if (instruction.opcode == Opcode::s_setreg_imm32_b32) {
      if (!source.is_literal()) return "the source must be a literal";
    } else if (!(needs_register ? are_sgprs : is_scalar_source)(source, sizes.sources[n])) {
      return "a source must be aligned scalar registers or a constant";
    }
  }
  return within(instruction.immediate, -32768, 65535) && (row.kind != Kind::branch || instruction.immediate < 32768)
             ? ""
             : "the immediate does not fit in 16 bits";
}

Fault check_scalar_memory(const Instruction& instruction, const OpcodeInfo& row, const OperandSizes& sizes) {
  const Operand destination = instruction.destination;
  if (sizes.destination != 0 && (!are_sgprs(destination, sizes.destination) || destination.code > kVccHigh.code)) {
    return "the destination must be aligned SGPRs";
  }
  for (unsigned n = 0; n < 2; ++n) {
    if (sizes.sources[n] != 0 && !are_sgprs(instruction.sources[n], sizes.sources[n])) {
      return "the base and the offset must be aligned SGPRs";
    }
  }
  if (instruction.sources[0] == kNull) return "the base cannot be null";
  const int32_t least = row.is_scalar_buffer_load() ? 0 : -(1 << 20);
  return within(instruction.immediate, least, (1 << 20) - 1) ? "" : "the offset is out of range";
}

Fault check_vector_memory(const Instruction& instruction, const OpcodeInfo& row, const OperandSizes& sizes) {
  const auto& sources = instruction.sources;
  if (sizes.destination != 0 && !are_vgprs(instruction.destination, sizes.destination)) {
    return "the destination must be VGPRs";
  }
  for (unsigned n = 0; n < 3; ++n) {
    if (sizes.sources[n] == 0) continue;
    if (n < 2 || row.format == Format::ds) {
      if (!are_vgprs(sources[n], sizes.sources[n])) return "the address and the data must be VGPRs";
    } else if (!are_sgprs(sources[n], sizes.sources[n]) || sources[n].code >= kNull.code) {
      return "the base or resource must be aligned SGPRs";
    }
  }
  if (sizes.sources[3] != 0 && !are_sgprs(sources[3], 1) && !sources[3].is_inline_constant()) {
    return "soffset must be an SGPR or an inline constant";
  }
  if (row.format == Format::scratch && sizes.sources[0] != 0 && sizes.sources[2] != 0) {
    return "a scratch address is a VGPR or an SGPR, not both";
  }
  if (row.format == Format::mubuf && row.kind == Kind::atomic && sizes.destination != 0 &&
      instruction.destination != sources[1]) {
    return "a buffer atomic returns its value in its data";
  }
  if (instruction.opcode == Opcode::global_atomic_csub && sizes.destination == 0) return "this atomic must return";
  const int32_t least = row.format == Format::global || row.format == Format::scratch ? -2048 : 0;
  const int32_t most = row.format == Format::ds ? 65535 : row.format == Format::mubuf ? 4095 : 2047;
  return within(instruction.immediate, least, most) ? "" : "the offset is out of range";
}

Fault check_vector_operands(const Instruction& instruction, const OpcodeInfo& row, const OperandSizes& sizes) {
  const Opcode opcode = instruction.opcode;
  const bool reads_lane = opcode == Opcode::v_readfirstlane_b32 || opcode == Opcode::v_readlane_b32;
  const bool writes_scalar = reads_lane || row.result == Type::Mask;
  if (sizes.destination != 0 && !(writes_scalar ? are_sgprs : are_vgprs)(instruction.destination, sizes.destination)) {
    return writes_scalar ? "the destination must be aligned scalar registers" : "the destination must be VGPRs";
  }
  if (sizes.carry != 0 && !are_sgprs(instruction.carry, sizes.carry))
    return "the carry must be aligned scalar registers";

  const bool is_special = row.kind == Kind::special;
  const bool takes_any = opcode == Opcode::v_movreld_b32;
  std::array<Operand, 4> on_bus;
  auto bus_end = on_bus.begin();
  if (row.kind == Kind::reads_vcc) *bus_end++ = kVcc;
  for (unsigned n = 0; n < 3; ++n) {
    const Operand source = instruction.sources[n];
    const unsigned count = sizes.sources[n];
    if (count == 0) continue;
    const bool must_be_scalar =
        row.sources[n] == Type::Mask || (is_special && n > 0) || opcode == Opcode::v_writelane_b32;
    if (row.sources[n] == Type::Mask && !are_sgprs(source, count))
      return "a lane mask must be aligned scalar registers";
    if (are_vgprs(source, count)) {
      if (must_be_scalar) return "a source that must be scalar is a VGPR";
      continue;
    }
    if (is_special && !must_be_scalar && !takes_any) return "the first source must be a VGPR";
    if (!is_scalar_source(source, count)) return "a source must be VGPRs, aligned scalar registers or a constant";
    if (source.is_literal() && opcode == Opcode::v_readlane_b32) return "the lane cannot be a literal";
    if (source.is_inline_constant() || source == kNull) continue;
    // A literal that serves two widths is read twice.
    const Operand read = source.is_literal() ? literal(count) : source;
    if (std::find(on_bus.begin(), bus_end, read) == bus_end) *bus_end++ = read;
  }
  const bool is_wide_shift =
      opcode == Opcode::v_lshlrev_b64 || opcode == Opcode::v_lshrrev_b64 || opcode == Opcode::v_ashrrev_i64;
  return bus_end - on_bus.begin() > (is_wide_shift ? 1 : 2) ? "it reads too many scalars for the constant bus" : "";
}

bool takes_clamp(const Instruction& instruction, const OpcodeInfo& row) {
  constexpr std::array<std::string_view, 10> kSaturating = {"v_add_nc",  "v_add_co", "v_sub",  "v_mad_", "v_mul_i32",
                                                            "v_mul_u32", "v_sad",    "v_msad", "v_dot",  "v_pk_"};
  if (instruction.encoding == Encoding::sdwa) return row.format != Format::vopc;
  if (row.format == Format::vopc) return is_float(row.sources[1]);
  return is_float(row.result) || is_float(row.sources[0]) ||
         std::ranges::any_of(kSaturating, [&](std::string_view start) { return row.name.starts_with(start); });
}

Fault check_modifiers(const Instruction& instruction, const OpcodeInfo& row, const OperandSizes& sizes) {
  unsigned floats = 0, halves = bytes_of(row.result) == 2 ? 8 : 0, given = 0;
  for (unsigned n = 0; n < 3; ++n) {
    if (sizes.sources[n] == 0) continue;
    given |= 1 << n;
    if (is_float(row.sources[n]) || (instruction.opcode == Opcode::v_cndmask_b32 && n < 2)) floats |= 1 << n;
    if (bytes_of(row.sources[n]) == 2) halves |= 1 << n;
  }
  if (((instruction.neg | instruction.abs | instruction.neg_hi) & ~floats) != 0) return "only a float takes neg or abs";
  if ((instruction.sdwa.sign_extends & floats) != 0) return "only an integer takes sext";
  if (instruction.clamp && !takes_clamp(instruction, row)) return "the instruction has no clamp";
  if (row.format == Format::vop3p) {
    const bool has_abs = instruction.abs != 0, has_neg_hi = instruction.neg_hi != 0;
    if (instruction.omod != 0 || (instruction.op_sel & ~given) != 0 ||
        (row.kind == Kind::mixed ? has_neg_hi : has_abs)) {
      return "packed math has no such modifier";
    }
    return "";
  }
  if (instruction.opcode == Opcode::v_permlane16_b32 || instruction.opcode == Opcode::v_permlanex16_b32) halves = 3;
  if (instruction.op_sel != 0 && (row.format != Format::vop3 || (instruction.op_sel & ~halves) != 0)) {
    return "op_sel is for the 16-bit operands of instructions that have only the 64-bit encoding";
  }
  if (instruction.abs != 0 && row.kind == Kind::carries) return "an instruction with a carry has no abs";
  if (instruction.omod > (is_float(row.result) ? 3 : 0)) return "only a float result takes omod";
  return instruction.neg_hi != 0 ? "neg_hi is for packed math" : "";
}

/// What the three extensions of the 32-bit encoding share with it.
bool has_implied_masks(const Instruction& instruction, const OpcodeInfo& row) {
  return (row.kind != Kind::carries || instruction.carry == kVcc) &&
         (row.sources[2] != Type::Mask || instruction.sources[2] == kVcc) &&
         (row.result != Type::Mask || instruction.destination == kVcc || instruction.encoding == Encoding::sdwa);
}

bool fits_32_bits(const Instruction& instruction, const OpcodeInfo& row) {
  const auto& sources = instruction.sources;
  if (row.format >= Format::vop3 || !has_implied_masks(instruction, row)) return false;
  if ((instruction.neg | instruction.abs | instruction.omod) != 0 || instruction.clamp) return false;
  if (const std::optional<unsigned> place = place_of_constant(instruction.opcode)) {
    return sources[*place].is_literal() && sources[3 - *place].is_vgpr();
  }
  return row.sources[1] == Type::No || sources[1].is_vgpr();
}

bool is_dpp_control(uint32_t control) {
  const uint32_t family = control & ~15u;
  if (family == Dpp::kRowShl || family == Dpp::kRowShr || family == Dpp::kRowRor) return control != family;
  return control < 256 || control == Dpp::kRowMirror || control == Dpp::kRowHalfMirror || family == Dpp::kRowShare ||
         family == Dpp::kRowXmask;
}

Fault check_extension(const Instruction& instruction, const OpcodeInfo& row) {
  const auto is_wide = [](Type type) { return bytes_of(type) == 8; };
  if (row.format >= Format::vop3 || row.kind == Kind::special || row.kind == Kind::hint || is_wide(row.result) ||
      is_wide(row.sources[0]) || place_of_constant(instruction.opcode) ||
      instruction.opcode == Opcode::v_fmac_legacy_f32) {
    return "the instruction has neither DPP nor SDWA";
  }
  if (!has_implied_masks(instruction, row)) return "DPP and SDWA keep their lane masks in VCC";
  const auto& sources = instruction.sources;
  if (instruction.encoding == Encoding::sdwa) {
    const Sdwa& sdwa = instruction.sdwa;
    if (row.kind == Kind::accumulates) return "the instruction has no SDWA";
    if (sources[0].is_literal() || sources[1].is_literal()) return "SDWA takes no literal";
    const bool is_known = std::max({sdwa.destination, sdwa.sources[0], sdwa.sources[1]}) <= Sdwa::dword;
    return is_known && sdwa.unused <= Sdwa::preserve ? "" : "there is no such part of a register";
  }
  if (row.format == Format::vopc) return "a comparison has no DPP";
  if (!sources[0].is_vgpr() || (sources[1].is_present() && !sources[1].is_vgpr())) return "DPP takes only VGPRs";
  if (instruction.clamp || instruction.omod != 0) return "DPP has no output modifier";
  if (instruction.encoding == Encoding::dpp)
    return is_dpp_control(instruction.dpp.control) ? "" : "there is no such DPP control";
  return (instruction.neg | instruction.abs) == 0 && instruction.dpp.control < 1 << 24 ? "" : "DPP8 has only its lanes";
}

Fault check_vector(const Instruction& instruction, const OpcodeInfo& row, const OperandSizes& sizes) {
  for (const Fault fault : {check_vector_operands(instruction, row, sizes), check_modifiers(instruction, row, sizes)}) {
    if (!fault.empty()) return fault;
  }
  switch (encoding_of(instruction)) {
    case Encoding::e32: return fits_32_bits(instruction, row) ? "" : "the operands do not fit the 32-bit encoding";
    case Encoding::e64:
      return row.format == Format::vop1_only || row.format == Format::vop2_only
                 ? "the operands do not fit the 32-bit encoding, and there is no other"
                 : "";
    default: return check_extension(instruction, row);
  }
}

}  // namespace

std::optional<unsigned> place_of_constant(Opcode opcode) {
  if (opcode == Opcode::v_fmamk_f32 || opcode == Opcode::v_fmamk_f16) return 1;
  if (opcode == Opcode::v_fmaak_f32 || opcode == Opcode::v_fmaak_f16) return 2;
  return std::nullopt;
}

Encoding encoding_of(const Instruction& instruction) {
  if (instruction.encoding != Encoding::shortest) return instruction.encoding;
  return fits_32_bits(instruction, info(instruction.opcode)) ? Encoding::e32 : Encoding::e64;
}

std::string_view find_fault(const Instruction& instruction, unsigned wave_size) {
  const OpcodeInfo& row = info(instruction.opcode);
  const OperandSizes sizes = operand_sizes(instruction, wave_size);
  bool agrees = instruction.destination.is_present() == (sizes.destination != 0) &&
                instruction.carry.is_present() == (sizes.carry != 0);
  for (unsigned n = 0; n < 4; ++n) agrees = agrees && instruction.sources[n].is_present() == (sizes.sources[n] != 0);
  if (!agrees) return "an operand is missing, or is one too many";
  if (has_two_literals(instruction)) return "it has two different literals";
  if (row.is_scalar_alu()) return check_scalar(instruction, row, sizes);
  if (row.is_vector_alu()) return check_vector(instruction, row, sizes);
  return row.format == Format::smem ? check_scalar_memory(instruction, row, sizes)
                                    : check_vector_memory(instruction, row, sizes);
}

}  // namespace tachylite::amd

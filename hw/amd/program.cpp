// Decodes each instruction once, into an Op and its Detail.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "base/bits.h"
#include "base/error.h"
#include "hw/amd/decoded.h"
#include "hw/amd/sources.h"

namespace tachylite::amd {
namespace {

const Op* run_illegal(Context& context, const Op* op) {
  const bool is_past_end = op->detail->word == context.code.words.size();
  throw Fault{is_past_end ? "the wave ran past the end of the code"
                          : "an instruction that is illegal, or that is not simulated"};
}

const Op* run_hint(Context& /*context*/, const Op* op) { return op + 1; }

/// The value of a source that is in no register.
std::optional<uint64_t> fixed_value(Operand source, Type type) {
  if (source.is_literal() || source.is_inline_constant()) return value_of(source, type);
  if (source == kNull || !source.is_present()) return 0;
  if (source.code < kSharedBase.code || source.code > kPrivateLimit.code) return std::nullopt;
  const uint64_t aperture = source.code <= kSharedLimit.code ? kSharedAperture : kPrivateAperture;
  return aperture | (source == kSharedLimit || source == kPrivateLimit ? 0xffffffff : 0);
}

uint32_t dpp_source(const Instruction& instruction, uint32_t lane) {
  const uint32_t control = instruction.dpp.control, count = control & 15, row = lane & ~15u, place = lane & 15;
  if (instruction.encoding == Encoding::dpp8) return (lane & ~7u) | (control >> 3 * (lane & 7) & 7);
  if (control < 256) return (lane & ~3u) | (control >> 2 * (lane & 3) & 3);
  switch (control - count) {
    case Dpp::kRowShl: return place + count < 16 ? lane + count : Detail::kNoLane;
    case Dpp::kRowShr: return place >= count ? lane - count : Detail::kNoLane;
    case Dpp::kRowRor: return row | ((place - count) & 15);
    case Dpp::kRowShare: return row | count;
    case Dpp::kRowXmask: return lane ^ count;
    default: return lane ^ (control == Dpp::kRowMirror ? 15 : 7);
  }
}

Preparation preparation_of(const Instruction& instruction, const OpcodeInfo& row, unsigned n) {
  const Type type = row.sources[n];
  const auto has = [n](unsigned bits) { return (bits >> n & 1) != 0; };
  Preparation how{.from = instruction.sources[n], .words = static_cast<uint8_t>(bytes_of(type) == 8 ? 2 : 1)};
  const auto select = [&](unsigned shift, unsigned bits) {
    how.selects = true;
    how.low_shift = shift;
    how.low_mask = low_bits(bits);
  };
  const bool is_pair = row.kind == Kind::packed || type == Type::F16x2 ||
                       (row.format == Format::vop3p && row.kind == Kind::alu && n < 2);
  if (instruction.encoding == Encoding::sdwa && n < 2 && instruction.sdwa.sources[n] != Sdwa::dword) {
    const Sdwa::Part part = instruction.sdwa.sources[n];
    const unsigned bits = part >= Sdwa::word0 ? 16 : 8;
    select(part % 4 * bits, bits);
    if (has(instruction.sdwa.sign_extends)) how.sign = 1 << (bits - 1);
  } else if (row.kind == Kind::mixed) {
    how.widens_half = has(instruction.op_sel_hi);
    if (how.widens_half) select(has(instruction.op_sel) ? 16 : 0, 16);
  } else if (is_pair ? has(instruction.op_sel) || !has(instruction.op_sel_hi)
                     : has(instruction.op_sel) && bytes_of(type) == 2) {
    select(has(instruction.op_sel) ? 16 : 0, 16);
    how.high_shift = has(instruction.op_sel_hi) ? 16 : 0;
    how.high_mask = 0xffff0000;
  }
  const uint32_t sign = bytes_of(type) == 2 || is_pair ? 0x8000 : 0x80000000;
  if (has(instruction.abs)) how.keep = ~sign;
  how.flip = (has(instruction.neg) ? sign : 0) | (is_pair && has(instruction.neg_hi) ? 0x80000000 : 0);
  return how;
}

uint8_t queues_of(const Instruction& instruction, const OpcodeInfo& row) {
  if (row.kind == Kind::fence || row.is_scalar_alu() || row.is_vector_alu()) return 0;
  if (row.format == Format::smem) return 1 << kScalarQueue;
  // What returns nothing is counted by vscnt, on which no register waits.
  const bool is_in_vmcnt = row.is_vector_memory() && instruction.destination.is_present();
  return (is_in_vmcnt ? 1 << kVectorQueue : 0) |
         (row.format == Format::ds || row.format == Format::flat ? 1 << kLdsQueue : 0);
}

class Decoder {
 public:
  Decoder(Program::Code& code, bool has_quick_handlers) : code_(code), has_quick_handlers_(has_quick_handlers) {}

  void decode_all() {
    const std::span<const uint32_t> words = code_.words;
    code_.op_of_word.assign(words.size() + 1, -1);
    code_.details.reserve(words.size() * 3 / 4);
    for (uint32_t word = 0; word <= words.size();) {
      const std::optional<Decoded> decoded = decode(words.subspan(word), code_.wave_size);
      code_.op_of_word[word] = static_cast<int32_t>(code_.details.size());
      Detail& detail = code_.details.emplace_back();
      detail.word = word;
      word += decoded ? decoded->word_count : 1;
      if (!decoded) continue;
      detail.instruction = decoded->instruction;
      detail.row = &info(detail.instruction.opcode);
    }
    code_.ops.resize(code_.details.size());
    for (size_t n = 0; n < code_.ops.size(); ++n) {
      Op& op = code_.ops[n];
      Detail& detail = code_.details[n];
      op.detail = &detail;
      detail.general = run_illegal;
      if (detail.row != nullptr) fill(op, detail);
      if (op.handler == nullptr) op.handler = detail.general;
    }
  }

 private:
  /// With `lanes` copies of each of its words.
  Source constant(uint64_t value, unsigned words, unsigned lanes) {
    const auto [place, is_new] = constants_.try_emplace({value, words * lanes}, code_.constants.size());
    for (unsigned word = 0; word < words && is_new; ++word) {
      code_.constants.insert(code_.constants.end(), lanes, static_cast<uint32_t>(value >> 32 * word));
    }
    // Rows stay aligned for the handlers' loads.
    code_.constants.resize(align_up(code_.constants.size(), 8));
    return {place->second, Space::constants};
  }

  Source plain_source(Operand source, Type type) {
    if (source.is_vgpr()) return {source.index() * code_.wave_size, Space::vgprs};
    const std::optional<uint64_t> value = fixed_value(source, type);
    if (!value) return {source.code, Space::scalars};
    return *value == 0 ? Source{} : constant(*value, 2, 1);
  }

  int32_t place_of(Operand destination) const {
    if (destination.is_vgpr()) return static_cast<int32_t>(destination.index() * code_.wave_size);
    return destination.is_present() && destination != kNull ? destination.code : kSink;
  }

  void note_registers(Op& op, Detail& detail) {
    detail.uses = register_uses(detail.instruction, code_.wave_size);
    detail.queues = queues_of(detail.instruction, *detail.row);
    for (const RegisterUses::Use& use : detail.uses) {
      const Operand first{use.first};
      const uint64_t bits = std::rotl(low_bits(use.count), use.first % 64);
      (first.is_vgpr() ? op.vgpr_bits : op.sgpr_bits) |= bits;
      if (use.is_written) (first.is_vgpr() ? detail.loaded_vgpr_bits : detail.loaded_sgpr_bits) |= bits;
      if (first.is_vgpr()) code_.vgpr_count = std::max(code_.vgpr_count, first.index() + use.count);
    }
  }

  void fill(Op& op, Detail& detail) {
    const Instruction& instruction = detail.instruction;
    const OpcodeInfo& row = *detail.row;
    note_registers(op, detail);
    op.destination = place_of(instruction.destination);
    if (row.kind == Kind::hint || row.kind == Kind::fence) {
      detail.general = row.kind == Kind::hint ? run_hint : run_fence;
    } else if (row.is_scalar_alu()) {
      fill_scalar(op, detail);
    } else if (row.is_vector_alu() && row.kind != Kind::special) {
      fill_vector(op, detail);
    } else {
      fill_other(op, detail);
    }
  }

  void fill_scalar(Op& op, Detail& detail) {
    const Instruction& instruction = detail.instruction;
    const OpcodeInfo& row = *detail.row;
    detail.general = scalar_handler(instruction.opcode);
    for (unsigned n = 0; n < 2; ++n) op.sources[n] = plain_source(instruction.sources[n], row.sources[n]);
    if (row.format == Format::sopk) op.sources[1] = constant(static_cast<uint32_t>(instruction.immediate), 2, 1);
    if (row.kind == Kind::accumulates) op.sources[2] = plain_source(instruction.destination, row.result);
    if (row.kind == Kind::saves_exec || row.kind == Kind::writes_exec) op.sources[2] = {kExec.code, Space::scalars};
    if (row.kind != Kind::branch) return;
    const Op* target = code_.op_at(code_.pc_of(&op) + 4 + 4 * int64_t{instruction.immediate});
    if (target == nullptr) detail.general = run_stray_branch;
    op.destination = target != nullptr ? static_cast<int32_t>(target - &op) : 0;
  }

  void fill_vector(Op& op, Detail& detail) {
    const Instruction& instruction = detail.instruction;
    const OpcodeInfo& row = *detail.row;
    detail.general = run_vector;
    op.clamps = instruction.clamp;
    op.carry = place_of(instruction.carry);
    if (row.result == Type::No) op.destination = kExec.code;
    if (instruction.encoding == Encoding::dpp || instruction.encoding == Encoding::dpp8) fill_dpp(op, detail);
    for (unsigned n = 0; n < 3 && row.sources[n] != Type::No; ++n) {
      const Operand source = n == 2 && row.kind == Kind::accumulates ? instruction.destination : instruction.sources[n];
      const Preparation& how = detail.preparations[n] = preparation_of(instruction, row, n);
      const bool is_modified = how.selects || how.keep != ~0u || how.flip != 0 || (op.prepared >> n & 1) != 0;
      if (row.sources[n] == Type::Mask || (source.is_vgpr() && !is_modified)) {
        op.sources[n] = plain_source(source, row.sources[n]);
      } else if (const auto value = fixed_value(source, how.widens_half ? Type::F16 : row.sources[n])) {
        const unsigned shift = 32 * (how.words - 1);
        const uint64_t last = modify(how, static_cast<uint32_t>(*value >> shift));
        op.sources[n] = constant(last << shift | (*value & low_bits(shift)), how.words, code_.wave_size);
      } else {
        op.prepared |= 1 << n;
        op.sources[n] = {n * Context::kTemporaryWords, Space::temporaries};
      }
    }
    if (has_quick_handlers_) op.handler = quick_arithmetic(detail, code_.wave_size);
  }

  void fill_dpp(Op& op, Detail& detail) {
    const Instruction& instruction = detail.instruction;
    op.prepared = Op::kPermutes | 1;
    detail.dpp_row = static_cast<uint32_t>(code_.constants.size());
    for (uint32_t lane = 0; lane < code_.wave_size; ++lane) {
      code_.constants.push_back(dpp_source(instruction, lane));
      detail.dpp_lanes |=
          uint64_t{1u & instruction.dpp.row_mask >> lane / 16 & instruction.dpp.bank_mask >> lane / 4 % 4} << lane;
    }
  }

  /// Memory, and what moves values between lanes.
  void fill_other(Op& op, Detail& detail) {
    const Instruction& instruction = detail.instruction;
    const OpcodeInfo& row = *detail.row;
    for (unsigned n = 0; n < 3; ++n) op.sources[n] = plain_source(instruction.sources[n], Type::U32);
    if (row.format == Format::smem) {
      detail.general = run_scalar_memory;
    } else if (row.kind == Kind::special) {
      detail.general = run_across_lanes;
      if (row.name.starts_with("v_movrel")) code_.vgpr_count = kVgprCount;
    } else {
      detail.general = run_vector_memory;
      if (!instruction.sources[0].is_present()) op.sources[0] = constant(0, 1, code_.wave_size);
      if (has_quick_handlers_) op.handler = quick_transfer(detail);
    }
  }

  Program::Code& code_;
  const bool has_quick_handlers_;
  /// By value and size.
  std::map<std::pair<uint64_t, unsigned>, uint32_t> constants_;
};

}  // namespace

Program::Program(std::span<const uint32_t> words, unsigned wave_size, uint64_t address, InstructionSet host_cap)
    : code_(new Code{{words.begin(), words.end()}, address, wave_size}) {
  if (wave_size != 32 && wave_size != 64) fail("a wave has 32 or 64 lanes, not {}", wave_size);
  const bool has_quick_handlers = best_instruction_set(host_cap) == InstructionSet::avx2 &&
                                  __builtin_cpu_supports("fma") && __builtin_cpu_supports("f16c");
  Decoder(*code_, has_quick_handlers).decode_all();
}

Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

std::span<const uint32_t> Program::words() const { return code_->words; }
uint64_t Program::address() const { return code_->address; }
unsigned Program::wave_size() const { return code_->wave_size; }

std::string Program::describe(uint64_t pc) const {
  const Op* op = code_->op_at(pc);
  const uint64_t offset = pc - address();
  if (op == nullptr || offset / 4 == words().size()) return fmt::format("{:#x}", offset);
  if (op->detail->row == nullptr) return fmt::format("{:#x}: .long {:#010x}", offset, words()[offset / 4]);
  return fmt::format("{:#x}: {}", offset, to_text(op->detail->instruction, wave_size()));
}

}  // namespace tachylite::amd

#include "compiler/backends/amd/listing.h"

#include <algorithm>
#include <utility>

#include "base/bits.h"
#include "base/error.h"

namespace tachylite::amd::backend {
namespace {

using enum Opcode;
using machine::BlockId;
using Selected = machine::Instruction;

constexpr uint32_t kScratchReach = 2047;

Opcode inverse_of(Opcode branch) {
  constexpr std::pair<Opcode, Opcode> kInverses[] = {{s_cbranch_scc0, s_cbranch_scc1},
                                                     {s_cbranch_execz, s_cbranch_execnz}};
  for (const auto& [one, other] : kInverses) {
    if (branch == one || branch == other) return branch == one ? other : one;
  }
  fail("{} has no inverse", info(branch).name);
}

/// An addend that is the destination allows a shorter encoding.
void accumulate(Instruction& fma) {
  if (fma.opcode != v_fma_f32 || fma.destination != fma.sources[2] || !fma.sources[1].is_vgpr() || fma.neg != 0 ||
      fma.abs != 0 || fma.clamp) {
    return;
  }
  fma.opcode = v_fmac_f32;
  fma.sources[2] = {};
}

class Lister {
 public:
  explicit Lister(const MachineCode& code)
      : code_(code), function_(code.function), end_(static_cast<uint32_t>(function_.blocks.size())) {
    // The VGPRs are: the lanes' values, the spare if it is used, spilled SGPRs, and the wave file.
    bool uses_spare = false;
    for (const BlockId block : function_.order) {
      for (const Selected& instruction : function_.blocks[block].instructions) {
        for (const machine::Operand& operand : instruction.operands()) {
          if (!function_.follows(operand.reg, machine::Flow::lane)) continue;
          const bool is_spare = operand.number == function_.files[lane_file].spare;
          const int size = instruction.kind == Selected::Kind::move
                               ? instruction.operands()[2].value
                               : function_.class_of(operand.reg).size - operand.part;
          uses_spare |= is_spare;
          if (!is_spare) spare_ = std::max<unsigned>(spare_, operand.number + size);
        }
      }
    }
    first_spill_vgpr_ = spare_ + (uses_spare ? 1 : 0);
  }

  Listing run() {
    listing_ = {.lanes = code_.lanes, .label_count = end_ + 1};
    const std::vector<BlockId> layout = machine::lay_out(function_);
    for (size_t index = 0; index < layout.size(); ++index) {
      add_block(layout[index], index + 1 < layout.size() ? layout[index + 1] : end_);
    }
    listing_.lines.push_back({.label = end_});
    add({.opcode = s_endpgm});
    return std::move(listing_);
  }

 private:
  void add(const Instruction& instruction, uint32_t label = 0) { listing_.lines.push_back({instruction, label}); }

  Operand translate(const machine::Operand& operand, unsigned part = 0) const {
    if (operand.reg == machine::Reg::none) {
      return operand.number == 0
                 ? Operand{}
                 : Operand{static_cast<uint16_t>(operand.number - 1), static_cast<uint32_t>(operand.value)};
    }
    const unsigned number = operand.number + part;
    switch (function_.class_of(operand.reg).file) {
      case lane_file: return vgpr(number == function_.files[lane_file].spare ? spare_ : number);
      case wave_file: return vgpr(first_spill_vgpr_ + spill_vgpr_count(code_) + number);
      case scalar_file: return sgpr(number);
      default: fail("two conditions were wanted in SCC at once");
    }
  }

  void add_selected(const Selected& selected) {
    if (opcode_of(selected) == s_nop) return;
    const std::span<const machine::Operand> operands = selected.operands();
    const Modifiers modifiers = modifiers_of(selected);
    Instruction instruction{.opcode = opcode_of(selected),
                            .destination = translate(operands[destination_slot]),
                            .carry = translate(operands[carry_slot]),
                            .immediate = operands[immediate_slot].value,
                            .neg = static_cast<uint8_t>(modifiers.neg),
                            .abs = static_cast<uint8_t>(modifiers.abs),
                            .clamp = modifiers.clamp != 0};
    for (size_t index = 0; index < instruction.sources.size(); ++index) {
      instruction.sources[index] = translate(operands[first_source_slot + index]);
    }
    if (modifiers.has_dpp != 0) {
      instruction.encoding = Encoding::dpp;
      instruction.dpp = {
          .control = modifiers.dpp_control, .bound_control = modifiers.dpp_zeroes != 0, .fetches_inactive = true};
    }
    const OpcodeInfo& row = info(instruction.opcode);
    if (row.format == Format::smem && !instruction.sources[1].is_present()) instruction.sources[1] = kNull;
    if (row.is_vector_memory()) {
      instruction.offen = row.format == Format::mubuf && instruction.sources[0].is_present();
      instruction.dlc = modifiers.coherent != 0;
      instruction.glc = instruction.dlc || (row.kind == Kind::atomic && instruction.destination.is_present());
    }
    accumulate(instruction);
    listing_.lines.push_back({.instruction = instruction, .ends_saved_mask = modifiers.ends_saved_mask != 0});
  }

  void add_move(const machine::Operand& to, const machine::Operand& from, unsigned count) {
    for (unsigned part = 0; part < count; ++part) {
      const Operand destination = translate(to, part);
      const Operand source = translate(from, part);
      const bool is_pair = !destination.is_vgpr() && part + 1 < count && (destination.code | source.code) % 2 == 0;
      add({destination.is_vgpr() ? v_mov_b32 : is_pair ? s_mov_b64 : s_mov_b32, destination, {source}});
      if (is_pair) ++part;
    }
  }

  void add_spill(const machine::Operand& operand, bool stores) {
    const machine::RegisterClass& kind = function_.class_of(operand.reg);
    const Operand first = translate(operand);
    if (kind.file == wave_file) fail("a subgroup operation needs too many registers");
    ++(stores ? listing_.spill_count : listing_.reload_count);
    const uint32_t offset = function_[operand.reg].spill_offset;
    if (kind.file == scalar_file) {
      for (unsigned part = 0; part < kind.size; ++part) {
        const uint32_t slot = offset / 4 + part;
        const Operand holder = vgpr(first_spill_vgpr_ + slot / code_.lanes);
        const Operand lane = constant(slot % code_.lanes);
        add(stores ? Instruction{v_writelane_b32, holder, {translate(operand, part), lane}}
                   : Instruction{v_readlane_b32, translate(operand, part), {holder, lane}});
      }
      return;
    }
    constexpr Opcode kOpcodes[2][4] = {
        {scratch_load_dword, scratch_load_dwordx2, scratch_load_dwordx3, scratch_load_dwordx4},
        {scratch_store_dword, scratch_store_dwordx2, scratch_store_dwordx3, scratch_store_dwordx4}};
    const uint32_t address = code_.scratch_bytes + offset;
    Instruction transfer{.opcode = kOpcodes[stores ? 1 : 0][kind.size - 1]};
    (stores ? transfer.sources[1] : transfer.destination) = first;
    if (address > kScratchReach) {
      transfer.sources[2] = sgpr(kTemporarySgpr);
      add({s_mov_b32, transfer.sources[2], {constant(address)}});
    } else {
      transfer.immediate = static_cast<int32_t>(address);
    }
    add(transfer);
  }

  void add_instruction(const Selected& instruction) {
    if (instruction.kind <= Selected::Kind::effect) return add_selected(instruction);
    const std::span<const machine::Operand> operands = instruction.operands();
    if (instruction.kind == Selected::Kind::move) return add_move(operands[0], operands[1], operands[2].value);
    const std::optional<uint32_t> known = function_[operands[0].reg].constant;
    if (!known) return add_spill(operands[0], instruction.kind == Selected::Kind::spill);
    const Operand destination = translate(operands[0]);
    add({destination.is_vgpr() ? v_mov_b32 : s_mov_b32, destination, {constant(*known)}});
  }

  void add_block(BlockId id, uint32_t next) {
    const machine::Block& block = function_.blocks[id];
    const auto label_of = [&](BlockId target) { return machine::destination(function_, target).value_or(end_); };
    const bool branches = block.successors.size() == 2;
    listing_.lines.push_back({.label = id});
    std::for_each(block.instructions.begin(), block.instructions.end() - (branches ? 1 : 0),
                  [&](const Selected& instruction) { add_instruction(instruction); });
    uint32_t otherwise = block.successors.empty() ? end_ : label_of(block.successors.back());
    if (branches) {
      const Opcode opcode = opcode_of(block.instructions.back());
      uint32_t taken = label_of(block.successors.front());
      const bool inverts = taken == next && otherwise != next;
      if (inverts) std::swap(taken, otherwise);
      if (taken != otherwise) add({.opcode = inverts ? inverse_of(opcode) : opcode}, taken);
    }
    if (otherwise != next) add({.opcode = otherwise == end_ ? s_endpgm : s_branch}, otherwise);
  }

  const MachineCode& code_;
  const machine::Function& function_;
  const uint32_t end_;
  unsigned spare_ = 0;
  unsigned first_spill_vgpr_ = 0;
  Listing listing_;
};

}  // namespace

uint32_t spill_vgpr_count(const MachineCode& code) {
  return divide_rounding_up(code.function.spill_bytes / 4, code.lanes);
}

Listing make_listing(const MachineCode& code) { return Lister(code).run(); }

}  // namespace tachylite::amd::backend

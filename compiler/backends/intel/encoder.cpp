// From allocated machine code to EU instructions: places become registers, and moves, spills and edges become code.
//
// The allocator may want code on the edge along which an `if`, a `break` or their kin skip ahead. They cannot be sent
// anywhere else, since that is where their channels wait. So each way into such a block leaves its number in a marker,
// and the block starts by running the code of the edge that the marker names.
#include "compiler/backends/intel/encoder.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "base/error.h"
#include "compiler/backends/intel/listing.h"
#include "hw/intel/message.h"
#include "hw/intel/simulator.h"

namespace tachylite::intel::backend {
namespace {

using machine::BlockId;
using Kind = machine::Instruction::Kind;
using Label = Listing::Label;

constexpr unsigned kDwordsPerRegister = kRegisterBytes / 4;
/// A scratch message's offset has 12 bits.
constexpr uint32_t kScratchMessageReach = 4096;
constexpr unsigned kOwordBytes = 16;
constexpr Operand kSpareWord = source(kWordsRegister, Type::uw, kScalar, kFlagWords);
constexpr Operand kMarker = source(kWordsRegister, Type::ud, kScalar, kDwordsPerRegister - 1);

Label label_of(BlockId block) { return static_cast<Label>(block); }

Operand written(Operand operand) {
  operand.region = {0, 1, 1};
  return operand;
}

Operand flag_place(unsigned number) {
  return number <= kSpareFlag ? flag_operand(number)
                              : source(kWordsRegister, Type::uw, kScalar, number - kSpareFlag - 1);
}

class Encoder {
 public:
  Encoder(const MachineCode& code, BlockId first_edge_block)
      : code_(code),
        function_(code.function),
        first_edge_block_(first_edge_block),
        listing_(2 * function_.blocks.size()),
        facts_(function_.blocks.size()) {}

  std::vector<Instruction> run() {
    study_edges();
    const Operand control = special(File::control, Type::ud);
    listing_.add({.opcode = Opcode::or_,
                  .no_mask = true,
                  .dst = written(control),
                  .src = {control, immediate(Type::ud, kKeepDenormals)},
                  .thread_control = ThreadControl::yield});
    for (const bool is_cold : {false, true}) {
      for (const BlockId block : function_.order) {
        if (function_.blocks[block].is_cold == is_cold && !facts_[block].is_marked_edge) encode_block(block);
      }
    }
    return listing_.finish();
  }

 private:
  struct Facts {
    /// A `goto` or its kin names it, so it must start with an instruction at which channels can wait.
    bool is_landing = false;
    bool has_endif = false;
    bool is_marked_edge = false;
    /// The block of the `while` that it follows. A jump from within that loop goes by way of the `while`.
    std::optional<BlockId> after_while;
    /// The predecessors whose edges have code, and the blocks that hold it.
    std::vector<std::pair<BlockId, BlockId>> marked_edges;
  };

  const Instruction& form_of(const machine::Instruction& instruction) const {
    return code_.forms[instruction.modifiers];
  }
  Label while_label(BlockId block) const { return label_of(static_cast<BlockId>(function_.blocks.size()) + block); }
  BlockId beyond(BlockId block) const {
    return facts_[block].is_marked_edge ? function_.blocks[block].successors[0] : block;
  }

  static bool is_branch(const machine::Instruction& instruction) {
    return instruction.kind == Kind::effect && instruction.opcode == Action::branch;
  }
  const machine::Instruction* branch_of(BlockId block) const {
    const std::vector<machine::Instruction>& instructions = function_.blocks[block].instructions;
    const auto found = std::ranges::find_if(instructions.rbegin(), instructions.rend(), is_branch);
    return found != instructions.rend() ? &*found : nullptr;
  }

  void study_edges() {
    for (const BlockId block : code_.endifs) facts_[block].has_endif = true;
    for (const auto& [latch, after] : code_.whiles) facts_[after].after_while = latch;
    for (const BlockId block : function_.order) {
      const machine::Instruction* last = branch_of(block);
      const std::vector<BlockId>& successors = function_.blocks[block].successors;
      const Opcode opcode = last != nullptr ? form_of(*last).opcode : Opcode::nop;
      if (opcode == Opcode::jmpi) continue;
      for (const BlockId edge : successors) {
        if (edge < first_edge_block_) continue;
        if (last == nullptr) fail("the allocator wants code on an edge of a while");
        facts_[edge].is_marked_edge = true;
        facts_[beyond(edge)].marked_edges.emplace_back(block, edge);
      }
      if (opcode == Opcode::goto_ || opcode == Opcode::break_ || opcode == Opcode::join) {
        Facts& target = facts_[beyond(successors[0])];
        target.is_landing |= !target.after_while;
      }
      if (opcode == Opcode::goto_) facts_[form_of(*last).uip].is_landing = true;
    }
  }

  void move(const Operand& to, const Operand& from, unsigned size = 1) {
    listing_.add({.opcode = Opcode::mov,
                  .size = static_cast<uint8_t>(size),
                  .no_mask = true,
                  .dst = written(to),
                  .src = {from}});
  }

  void jump(Label label) { listing_.add({.opcode = Opcode::jmpi, .no_mask = true, .jip = label}); }

  /// As dwords, or as the word of a flag.
  Operand place_of(const machine::Operand& operand, unsigned part = 0) const {
    const unsigned number = operand.number + part;
    switch (function_.class_of(operand.reg).file) {
      case vectors: return source(number, Type::ud);
      case scalars: return source(code_.first_scalar_register, Type::ud, kScalar, number);
      default: return flag_place(number);
    }
  }

  void fill(Operand& field, const machine::Operand& operand) const {
    const Operand place = place_of(operand);
    field.file = place.file;
    field.number += place.number;
    field.offset_bytes += place.offset_bytes;
  }

  /// Flags that are not in a flag register go through the spare one.
  Instruction placed(const machine::Instruction& instruction, std::optional<Operand>& flag_home) {
    Instruction made = form_of(instruction);
    for (const machine::Operand& operand : instruction.operands()) {
      if (operand.value != flag_field) {
        fill(operand.value == destination_field ? made.dst : made.src[operand.value], operand);
        continue;
      }
      made.flag = static_cast<uint8_t>(std::min<unsigned>(operand.number, kSpareFlag));
      if (operand.number <= kSpareFlag) continue;
      if (operand.reads()) move(flag_operand(kSpareFlag), flag_place(operand.number));
      if (operand.writes()) flag_home = flag_place(operand.number);
    }
    if (made.src[1].file == File::flag) {
      Operand plain = made.src[1];
      plain.negate = false;
      move(kSpareWord, plain);
      made.src[1] = made.src[1].negate ? -kSpareWord : kSpareWord;
    }
    return made;
  }

  /// a0 has an address for each of 16 channels, but a move of qwords takes only eight.
  void encode_gather(const Instruction& whole) {
    const unsigned step = std::min<unsigned>(whole.size, 2 * kRegisterBytes / size_of(whole.dst.type));
    for (unsigned first = 0; first < whole.size; first += step) {
      const Operand& offsets = whole.src[1];
      listing_.add({.opcode = Opcode::add,
                    .size = static_cast<uint8_t>(step),
                    .no_mask = true,
                    .dst = written(special(File::address, Type::uw)),
                    .src = {source(offsets.number, Type::uw, offsets.region,
                                   (offsets.offset_bytes + source_offset(offsets, first)) / 2),
                            immediate(Type::uw, uint64_t{whole.src[0].number} * kRegisterBytes)}});
      Instruction part = whole;
      part.size = static_cast<uint8_t>(step);
      part.first_channel = static_cast<uint8_t>(first);
      part.dst.number += first * size_of(whole.dst.type) / kRegisterBytes;
      part.src = {Operand{.file = File::general,
                          .type = whole.src[0].type,
                          .region = step == 1 ? kScalar : Region{Region::kAddressPerRow, 1, 0},
                          .indirect = true}};
      listing_.add(part);
    }
  }

  void encode_move(const machine::Operand& to, const machine::Operand& from, unsigned count) {
    const bool is_vector = function_.class_of(to.reg).file == vectors;
    for (unsigned part = 0; part < count;) {
      const unsigned now = is_vector && count - part >= 2 ? 2 : 1;
      move(place_of(to, part), place_of(from, part), is_vector ? now * kDwordsPerRegister : 1);
      part += now;
    }
  }

  /// `count` is 1, 2 or 4.
  void transfer_registers(bool writes, unsigned first, unsigned count, uint32_t slot) {
    Message message{.kind = MessageKind::scratch,
                    .write = writes,
                    .count = static_cast<uint8_t>(count),
                    .offset = static_cast<uint16_t>(slot)};
    unsigned header = 0;
    if (slot + count > kScratchMessageReach) {
      constexpr unsigned kOwords = kRegisterBytes / kOwordBytes;
      message = {.kind = MessageKind::block, .write = writes, .count = static_cast<uint8_t>(count * kOwords)};
      header = kHeaderRegister;
      move(source(header, Type::ud), source(0, Type::ud), kDwordsPerRegister);
      move(source(header, Type::ud, kScalar, 2), immediate(Type::ud, uint64_t{slot} * kOwords));
    }
    Instruction sent = writes ? send(message, {}, header, first) : send(message, first, header);
    sent.size = count == 1 ? 8 : 16;
    sent.no_mask = true;
    listing_.add(sent);
  }

  /// A scalar or a flag takes a whole register of scratch memory, and passes through one on its way.
  void encode_spill(const machine::Operand& operand, bool writes) {
    const machine::RegisterClass& kind = function_.class_of(operand.reg);
    const uint32_t slot = (code_.private_bytes + function_[operand.reg].spill_offset) / kRegisterBytes;
    if (kind.file == vectors) {
      for (unsigned part = 0; part < kind.size;) {
        const unsigned count = std::min(std::bit_floor(kind.size - part), 4u);
        transfer_registers(writes, operand.number + part, count, slot + part);
        part += count;
      }
      return;
    }
    Operand place = place_of(operand);
    if (kind.size == 2) place.type = Type::uq;
    const Operand staged = source(kStagingRegister, place.type, kScalar);
    if (writes) move(staged, place);
    transfer_registers(writes, kStagingRegister, 1, slot);
    if (!writes) move(place, staged);
  }

  void encode(const machine::Instruction& instruction) {
    const std::span<const machine::Operand> operands = instruction.operands();
    if (instruction.kind == Kind::move) return encode_move(operands[0], operands[1], operands[2].value);
    if (instruction.kind == Kind::spill || instruction.kind == Kind::reload) {
      const std::optional<uint32_t> constant = function_[operands[0].reg].constant;
      if (!constant) return encode_spill(operands[0], instruction.kind == Kind::spill);
      Operand place = place_of(operands[0]);
      if (function_.class_of(operands[0].reg).size == 2) place.type = Type::uq;
      return move(place, immediate(place.type, code_.constants[*constant]));
    }
    std::optional<Operand> flag_home;
    const Instruction made = placed(instruction, flag_home);
    instruction.opcode == gather ? encode_gather(made) : listing_.add(made);
    if (flag_home) move(*flag_home, flag_operand(kSpareFlag));
  }

  void encode_marked_edges(BlockId block) {
    for (const auto& [from, edge] : facts_[block].marked_edges) {
      const Label after = listing_.new_label();
      listing_.add({.opcode = Opcode::cmp,
                    .no_mask = true,
                    .flag = kSpareFlag,
                    .condition = Condition::ne,
                    .dst = null(),
                    .src = {kMarker, immediate(Type::ud, from)}});
      listing_.add(
          {.opcode = Opcode::jmpi, .no_mask = true, .predicate = Predicate::normal, .flag = kSpareFlag, .jip = after});
      for (const machine::Instruction& instruction : function_.blocks[edge].instructions) encode(instruction);
      listing_.bind(after);
    }
  }

  void encode_branch(BlockId block, const machine::Instruction& instruction, bool is_endif) {
    const std::vector<BlockId>& successors = function_.blocks[block].successors;
    std::optional<Operand> unused;
    Instruction made = placed(instruction, unused);
    const BlockId target = beyond(successors[0]);
    const std::optional<BlockId> latch = made.opcode != Opcode::jmpi ? facts_[target].after_while : std::nullopt;
    made.jip = latch ? while_label(*latch) : label_of(target);
    if (is_endif) made.opcode = Opcode::endif;
    if (made.opcode == Opcode::break_) made.uip = while_label(made.uip);
    if (made.opcode == Opcode::while_) listing_.bind(while_label(block));
    listing_.add(made);
    if (successors.size() > 1) jump(label_of(beyond(successors[1])));
  }

  void encode_block(BlockId block) {
    const machine::Block& code = function_.blocks[block];
    const Facts& facts = facts_[block];
    const machine::Instruction* last = branch_of(block);
    const bool sets_marker = std::ranges::any_of(
        code.successors, [&](BlockId successor) { return !facts_[beyond(successor)].marked_edges.empty(); });
    // Channels can wait at the block's own branch, if nothing comes before that.
    const Opcode opcode = last != nullptr ? form_of(*last).opcode : Opcode::nop;
    const bool lands_on_branch = code.instructions.size() == 1 && facts.marked_edges.empty() && !sets_marker &&
                                 (opcode == Opcode::join || opcode == Opcode::else_ || opcode == Opcode::while_);

    listing_.bind(label_of(block));
    // A loop that never goes round has no `while`.
    if (facts.after_while && !listing_.is_bound(while_label(*facts.after_while))) {
      listing_.bind(while_label(*facts.after_while));
    }
    if ((facts.has_endif || facts.is_landing) && !lands_on_branch) {
      const Label next = listing_.new_label();
      listing_.add({.opcode = facts.has_endif ? Opcode::endif : Opcode::join,
                    .size = static_cast<uint8_t>(code_.lanes),
                    .jip = next});
      listing_.bind(next);
    }
    encode_marked_edges(block);
    for (const machine::Instruction& instruction : code.instructions) {
      if (&instruction != last) encode(instruction);
    }
    if (sets_marker) move(kMarker, immediate(Type::ud, block));
    if (last != nullptr) return encode_branch(block, *last, facts.has_endif && lands_on_branch);
    // A loop's header has no code, and its first edge stands for the end of a `while`.
    if (!code.successors.empty()) return jump(label_of(code.successors.back()));
    move(source(kStagingRegister, Type::ud), source(0, Type::ud), kDwordsPerRegister);
    listing_.add(send({.kind = MessageKind::end_of_thread}, {}, kStagingRegister));
  }

  const MachineCode& code_;
  const machine::Function& function_;
  const BlockId first_edge_block_;
  Listing listing_;
  std::vector<Facts> facts_;
};

}  // namespace

std::vector<Instruction> assemble(const MachineCode& code, BlockId first_edge_block) {
  return Encoder(code, first_edge_block).run();
}

}  // namespace tachylite::intel::backend

#include "compiler/backends/libresoc/encoder.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <optional>
#include <utility>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/libresoc/call.h"
#include "compiler/backends/libresoc/listing.h"

namespace tachylite::libresoc::backend {
namespace {

using Kind = machine::Instruction::Kind;
using Label = Listing::Label;
using machine::BlockId;

/// Never allocated. r0 cannot be a base address.
constexpr int kSpare = 0;
constexpr int kSpareBase = kUnitLanesRegister;

/// With barriers, these follow the last frame.
constexpr int64_t kReturnAddressOffset = 0;
constexpr int64_t kRunningCountOffset = 8;

constexpr uint64_t kMaxMemoryBytes = uint64_t{1} << 30;

bool is_short(int64_t number) { return number == static_cast<int16_t>(number); }

Mask mask_in(uint16_t reg, bool is_inverted) {
  if (reg == 3) return is_inverted ? Mask::not_r3 : Mask::r3;
  if (reg == 10) return is_inverted ? Mask::not_r10 : Mask::r10;
  return is_inverted ? Mask::not_r30 : Mask::r30;
}

class Encoder {
 public:
  explicit Encoder(const MachineCode& code)
      : code_(code),
        function_(code.function),
        listing_(function_.blocks.size()),
        data_(code.data),
        pooled_(code.constants.size()),
        frame_bytes_(code.scratch_bytes + kSpillOffset + align_up(function_.spill_bytes, kStagingBytes)),
        first_frame_(code.frames_offset + code.scratch_bytes),
        frames_end_(code.frames_offset + frame_bytes_ * code.frame_count),
        next_subgroup_(listing_.new_label()),
        barrier_(listing_.new_label()) {}

  Binary run() {
    const uint64_t memory_bytes = frames_end_ + kStagingBytes;
    if (memory_bytes > kMaxMemoryBytes) {
      fail("a workgroup needs {} bytes of memory; the limit is {}", memory_bytes, kMaxMemoryBytes);
    }
    emit({Opcode::setvl, {0, 0, code_.lanes, 0, 1, 1}});
    add_immediate(kFrameRegister, kMemoryRegister, first_frame_);
    code_.frame_count > 1 ? start_workgroup() : start_subgroups();
    emit_blocks();

    const MachineCode::Statistics& counts = code_.statistics;
    Binary binary{.code = listing_.finish(), .data = data_, .memory_bytes = static_cast<uint32_t>(memory_bytes)};
    binary.statistics = {
        {"Instructions", "Machine instructions, slow paths included", listing_.instruction_count()},
        {"Vector instructions", "Those with an SVP64 prefix", listing_.vector_count()},
        {"Spills", "Instructions that save a register, or a run of them, in the frame", spill_count_},
        {"Reloads", "Instructions that read a saved register or run", reload_count_},
        {"Execution width", "Elements in a vector: VL", code_.lanes},
        {"Unit stride accesses", "Vector loads and stores whose lanes are adjacent", counts.unit_stride_accesses},
        {"Element stride accesses", "Those whose lanes lie another known stride apart", counts.element_stride_accesses},
        {"Scattered accesses", "Those with an address for each lane", counts.scattered_accesses},
        {"Working memory", "Bytes reserved on each core for shared, scratch and saved values", memory_bytes},
    };
    return binary;
  }

 private:
  /// Adds a prefix if an operand needs one, and goes through the spare base if a displacement is out of reach.
  void emit(Instruction instruction) {
    if (!instruction.prefix && std::ranges::any_of(instruction.operands, &Operand::is_vector))
      instruction.prefix.emplace();
    Operand& displacement = instruction.operands[1];
    Operand& base = instruction.operands[2];
    if (instruction.form().mode_class == ModeClass::displaced && !fits(instruction.opcode, 1, displacement, false)) {
      add_immediate(kSpareBase, base.value, displacement.value);
      displacement = 0;
      base = kSpareBase;
    }
    listing_.add(instruction);
  }

  void add_immediate(int64_t to, int64_t from, int64_t number) {
    const int64_t low = static_cast<int16_t>(number);
    if (number != low) emit({Opcode::addis, {to, std::exchange(from, to), (number - low) >> 16}});
    if (low != 0 || number == 0) emit({Opcode::addi, {to, from, low}});
  }

  // Without barriers the subgroups run one after another, in one frame.
  void start_subgroups() {
    const Label test = listing_.new_label();
    emit({Opcode::addi, {kSpareBase, 0, 0}});
    listing_.jump(test);
    listing_.bind(next_subgroup_);
    emit({Opcode::lwz, {kSpareBase, kFirstInvocationOffset, kFrameRegister}});
    emit({Opcode::addi, {kSpareBase, kSpareBase, code_.lanes}});
    listing_.bind(test);
    emit({Opcode::lwz, {kSpare, offsetof(abi::KernelArguments, invocation_count), kMemoryRegister}});
    emit({Opcode::cmpl, {0, 0, kSpareBase, kSpare}});
    emit({Opcode::bclr, {kIfClear, less, 0}});
    emit({Opcode::stw, {kSpareBase, kFirstInvocationOffset, kFrameRegister}});
  }

  // With barriers each subgroup has a frame, and is a coroutine: a barrier is a call that returns into the next
  // subgroup that has not ended. By the time that the turn comes round again, all have reached the barrier.
  void start_workgroup() {
    const Label set_up = listing_.new_label();
    const Label next_frame = listing_.new_label();
    const Label advance = listing_.new_label();
    const Label resume = listing_.new_label();
    constexpr int kIndex = 4;
    constexpr int kLimit = 5;
    const int64_t last_frame = first_frame_ + frame_bytes_ * (code_.frame_count - 1);

    emit({Opcode::mfspr, {kSpare, kSprLr}});
    emit({Opcode::std, {kSpare, frames_end_ + kReturnAddressOffset, kMemoryRegister}});
    emit({Opcode::addi, {kSpare, 0, code_.frame_count}});
    emit({Opcode::stw, {kSpare, frames_end_ + kRunningCountOffset, kMemoryRegister}});
    // The call leaves in LR the address at which each subgroup starts.
    listing_.jump(set_up, true);
    listing_.jump(function_.order.front());
    listing_.bind(set_up);
    emit({Opcode::mfspr, {kSpare, kSprLr}});
    emit({Opcode::addi, {kIndex, 0, 0}});
    listing_.bind(next_frame);
    emit({Opcode::std, {kSpare, kResumeOffset, kFrameRegister}});
    emit({Opcode::stw, {kIndex, kFirstInvocationOffset, kFrameRegister}});
    add_immediate(kFrameRegister, kFrameRegister, frame_bytes_);
    emit({Opcode::addi, {kIndex, kIndex, code_.lanes}});
    emit({Opcode::cmpli, {0, 0, kIndex, code_.frame_count * code_.lanes}});
    listing_.branch(kIfSet, less, next_frame);
    listing_.jump(advance);

    listing_.bind(next_subgroup_);
    emit({Opcode::addi, {kSpare, 0, 0}});
    emit({Opcode::std, {kSpare, kResumeOffset, kFrameRegister}});
    emit({Opcode::lwz, {kIndex, frames_end_ + kRunningCountOffset, kMemoryRegister}});
    emit({Opcode::addi, {kIndex, kIndex, -1}});
    emit({Opcode::stw, {kIndex, frames_end_ + kRunningCountOffset, kMemoryRegister}});
    emit({Opcode::cmpli, {0, 0, kIndex, 0}});
    listing_.branch(kIfClear, equal, advance);
    emit({Opcode::ld, {kSpare, frames_end_ + kReturnAddressOffset, kMemoryRegister}});
    emit({Opcode::mtspr, {kSprLr, kSpare}});
    emit({Opcode::bclr, {kAlways, 0, 0}});

    listing_.bind(barrier_);
    emit({Opcode::mfspr, {kSpare, kSprLr}});
    emit({Opcode::std, {kSpare, kResumeOffset, kFrameRegister}});
    listing_.bind(advance);
    add_immediate(kFrameRegister, kFrameRegister, frame_bytes_);
    add_immediate(kLimit, kMemoryRegister, last_frame);
    emit({Opcode::cmpl, {0, 1, kFrameRegister, kLimit}});
    listing_.branch(kIfClear, greater, resume);
    add_immediate(kFrameRegister, kMemoryRegister, first_frame_);
    listing_.bind(resume);
    emit({Opcode::ld, {kSpare, kResumeOffset, kFrameRegister}});
    emit({Opcode::cmpli, {0, 1, kSpare, 0}});
    listing_.branch(kIfSet, equal, advance);
    emit({Opcode::mtspr, {kSprLr, kSpare}});
    emit({Opcode::bclr, {kAlways, 0, 0}});
  }

  Class class_of(const machine::Operand& operand) const {
    return static_cast<Class>(function_[operand.reg].register_class);
  }
  bool is_float(const machine::Operand& operand) const {
    return class_of(operand) == fpr || class_of(operand) == fpr_run;
  }

  Operand translate(const machine::Operand& operand) const {
    if (operand.reg == machine::Reg::none) return operand.value;
    if (class_of(operand) == condition) return {operand.value % kFieldPerLane, operand.value >= kFieldPerLane};
    return {operand.number, class_of(operand) == gpr_run || class_of(operand) == fpr_run};
  }

  void emit_constant(const machine::Operand& operand, uint32_t constant) {
    const std::vector<uint64_t>& bits = code_.constants[constant];
    const auto number = static_cast<int64_t>(bits.front());
    if (class_of(operand) == gpr && (is_short(number) || (number % 65536 == 0 && is_short(number / 65536)))) {
      return add_immediate(operand.number, 0, number);
    }
    const auto real = std::bit_cast<double>(number);
    if (class_of(operand) == fpr && std::fabs(real) < 0x1p127 && static_cast<float>(real) == real) {
      const auto single = std::bit_cast<uint32_t>(static_cast<float>(real));
      if (single % 65536 == 0) return emit({Opcode::fmvis, {operand.number, single >> 16}});
    }
    if (!pooled_[constant]) {
      pooled_[constant] = data_.size();
      data_.resize(data_.size() + bits.size() * sizeof(uint64_t));
      std::memcpy(&data_[*pooled_[constant]], bits.data(), bits.size() * sizeof(uint64_t));
    }
    emit({is_float(operand) ? Opcode::lfd : Opcode::ld, {translate(operand), *pooled_[constant], kDataRegister}});
  }

  void emit_selected(const machine::Instruction& selected) {
    Instruction instruction;
    instruction.opcode = static_cast<Opcode>(selected.opcode);
    unsigned count = 0;
    for (const machine::Operand& operand : selected.operands()) {
      if (operand.special) {
        const bool zeroes = (selected.modifiers & zeroing) != 0;
        instruction.prefix = {.mask = mask_in(operand.number, (selected.modifiers & inverted_mask) != 0),
                              .zero_destination = zeroes,
                              .zero_source = zeroes};
      } else if (count < instruction.form().operand_count) {
        // Any further ones are condition fields that it reads or writes without naming them.
        instruction.operands[count++] = translate(operand);
      }
    }
    if ((selected.modifiers & element_stride) != 0) {
      instruction.prefix = instruction.prefix.value_or(Prefix{});
      instruction.prefix->element_stride = true;
    }
    const auto& operands = instruction.operands;
    if (instruction.opcode == Opcode::addi && !operands[0].is_vector) {
      return add_immediate(operands[0].value, operands[1].value, operands[2].value);
    }
    emit(instruction);
  }

  void emit_instruction(const machine::Instruction& instruction) {
    if (instruction.kind == Kind::pure || instruction.kind == Kind::effect) return emit_selected(instruction);
    if (instruction.kind == Kind::call) return listing_.jump(barrier_, true);
    const machine::Operand& first = instruction.operands().front();
    const machine::VirtualRegister& reg = function_[first.reg];
    if (class_of(first) == condition) fail("two comparisons' results were wanted at once");
    if (instruction.kind == Kind::move) {
      const Operand from = translate(instruction.operands()[1]);
      return emit(is_float(first) ? Instruction(Opcode::fmr, {translate(first), from})
                                  : Instruction(Opcode::or_, {translate(first), from, from}));
    }
    if (reg.constant) return emit_constant(first, *reg.constant);
    const bool stores = instruction.kind == Kind::spill;
    ++(stores ? spill_count_ : reload_count_);
    const Opcode opcode = is_float(first) ? (stores ? Opcode::stfd : Opcode::lfd) : (stores ? Opcode::std : Opcode::ld);
    emit({opcode, {translate(first), kSpillOffset + reg.spill_offset, kFrameRegister}});
  }

  Label destination(BlockId block) const { return machine::destination(function_, block).value_or(next_subgroup_); }

  void emit_block(BlockId id, std::optional<Label> next) {
    const machine::Block& block = function_.blocks[id];
    const bool branches = block.successors.size() == 2;
    listing_.bind(id);
    std::for_each(block.instructions.begin(), block.instructions.end() - (branches ? 1 : 0),
                  [&](const machine::Instruction& instruction) { emit_instruction(instruction); });
    Label otherwise = block.successors.empty() ? next_subgroup_ : destination(block.successors.back());
    if (branches) {
      const std::span<const machine::Operand> operands = block.instructions.back().operands();
      Label taken = destination(block.successors.front());
      const bool inverts = taken == next;
      if (inverts) std::swap(taken, otherwise);
      listing_.branch((operands[0].value == kIfSet) != inverts ? kIfSet : kIfClear, operands[1].value, taken);
    }
    if (otherwise != next) listing_.jump(otherwise);
  }

  void emit_blocks() {
    const std::vector<BlockId> layout = machine::lay_out(function_);
    for (size_t index = 0; index < layout.size(); ++index) {
      emit_block(layout[index], index + 1 < layout.size() ? std::optional(layout[index + 1]) : std::nullopt);
    }
  }

  const MachineCode& code_;
  const machine::Function& function_;
  Listing listing_;
  std::vector<uint8_t> data_;
  /// Where each constant is in the data, once it has been put there.
  std::vector<std::optional<int64_t>> pooled_;
  const int64_t frame_bytes_;
  const int64_t first_frame_;
  const int64_t frames_end_;
  const Label next_subgroup_;
  const Label barrier_;
  uint32_t spill_count_ = 0;
  uint32_t reload_count_ = 0;
};

}  // namespace

Binary encode_kernel(const MachineCode& code) { return Encoder(code).run(); }

}  // namespace tachylite::libresoc::backend

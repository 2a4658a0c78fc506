// A decoded program, and what the simulator's parts share while they run it.
//
// Every instruction has a Detail, which the general code executes in any mode. It also has a small Op, whose handler
// does the common case quickly and otherwise falls back on the general code.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hw/libresoc/meanings.h"
#include "hw/libresoc/simulator.h"

namespace tachylite::libresoc {

// Where SVSTATE keeps its fields, counted from the low end.
inline constexpr unsigned kSourceStepAt = 43, kDestinationStepAt = 36, kDestinationSubstepAt = 34,
                          kSourceSubstepAt = 32;
inline constexpr uint64_t kSteps = low_bits(18) << 32;
inline constexpr uint64_t kRemapEnables = uint64_t{31} << 17;
inline constexpr uint64_t kPack = 1 << 10, kUnpack = 1 << 9, kVerticalFirst = 1;

/// A register operand.
struct Place {
  File file = File::none;
  bool is_vector = false;
  bool zero_for_r0 = false;
  uint16_t number = 0;
};

struct Context;
struct Op;
struct Plan;

/// Executes an Op and, through tail calls, the rest of its block. Returns the next block, or null to stop.
using Handler = const Op* (*)(State& state, const Op* op, Context& context);

struct Detail {
  uint64_t address = 0;
  /// Nothing for an illegal word, or for the end of a block.
  std::optional<Instruction> instruction;
  const Meaning* meaning = nullptr;
  /// For a load or a store this is the data, and the sources are RA and RB.
  Place destination;
  std::array<Place, 3> sources;
  std::array<uint64_t, 3> immediates{};
  /// What a zeroing instruction's handler runs for the enabled elements.
  Handler inner = nullptr;
  /// Only for a planned handler.
  std::shared_ptr<const Plan> plan;
};

/// A place past the last GPR, which always holds zero.
inline constexpr uint8_t kZeroRegister = kRegisterCount + kRegisterSlack - 1;
inline constexpr uint8_t kNoQuickLength = 255;

struct alignas(32) Op {
  Handler handler = nullptr;
  /// Register numbers, as in the Detail.
  uint16_t d = 0;
  std::array<uint16_t, 3> s{};
  /// The immediates. A branch has its target's distance in Ops in `j`.
  int32_t i = 0;
  int32_t j = 0;
  uint8_t k = 0;
  /// The mask is this GPR, exclusive-or `mask_inversion`.
  uint8_t mask_register = kZeroRegister;
  int8_t mask_inversion = -1;
  /// The longest VL at which the handler is right.
  uint8_t longest = kNoQuickLength;
  /// The instructions from here to the end of the block.
  uint8_t remaining = 0;
  bool records = false;
  bool has_target = false;
  /// Which of a Context's near regions this last used. It is only a guess, which threads share.
  mutable uint8_t region_hint = 0;
};

struct Program::Decoded {
  std::vector<uint32_t> words;
  uint64_t address = 0;
  Conventions conventions;
  std::vector<Op> ops;
  /// One for each Op.
  std::vector<Detail> details;
  /// For each word, and for the end of the code, its Op; kInsideInstruction for a suffix.
  std::vector<uint32_t> op_of_word;
  static constexpr uint32_t kInsideInstruction = ~uint32_t{0};

  const Detail& detail(const Op* op) const { return details[op - ops.data()]; }
  /// Null if no instruction starts there.
  const Op* op_at(uint64_t target) const {
    const uint64_t word = std::rotr(target - address, 2);
    return word < op_of_word.size() && op_of_word[word] != kInsideInstruction ? &ops[op_of_word[word]] : nullptr;
  }
};

/// Thrown by an instruction that cannot complete, and caught by `run`.
struct Fault {
  const Detail* detail;
  std::string cause;
  std::optional<uint64_t> stray_address;
};

/// The state of one run.
struct Context {
  static constexpr unsigned kNearRegions = 16;

  Context(const Program::Decoded& program, const Memory& memory);

  /// Call after changing SVSTATE or XER.
  void refresh(const State& state);
  /// The host's address of these bytes, if one region holds them all. Notes the region in the instruction's Op.
  std::byte* reach(const Detail& detail, uint64_t address, uint64_t size_bytes, bool writes);

  /// VL; or kNoQuickLength if it is 0, or anything else in the state needs the general code.
  uint8_t quick_length = kNoQuickLength;
  /// One bit for each element below VL.
  uint64_t lanes = 0;
  /// The element operations so far, less one for each instruction.
  uint64_t extra_elements = 0;
  /// Where the stores of disabled elements go.
  uint64_t discarded = 0;
  const Program::Decoded& program;
  const Memory& memory;
  /// The memory's first regions, and then the others that were last used.
  std::array<Region, kNearRegions> near;
  unsigned fixed_regions = 0;
  unsigned next_region = 0;

  struct Reservation {
    uint64_t address;
    uint64_t value;
    uint8_t size_bytes;
  };
  std::optional<Reservation> reservation;
  std::optional<uint32_t> system_call;
  /// Where accesses are noted for an observer, or null.
  std::vector<Step::Transfer>* transfers = nullptr;
};

/// Executes any instruction, and returns the address of the next.
uint64_t execute(State& state, const Detail& detail, Context& context);
/// Executes any instruction that is not of Kind::control, and `svstep`, leaving out the elements below `first`.
void execute_elements(State& state, const Detail& detail, Context& context, unsigned first = 0);
/// One bit for each element below VL that the mask enables.
uint64_t enabled_elements(const State& state, const Detail& detail, const Context& context, Mask mask);
void apply_rounding_mode(const State& state);

/// The handler of last resort.
const Op* run_generally(State& state, const Op* op, Context& context);
/// Sets the program counter, and returns its Op; null for the exit address.
const Op* jump(State& state, const Op* op, Context& context, uint64_t target);

// Each of these gives the quickest handler that it has for the instruction, or null, and may adjust the Op.
Handler scalar_handler(const Detail& detail, Op& op);
Handler control_handler(const Detail& detail, Op& op);
Handler vector_handler(Detail& detail, Op& op);
Handler planned_handler(Detail& detail, Op& op, const Conventions& conventions);

TL_INLINE const Op* run_next(State& state, const Op* op, Context& context) {
  return op[1].handler(state, op + 1, context);
}

TL_INLINE bool needs_general_code(const Op* op, const Context& context) {
  return __builtin_expect(context.quick_length > op->longest, 0) != 0;
}

TL_INLINE const Region& hinted_region(const Op* op, const Context& context) {
  return context.near[__atomic_load_n(&op->region_hint, __ATOMIC_RELAXED)];
}

/// How far a CR bit lies from the low end of its field.
TL_INLINE unsigned shift_of_bit(unsigned cr_bit) { return ~cr_bit & 3; }

}  // namespace tachylite::libresoc

// Branches, and the instructions that read or set SVSTATE, the special registers and the whole of CR.
#include <fmt/core.h>

#include <atomic>
#include <cfenv>

#include "hw/libresoc/decoded.h"

namespace tachylite::libresoc {
namespace {

using namespace meanings;

// The bits of a branch's BO field.
constexpr uint64_t kIgnoresCondition = 16, kWantsSet = 8, kKeepsCounter = 4, kWantsZero = 2;

bool cr_bit(const State& state, unsigned bit) { return (state.cr[bit / 4] >> shift_of_bit(bit) & 1) != 0; }

bool condition_holds(uint64_t options, bool bit) {
  return (options & kIgnoresCondition) != 0 || bit == ((options & kWantsSet) != 0);
}

bool counter_holds(State& state, uint64_t options, bool decrements = true) {
  if ((options & kKeepsCounter) != 0) return true;
  if (decrements) --state.ctr;
  return (state.ctr == 0) == ((options & kWantsZero) != 0);
}

bool scalar_branch_is_taken(State& state, uint64_t options, unsigned bit) {
  return counter_holds(state, options) && condition_holds(options, cr_bit(state, bit));
}

bool vector_branch_is_taken(State& state, const Detail& detail, Context& context) {
  const Prefix& prefix = *detail.instruction->prefix;
  const Place& tested = detail.sources[0];
  const uint64_t options = detail.immediates[0];
  const uint64_t enabled = enabled_elements(state, detail, context, prefix.mask);
  const bool is_vertical = (state.svstate & kVerticalFirst) != 0;
  const unsigned first = state.svstate >> kSourceStepAt & 127;
  const unsigned end = std::min({state.vl(), kMaxVectorLength, is_vertical ? first + 1 : kMaxVectorLength});
  if (!is_vertical) state.svstate &= ~kSteps;

  unsigned past_last_tested = first;
  for (unsigned n = first; n < end; ++n) {
    const bool is_enabled = (enabled >> n & 1) != 0;
    if (!is_enabled && !prefix.zero_source) {
      if (prefix.counter_invert && !prefix.counter_test) counter_holds(state, options);
      continue;
    }
    const unsigned bit = tested.number + (tested.is_vector ? 4 * n : 0);
    if (bit / 4 >= kRegisterCount) throw Fault{&detail, "a vector runs past the last CR field"};
    ++context.extra_elements;
    const bool holds = condition_holds(options, is_enabled ? cr_bit(state, bit) : prefix.disabled_value);
    const bool passes = counter_holds(state, options, !prefix.counter_test || holds != prefix.counter_invert) && holds;
    const bool cuts = prefix.cut_when == passes;
    if (cuts) state.set_lengths(state.max_vl(), prefix.inclusive ? n + 1 : past_last_tested);
    if (cuts || passes != prefix.all || !tested.is_vector) return passes;
    past_last_tested = n + 1;
  }
  return prefix.all;
}

uint64_t branch(State& state, const Detail& detail, Context& context) {
  const Instruction& instruction = *detail.instruction;
  const uint64_t next = detail.address + instruction.size_bytes();
  bool taken = true;
  if (instruction.prefix) {
    --context.extra_elements;
    if (state.vl() == 0) return next;
    taken = vector_branch_is_taken(state, detail, context);
  } else if (instruction.opcode != Opcode::b) {
    taken = scalar_branch_is_taken(state, detail.immediates[0], detail.sources[0].number);
  }
  uint64_t target = detail.address + detail.immediates[instruction.opcode == Opcode::b ? 0 : 1];
  if (instruction.opcode == Opcode::bclr) target = state.lr & ~uint64_t{3};
  if (instruction.opcode == Opcode::bcctr) target = state.ctr & ~uint64_t{3};
  if (instruction.link && (taken || !instruction.prefix || !instruction.prefix->conditional_link)) state.lr = next;
  return taken ? target : next;
}

void set_length(State& state, const Instruction& instruction) {
  const auto& [rt, ra, count, vertical, sets_length, sets_maximum] = instruction.operands;
  const uint64_t maximum = sets_maximum.value != 0 ? count.value : state.max_vl();
  uint64_t wanted = state.vl();
  if (sets_length.value != 0) wanted = ra.value != 0 ? state.gpr[ra.value] : rt.value != 0 ? state.ctr : count.value;
  const uint64_t length = std::min(wanted, maximum);
  state.set_lengths(maximum, length);
  // This also clears the bit that makes REMAP persist.
  if (sets_maximum.value != 0) state.svstate = insert(state.svstate, vertical.value, 3);
  if (rt.value != 0) state.gpr[rt.value] = length;
  if (instruction.record) state.cr[0] = (length == 0 ? kEq : kGt) | (wanted > maximum ? kSo : 0);
}

/// Null for XER, which is kept as separate flags.
uint64_t* special_register(State& state, const Detail& detail) {
  switch (detail.immediates[0]) {
    case kSprXer: return nullptr;
    case kSprLr: return &state.lr;
    case kSprCtr: return &state.ctr;
    case kSprSvstate: return &state.svstate;
    default: throw Fault{&detail, fmt::format("there is no special register {}", detail.immediates[0])};
  }
}

/// Four bits for each bit of a mask of eight fields.
uint64_t field_mask(uint64_t fields) { return deposit_bits(fields, 0x11111111) * 15; }

uint64_t whole_cr(const State& state) {
  uint64_t value = 0;
  for (unsigned n = 0; n < 8; ++n) value = value << 4 | state.cr[n];
  return value;
}

void set_fpscr(State& state, uint64_t value, uint64_t mask) {
  state.fpscr = insert(state.fpscr, value, mask);
  apply_rounding_mode(state);
}

void trap_if(const Detail& detail, uint64_t conditions, uint64_t a, uint64_t b, unsigned bits) {
  const uint64_t holding = order_signed(a, b, bits) << 1 | order_unsigned(a, b, bits) >> 2;
  if ((conditions & holding) != 0) throw Fault{&detail, "a trap"};
}

void execute_control(State& state, const Detail& detail, Context& context) {
  const Opcode opcode = detail.instruction->opcode;
  const auto [i, j, k] = detail.immediates;
  const uint64_t a = state.gpr[detail.sources[0].number], b = state.gpr[detail.sources[1].number];
  uint64_t& result = state.gpr[detail.destination.number];
  switch (opcode) {
    case Opcode::setvl: set_length(state, *detail.instruction); break;
    case Opcode::addpcis: result = detail.address + 4 + (sx(i, 16) << 16); break;
    case Opcode::mfspr: {
      const uint64_t* special = special_register(state, detail);
      result = special != nullptr ? *special : state.xer();
      break;
    }
    case Opcode::mtspr:
      if (uint64_t* special = special_register(state, detail)) {
        *special = a;
      } else {
        state.summary_overflow = (a >> 31 & 1) != 0;
        state.overflow = (a >> 30 & 1) != 0;
        state.carry = (a >> 29 & 1) != 0;
      }
      break;
    case Opcode::mfcr: result = whole_cr(state); break;
    case Opcode::mfocrf: result = whole_cr(state) & field_mask(i); break;
    case Opcode::mtcrf:
    case Opcode::mtocrf:
      for (unsigned n = 0; n < 8; ++n) {
        if ((i >> n & 1) != 0) state.cr[7 - n] = a >> 4 * n & 15;
      }
      break;
    case Opcode::mffs: state.fpr[detail.destination.number] = state.fpscr; break;
    case Opcode::mtfsf: set_fpscr(state, state.fpr[detail.sources[0].number], field_mask(i)); break;
    case Opcode::mtfsfi: set_fpscr(state, j * 0x11111111, field_mask(0x80 >> i)); break;
    case Opcode::mtfsb0: set_fpscr(state, 0, 0x80000000 >> i); break;
    case Opcode::mtfsb1: set_fpscr(state, kOnes, 0x80000000 >> i); break;
    case Opcode::sc: context.system_call = i; break;
    case Opcode::tw: trap_if(detail, i, a, b, 32); break;
    case Opcode::td: trap_if(detail, i, a, b, 64); break;
    case Opcode::twi: trap_if(detail, i, a, j, 32); break;
    case Opcode::tdi: trap_if(detail, i, a, j, 64); break;
    default: std::atomic_thread_fence(std::memory_order_seq_cst);  // sync, isync and eieio
  }
}

const Op* run_branch(State&, const Op* op, Context&) { return op + op->j; }

const Op* run_call(State& state, const Op* op, Context& context) {
  state.lr = context.program.detail(op).address + 4;
  return op + op->j;
}

template <bool kWanted>
const Op* run_branch_on_bit(State& state, const Op* op, Context&) {
  if (cr_bit(state, op->s[0]) == kWanted) return op + op->j;
  // A jump, where a conditional move would make the next block's instructions wait for the comparison.
  asm volatile("");
  return op + 1;
}

const Op* run_conditional_branch(State& state, const Op* op, Context&) {
  return scalar_branch_is_taken(state, op->i, op->s[0]) ? op + op->j : op + 1;
}

const Op* run_return(State& state, const Op* op, Context& context) {
  return jump(state, op, context, state.lr & ~uint64_t{3});
}

template <uint64_t State::* kRegister>
const Op* run_move_from(State& state, const Op* op, Context& context) {
  state.gpr[op->d] = state.*kRegister;
  return run_next(state, op, context);
}

template <uint64_t State::* kRegister>
const Op* run_move_to(State& state, const Op* op, Context& context) {
  state.*kRegister = state.gpr[op->s[0]];
  return run_next(state, op, context);
}

const Op* run_move_from_cr(State& state, const Op* op, Context& context) {
  // A comparison writes four fields at a time, and the host would stall on one load of two such stores.
  const auto four = [&](unsigned first) {
    uint32_t bytes = 0;
    __builtin_memcpy(&bytes, &state.cr[first], sizeof bytes);
    asm("" : "+r"(bytes));
    return uint64_t{__builtin_bswap32(bytes)};
  };
  uint64_t fields = four(0) << 32 | four(4);
  fields = (fields | fields >> 4) & 0x00ff00ff00ff00ff;
  fields = (fields | fields >> 8) & 0x0000ffff0000ffff;
  state.gpr[op->d] = (fields | fields >> 16) & 0xffffffff;
  return run_next(state, op, context);
}

const Op* run_set_length(State& state, const Op* op, Context& context) {
  set_length(state, *context.program.detail(op).instruction);
  context.refresh(state);
  return run_next(state, op, context);
}

Handler branch_handler(const Detail& detail, const Op& op) {
  const Instruction& instruction = *detail.instruction;
  const uint64_t options = detail.immediates[0];
  const bool always = (options & kIgnoresCondition) != 0 && (options & kKeepsCounter) != 0;
  if (instruction.opcode == Opcode::bclr) return always && !instruction.link ? run_return : nullptr;
  if (instruction.opcode == Opcode::bcctr || !op.has_target) return nullptr;
  if (instruction.opcode == Opcode::b) return instruction.link ? run_call : run_branch;
  if (instruction.link) return nullptr;
  if ((options & (kIgnoresCondition | kKeepsCounter)) != kKeepsCounter) return run_conditional_branch;
  return (options & kWantsSet) != 0 ? run_branch_on_bit<true> : run_branch_on_bit<false>;
}

}  // namespace

void apply_rounding_mode(const State& state) {
  constexpr std::array kModes = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD};
  std::fesetround(kModes[state.fpscr & 3]);
}

uint64_t execute(State& state, const Detail& detail, Context& context) {
  if (!detail.instruction) throw Fault{&detail, "an illegal instruction"};
  const Instruction& instruction = *detail.instruction;
  uint64_t next = detail.address + instruction.size_bytes();
  if (detail.meaning->kind != Kind::control || instruction.opcode == Opcode::svstep) {
    execute_elements(state, detail, context);
  } else if (instruction.form().mode_class == ModeClass::branch) {
    next = branch(state, detail, context);
  } else {
    execute_control(state, detail, context);
  }
  context.refresh(state);
  return next;
}

Handler control_handler(const Detail& detail, Op& op) {
  const Instruction& instruction = *detail.instruction;
  if (instruction.prefix) return nullptr;
  if (instruction.form().mode_class == ModeClass::branch) return branch_handler(detail, op);
  if (instruction.opcode == Opcode::mfcr) return run_move_from_cr;
  if (instruction.opcode == Opcode::setvl) return run_set_length;
  const bool moves_from = instruction.opcode == Opcode::mfspr;
  if (!moves_from && instruction.opcode != Opcode::mtspr) return nullptr;
  if (op.i == kSprLr) return moves_from ? run_move_from<&State::lr> : run_move_to<&State::lr>;
  if (op.i == kSprCtr) return moves_from ? run_move_from<&State::ctr> : run_move_to<&State::ctr>;
  return nullptr;
}

}  // namespace tachylite::libresoc

// The quick handlers of instructions that name no vector.
#include "hw/libresoc/handlers.h"

namespace tachylite::libresoc {
namespace {

template <typename M>
TL_HANDLER const Op* run_arithmetic(State& state, const Op* op, Context& context) {
  if (needs_general_code(op, context)) return run_generally(state, op, context);
  constexpr meanings::Shape kShape = M::kShape;
  Element e = immediates_of(op);
  e.a = read_element(state, kShape.sources[0], op->s[0]);
  e.b = read_element(state, kShape.sources[1], op->s[1]);
  e.c = read_element(state, kShape.sources[2], op->s[2]);
  e.carry = state.carry;
  uint64_t result = M::apply(e);
  if (M::kKind == Kind::carry || M::kKind == Kind::chain) state.carry = e.carry;
  if (kShape.destination == File::cr_field && M::kForm.mode_class == ModeClass::condition) {
    result |= state.summary_overflow ? kSo : 0;
  }
  if (kShape.destination == File::gpr && M::kForm.last_bit != LastBit::fixed && op->records) {
    state.cr[0] = meanings::order_signed(result, 0) | (state.summary_overflow ? kSo : 0);
  }
  write_element(state, kShape.destination, op->d, 0, result);
  return run_next(state, op, context);
}

template <typename M>
TL_HANDLER const Op* run_transfer(State& state, const Op* op, Context& context) {
  constexpr bool kIsIndexed = M::kForm.mode_class == ModeClass::indexed;
  constexpr File kFile = M::kForm.operands[0].file;
  using Bits = Unsigned<M::kSize>;
  const uint64_t address = state.gpr[op->s[0]] + (kIsIndexed ? state.gpr[op->s[1]] : op->i);
  const Region& region = hinted_region(op, context);
  if (needs_general_code(op, context) || !region.holds(address, M::kSize) ||
      (M::kKind == Kind::store && !region.writable)) {
    return run_generally(state, op, context);
  }
  std::byte* bytes = region.bytes + (address - region.address);
  Element e{.a = M::kKind == Kind::load ? load<Bits>(bytes) : read_element(state, kFile, op->d)};
  if (M::kKind == Kind::load) {
    write_element(state, kFile, op->d, 0, M::apply(e));
  } else {
    store(bytes, static_cast<Bits>(M::apply(e)));
  }
  if (M::kForm.operands[kIsIndexed ? 1 : 2].is_written()) state.gpr[op->s[0]] = address;
  return run_next(state, op, context);
}

template <typename M>
struct Scalar {
  static Handler of() {
    if constexpr (M::kKind == Kind::load || M::kKind == Kind::store) {
      return run_transfer<M>;
    } else if constexpr (M::kKind <= Kind::double_float && M::kPipe != Pipe::function) {
      return run_arithmetic<M>;
    } else {
      return nullptr;
    }
  }
};

}  // namespace

Handler scalar_handler(const Detail& detail, Op& op) {
  const Instruction& instruction = *detail.instruction;
  const bool has_own_record = detail.destination.file == File::fpr || instruction.opcode == Opcode::minmax;
  if (!host_runs_handlers() || instruction.overflow || (instruction.record && has_own_record)) return nullptr;
  if (instruction.prefix) {
    // A prefix that only reaches the upper registers still makes the instruction depend on VL.
    if (*instruction.prefix != Prefix{}) return nullptr;
    op.longest = kMaxVectorLength;
  }
  if constexpr (kHasChunkHandlers) {
    if (instruction.opcode == Opcode::bpermd && !instruction.prefix) return permute_bits_handler();
  }
  return choose<Scalar>(instruction.opcode);
}

}  // namespace tachylite::libresoc

#include "compiler/backends/host/atomics.h"

#include <cmath>

#include "compiler/ir/alu.h"

namespace tachylite::host {
namespace {

template <typename Word>
uint64_t update(std::byte* where, ir::Atomic atomic, ir::Type type, Word operand, Word comparator) {
  const std::optional<ir::Op> op = combining_op(atomic);
  const ir::AluFunction combine = op ? ir::alu_function(*op, type, type) : nullptr;
  auto* word = reinterpret_cast<Word*>(where);
  Word old = __atomic_load_n(word, __ATOMIC_SEQ_CST);
  Word updated = operand;
  do {
    if (atomic == ir::Atomic::compare_exchange && old != comparator) break;
    if (combine != nullptr) combine(&updated, &operand, &old, nullptr, 1);
    if (replaces_nan(atomic) && std::isnan(ir::float_from_bits(old, type))) updated = operand;
  } while (!__atomic_compare_exchange_n(word, &old, updated, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
  return old;
}

}  // namespace

std::optional<ir::Op> combining_op(ir::Atomic atomic) {
  switch (atomic) {
    case ir::Atomic::iadd: return ir::Op::iadd;
    case ir::Atomic::umin: return ir::Op::umin;
    case ir::Atomic::umax: return ir::Op::umax;
    case ir::Atomic::imin: return ir::Op::imin;
    case ir::Atomic::imax: return ir::Op::imax;
    case ir::Atomic::iand: return ir::Op::iand;
    case ir::Atomic::ior: return ir::Op::ior;
    case ir::Atomic::ixor: return ir::Op::ixor;
    case ir::Atomic::fadd: return ir::Op::fadd;
    case ir::Atomic::fmin: return ir::Op::fmin;
    case ir::Atomic::fmax: return ir::Op::fmax;
    default: return std::nullopt;
  }
}

uint64_t update_atomically(std::byte* where, ir::Atomic atomic, ir::Type type, uint64_t operand, uint64_t comparator) {
  switch (type.bits) {
    case 8: return update<uint8_t>(where, atomic, type, operand, comparator);
    case 16: return update<uint16_t>(where, atomic, type, operand, comparator);
    case 32: return update<uint32_t>(where, atomic, type, operand, comparator);
    default: return update<uint64_t>(where, atomic, type, operand, comparator);
  }
}

}  // namespace tachylite::host

#include "compiler/analysis/ranges.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::analysis {

using ir::Op;

Ranges::Ranges(const ir::Shader& kernel) : facts_(kernel.value_count()) {
  ir::for_each_instruction(kernel, [&](const ir::Instruction& instruction) {
    if (instruction.results().size() != 1 || instruction.type() != ir::kU32) return;
    Facts& facts = facts_[instruction.result()->id()];
    if (const std::optional<uint64_t> known = instruction.result()->constant()) {
      facts = {static_cast<uint32_t>(*known), static_cast<uint32_t>(std::countr_zero(static_cast<uint32_t>(*known)))};
    } else if (instruction.op() == Op::invocation_index) {
      facts.largest = kernel.info.invocation_count - 1;
    } else if (instruction.has(ir::Property::Alu)) {
      facts = derive(instruction);
    }
  });
}

Ranges::Facts Ranges::derive(const ir::Instruction& instruction) const {
  const ir::Values& operands = instruction.operands();
  // The last two are those of a `select` too.
  const Facts a = facts_[operands[operands.size() > 2 ? 1 : 0]->id()];
  const Facts b = facts_[operands.back()->id()];
  const bool is_known = operands.back()->constant().has_value();
  const uint32_t common_zeros = std::min(a.zero_bits, b.zero_bits);
  const auto unless_it_wraps = [](uint64_t largest, uint32_t zero_bits) {
    return Facts{static_cast<uint32_t>(std::min<uint64_t>(largest, UINT32_MAX)), std::min(zero_bits, 32u)};
  };
  switch (instruction.op()) {
    case Op::iadd: return unless_it_wraps(uint64_t{a.largest} + b.largest, common_zeros);
    case Op::isub: return {.zero_bits = common_zeros};
    case Op::imul: return unless_it_wraps(uint64_t{a.largest} * b.largest, a.zero_bits + b.zero_bits);
    case Op::ishl:
      if (!is_known) return {.zero_bits = a.zero_bits};
      return unless_it_wraps(uint64_t{a.largest} << b.largest % 32, a.zero_bits + b.largest % 32);
    case Op::ushr: return {is_known ? a.largest >> b.largest % 32 : a.largest};
    case Op::umul_high: return {static_cast<uint32_t>(uint64_t{a.largest} * b.largest >> 32)};
    case Op::iand: return {std::min(a.largest, b.largest), std::max(a.zero_bits, b.zero_bits)};
    case Op::ior:
    case Op::ixor: return unless_it_wraps(low_bits(std::bit_width(a.largest | b.largest)), common_zeros);
    case Op::umin: return {std::min(a.largest, b.largest), common_zeros};
    case Op::umax:
    case Op::select: return {std::max(a.largest, b.largest), common_zeros};
    case Op::bit_count: return {64};
    case Op::u2u: return unless_it_wraps(low_bits(operands[0]->type().bits), 0);
    default: return {};
  }
}

}  // namespace tachylite::analysis

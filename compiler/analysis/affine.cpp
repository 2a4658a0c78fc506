#include "compiler/analysis/affine.h"

#include <algorithm>
#include <bit>

namespace tachylite::analysis {
namespace {

using ir::Op;
using Certainty = LanePattern::Certainty;

constexpr LanePattern kUnknown{};
constexpr LanePattern kFlat{Certainty::exact};

LanePattern pattern(Certainty certainty, uint32_t stride, unsigned zero_bits = 0) {
  if (certainty == Certainty::unknown) return kUnknown;
  return {certainty, stride, static_cast<uint8_t>(certainty == Certainty::exact ? std::min(zero_bits, 32u) : 0)};
}

LanePattern as_likely(const LanePattern& known) {
  return pattern(std::max(known.certainty, Certainty::likely), known.stride);
}

/// What is true of a value that all lanes take from one or the other.
LanePattern either(const LanePattern& a, const LanePattern& b) {
  if (a.stride != b.stride) return kUnknown;
  return pattern(std::max(a.certainty, b.certainty), a.stride, std::min(a.zero_bits, b.zero_bits));
}

/// A bound that some lanes may be held to leaves the pattern of the other value, most of the time.
LanePattern clamped(const LanePattern& a, const LanePattern& b) {
  if (a.is_unknown() || b.is_unknown()) return kUnknown;
  return as_likely(a.stride == 0 ? b : a);
}

LanePattern scaled(const LanePattern& a, uint32_t factor) {
  return pattern(a.certainty, a.stride * factor, a.zero_bits + std::countr_zero(factor));
}

/// If a subgroup's values all lie in one aligned block whose size is a power of two, that size; otherwise 0.
uint64_t aligned_block(const LanePattern& a, uint32_t subgroup_size) {
  const uint64_t block = uint64_t{a.stride} * subgroup_size;
  return a.is_exact() && std::has_single_bit(block) && (uint64_t{1} << a.zero_bits) >= block ? block : 0;
}

}  // namespace

Affine::Affine(const ir::Shader& kernel, const Divergence& divergence, uint32_t subgroup_size)
    : divergence_(divergence),
      subgroup_size_(subgroup_size),
      patterns_(kernel.value_count()),
      reached_(kernel.value_count()) {
  // Results and parameters start from the first value to reach them and only lose precision, so this ends.
  do {
    changed_ = false;
    visit(*kernel.entry().body);
  } while (changed_);
}

void Affine::flow(const ir::Values& from, const ir::Values& to, bool mixes) {
  for (size_t index = 0; index < to.size(); ++index) {
    const uint32_t id = to[index]->id();
    const LanePattern given = mixes ? kUnknown : (*this)[*from[index]];
    const LanePattern merged = reached_[id] ? either(patterns_[id], given) : given;
    changed_ |= reached_[id] && merged != patterns_[id];
    reached_[id] = true;
    patterns_[id] = merged;
  }
}

void Affine::visit(const ir::Region& region) {
  for (const ir::Instruction& instruction : region) {
    if (const ir::Instruction* target = instruction.target()) {
      const ir::Values& to = instruction.op() == Op::exit ? target->results() : target->body().parameters();
      flow(instruction.operands(), to, divergence_.mixes_lanes(instruction));
    } else if (instruction.has(ir::Property::Construct)) {
      if (instruction.op() == Op::loop) flow(instruction.operands(), instruction.body().parameters(), false);
      for (const ir::Region* inner : instruction.regions()) visit(*inner);
      for (const ir::Value* result : instruction.results()) {
        if (!reached_[result->id()]) patterns_[result->id()] = kFlat;
      }
    } else if (!instruction.results().empty()) {
      const LanePattern derived = derive(instruction);
      const bool is_uniform = !divergence_.is_divergent(*instruction.result());
      patterns_[instruction.result()->id()] = is_uniform && !derived.is_flat() ? kFlat : derived;
    }
  }
}

LanePattern Affine::derive(const ir::Instruction& instruction) const {
  const ir::Values& operands = instruction.operands();
  const auto is_flat = [&](const ir::Value* value) { return (*this)[*value].is_flat(); };
  if (is_subgroup_uniform(instruction)) return kFlat;
  switch (instruction.op()) {
    case Op::const_:
      return pattern(Certainty::exact, 0, std::countr_zero(instruction.result()->constant().value_or(1)));
    case Op::invocation_index: return pattern(Certainty::exact, 1, std::countr_zero(subgroup_size_));
    case Op::shuffle: return is_flat(operands[0]) || is_flat(operands[1]) ? kFlat : kUnknown;
    case Op::extract:
      // The component of a `vec` is the value that went in, whose pattern copy propagation would have exposed.
      return is_flat(operands[0]) ? kFlat : kUnknown;
    case Op::load_scratch:
    case Op::reduce:
    case Op::inclusive_scan:
    case Op::exclusive_scan: return kUnknown;
    default: break;
  }
  if (instruction.has(ir::Property::Writes)) return kUnknown;
  if (instruction.has(ir::Property::Alu) && instruction.type() == ir::kU32) {
    const LanePattern derived = derive_integer(instruction);
    if (derived.is_exact() || !std::ranges::all_of(operands, is_flat)) return derived;
  }
  return std::ranges::all_of(operands, is_flat) ? kFlat : kUnknown;
}

LanePattern Affine::derive_integer(const ir::Instruction& instruction) const {
  const ir::Values& operands = instruction.operands();
  if (operands.size() == 1) {
    const LanePattern& a = (*this)[*operands[0]];
    return instruction.op() == Op::mov ? a : instruction.op() == Op::ineg ? scaled(a, UINT32_MAX) : kUnknown;
  }
  // Put any constant second, and otherwise whatever is flat.
  const bool swap =
      instruction.has(ir::Property::Commutes) && !operands[1]->constant() && (*this)[*operands[0]].is_flat();
  const LanePattern& a = (*this)[*operands[swap ? 1 : 0]];
  const LanePattern& b = (*this)[*operands[swap ? 0 : 1]];
  const std::optional<uint64_t> constant = operands[swap ? 0 : 1]->constant();
  const Certainty certainty = std::max(a.certainty, b.certainty);
  const unsigned common_zero_bits = std::min(a.zero_bits, b.zero_bits);
  const uint64_t block = aligned_block(a, subgroup_size_);

  switch (instruction.op()) {
    case Op::iadd: return pattern(certainty, a.stride + b.stride, common_zero_bits);
    case Op::isub: return pattern(certainty, a.stride - b.stride, common_zero_bits);
    case Op::imul:
      if (constant) return scaled(a, *constant);
      return a.stride == 0 && b.stride == 0 ? pattern(certainty, 0, a.zero_bits + b.zero_bits) : kUnknown;
    case Op::ishl: return constant ? scaled(a, 1u << *constant % 32) : kUnknown;
    case Op::ior:
    case Op::ixor:
      if (block == 0 || !b.is_flat() || (uint64_t{1} << b.zero_bits) < block) return kUnknown;
      return pattern(Certainty::exact, a.stride, common_zero_bits);
    case Op::iand: {
      if (block == 0 || !constant)
        return a.is_flat() && b.is_flat() ? pattern(certainty, 0, b.zero_bits) : clamped(a, b);
      const uint64_t lane_bits = block - a.stride;
      const unsigned zero_bits = *constant >> a.zero_bits == 0 ? 32 : std::max(a.zero_bits, b.zero_bits);
      if ((*constant & lane_bits) == lane_bits) return pattern(Certainty::exact, a.stride, zero_bits);
      return (*constant & lane_bits) == 0 ? pattern(Certainty::exact, 0, zero_bits) : kUnknown;
    }
    case Op::umin:
    case Op::umax:
    case Op::imin:
    case Op::imax: return clamped(a, b);
    case Op::select: {
      const LanePattern& c = (*this)[*operands[2]];
      return a.is_flat() && b.stride == c.stride ? either(b, c) : b.stride != c.stride ? clamped(b, c) : kUnknown;
    }
    case Op::ushr:
    case Op::ishr:
    case Op::udiv:
    case Op::urem:
    case Op::idiv:
    case Op::irem: return derive_division(instruction);
    default: return kUnknown;
  }
}

LanePattern Affine::derive_division(const ir::Instruction& instruction) const {
  const Op op = instruction.op();
  const LanePattern& a = (*this)[*instruction.operand(0)];
  if (a.is_unknown() || !(*this)[*instruction.operand(1)].is_flat()) return kUnknown;
  const bool is_shift = op == Op::ushr || op == Op::ishr;
  const bool is_remainder = op == Op::urem || op == Op::irem;
  const uint64_t block = aligned_block(a, subgroup_size_);

  const std::optional<uint64_t> constant = instruction.operand(1)->constant();
  const uint64_t divisor = !constant ? 0 : is_shift ? uint64_t{1} << *constant % 32 : *constant;
  // Signed division rounds towards zero, which splits a negative block. A signed shift splits one that has both signs.
  const bool may_split = op == Op::idiv || op == Op::irem || (op == Op::ishr && block > UINT32_MAX);
  if (block != 0 && divisor != 0 && !may_split) {
    if (divisor % block == 0) {
      const unsigned zero_bits = std::min<unsigned>(a.zero_bits, std::countr_zero(divisor));
      return is_remainder ? pattern(Certainty::exact, a.stride, zero_bits) : kFlat;
    }
    if (!is_remainder && a.stride % divisor == 0) {
      return pattern(Certainty::exact, a.stride / divisor, a.zero_bits - std::countr_zero(divisor));
    }
  }
  // An index split by a large or unknown row length seldom crosses the row's end.
  const bool seldom_wraps = constant ? divisor >= uint64_t{a.stride} * subgroup_size_ : !is_shift;
  return seldom_wraps ? pattern(Certainty::likely, is_remainder ? a.stride : 0) : kUnknown;
}

}  // namespace tachylite::analysis

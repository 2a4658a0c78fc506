#include "compiler/passes/rules.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "compiler/passes/constructs.h"
#include "compiler/passes/optimize.h"
#include "hw/abi/kernel.h"

namespace tachylite::passes {
namespace {

using ir::Op;

struct Walk {
  std::span<const Rule> rules;
  Branches branches;
  bool progress = false;

  bool try_rules(ir::Instruction& instruction) {
    ir::Builder b = ir::Builder::before(instruction);
    const bool changed =
        std::ranges::any_of(rules, [&](Rule rule) { return rule(b, instruction).apply_to(instruction); });
    progress |= changed;
    return changed;
  }

  bool try_to_dissolve(ir::Instruction& construct) {
    const bool changed = branches == Branches::dissolve && dissolve(construct);
    progress |= changed;
    return changed;
  }

  void visit(ir::Region& region) {
    for (ir::Instruction* at = region.first(); at != nullptr && at->region() == &region;) {
      const ir::Instruction* previous = at->previous();
      const bool is_construct = at->has(ir::Property::Construct);
      if (is_construct ? try_to_dissolve(*at) : try_rules(*at)) {
        at = previous != nullptr ? previous->next() : region.first();
        continue;
      }
      ir::Instruction& visited = *std::exchange(at, at->next());
      if (!is_construct) continue;
      for (ir::Region* inner : visited.regions()) visit(*inner);
      try_rules(visited);
      try_to_dissolve(visited);
    }
  }
};

uint64_t bound_within(const ir::Value* value, unsigned depth) {
  const unsigned bits = value->type().bits;
  const uint64_t most = low_bits(bits);
  const ir::Instruction* definition = value->definition();
  if (definition == nullptr) return most;
  if (definition->op() == Op::const_) return std::ranges::max(definition->bits);
  if (depth == 0) return most;
  const auto bound = [&](size_t source) { return __uint128_t{bound_within(definition->operand(source), depth - 1)}; };
  const auto unless_wrapped = [&](__uint128_t exact) { return static_cast<uint64_t>(exact > most ? most : exact); };
  const bool has_constant = definition->operands().size() == 2 && definition->operand(1)->constant();
  const uint64_t k = has_constant ? *definition->operand(1)->constant() : 0;
  switch (definition->op()) {
    case Op::invocation_index: {
      // The lanes that pad the last batch have indices too. A count of zero, for unknown, wraps to the largest.
      const uint32_t count = definition->region()->shader().info.invocation_count;
      return align_up(count, abi::kMaxSubgroupSize) - 1;
    }
    case Op::iadd: return unless_wrapped(bound(0) + bound(1));
    case Op::imul: return unless_wrapped(bound(0) * bound(1));
    case Op::ishl: return has_constant ? unless_wrapped(bound(0) << k % bits) : most;
    case Op::ushr: return bound(0) >> k % bits;
    case Op::udiv: return k > 0 ? bound(0) / k : most;
    case Op::urem: return k > 0 ? k - 1 : most;
    case Op::iand:
    case Op::umin: return std::min(bound(0), bound(1));
    case Op::umax: return std::max(bound(0), bound(1));
    case Op::select: return std::max(bound(1), bound(2));
    case Op::ior:
    case Op::ixor: return low_bits(std::bit_width(static_cast<uint64_t>(bound(0) | bound(1))));
    case Op::imin: return (bound(0) | bound(1)) <= most / 2 ? std::min(bound(0), bound(1)) : most;
    case Op::imax: return has_constant && k <= most / 2 ? most / 2 : most;
    case Op::u2u: return unless_wrapped(bound(0));
    case Op::bit_count: return definition->operand(0)->type().bits;
    default: return most;
  }
}

}  // namespace

bool apply_rules(ir::Shader& shader, std::span<const Rule> rules, Branches branches) {
  Walk walk{rules, branches};
  for (const ir::Function* function : shader.functions) walk.visit(*function->body);
  return walk.progress;
}

bool opt_instructions(ir::Shader& shader) {
  return apply_rules(shader, std::array{propagate_copy, fold_constant, simplify_algebra}, Branches::dissolve);
}

bool are_same(const ir::Value* a, const ir::Value* b) {
  return a == b || (a->constant() && a->constant() == b->constant() && a->type() == b->type());
}

ir::Value* gather(ir::Builder& b, const ir::Values& scalars) {
  return scalars.size() == 1 ? scalars[0] : b.value(Op::vec, scalars[0]->type().vector(scalars.size()), scalars);
}

uint64_t upper_bound(const ir::Value* value) {
  constexpr unsigned kMaxDepth = 4;
  return bound_within(value, kMaxDepth);
}

WithConstant with_constant(const ir::Value* value, Op op) {
  const ir::Instruction* definition = value->defined_by(op);
  const std::optional<uint64_t> k = definition != nullptr ? definition->operand(1)->constant() : std::nullopt;
  return k ? WithConstant{definition->operand(0), *k} : WithConstant{};
}

ir::Value* source_of(const ir::Value* value, Op op) {
  const ir::Instruction* definition = value->defined_by(op);
  return definition != nullptr ? definition->operand(0) : nullptr;
}

}  // namespace tachylite::passes

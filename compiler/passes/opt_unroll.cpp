// Unrolls a loop whole, where running its constants shows that it ends within a few rounds.
#include <algorithm>
#include <unordered_map>

#include "compiler/ir/alu.h"
#include "compiler/ir/clone.h"
#include "compiler/passes/constructs.h"
#include "compiler/passes/costs.h"
#include "compiler/passes/optimize.h"

namespace tachylite::passes {
namespace {

using ir::Op;

struct Budget {
  unsigned rounds;
  unsigned cost;
};

// A back end's time grows with the code. More is worth it where constant indices take an array out of memory.
constexpr Budget kPlainBudget = {32, 500};
constexpr Budget kLocalArrayBudget = {64, 2000};

/// Where a loop is sure to be left: at this branch, after this many whole rounds.
struct Ending {
  unsigned rounds = 0;
  ir::Instruction* test = nullptr;
};

/// Follows the values of a loop's top level that depend on constants alone.
class Simulation {
 public:
  explicit Simulation(const ir::Instruction& loop) : loop_(loop) {}

  std::optional<Ending> find_ending(unsigned most_rounds) {
    const ir::Instruction* source = &loop_;
    for (unsigned round = 0; round <= most_rounds && enter(source->operands()); ++round) {
      for (ir::Instruction& instruction : loop_.body()) {
        if (leaves(instruction)) return Ending{round, &instruction};
        if (instruction.has(ir::Property::Alu) && !instruction.has(ir::Property::Inexact)) compute(instruction);
      }
      if (!has_known_test_) break;
      if (round == 0) indexes_local_array_ = knows_local_index();
      source = loop_.body().last();
    }
    return std::nullopt;
  }

  bool indexes_local_array() const { return indexes_local_array_; }

 private:
  bool knows_local_index() const {
    for (const auto& [value, bits] : known_) {
      for (const ir::Use& use : value->uses()) {
        if (use.user->op() != Op::deref_array) continue;
        const ir::Storage storage = use.user->type().storage;
        if (storage == ir::Storage::function || storage == ir::Storage::global) return true;
      }
    }
    return false;
  }

  std::optional<ir::ConstantBits> find(const ir::Value* value) const {
    if (const ir::Instruction* constant = value->defined_by(Op::const_)) return constant->bits;
    const auto found = known_.find(value);
    return found != known_.end() ? std::optional(found->second) : std::nullopt;
  }

  /// Says whether any parameter is known.
  bool enter(const ir::Values& arguments) {
    Known parameters;
    for (const ir::Value* parameter : loop_.body().parameters()) {
      if (const auto bits = find(arguments[parameter->position()])) parameters[parameter] = *bits;
    }
    known_ = std::move(parameters);
    return !known_.empty();
  }

  void compute(const ir::Instruction& instruction) {
    std::array<ir::ConstantBits, 3> sources{};
    for (size_t index = 0; index < instruction.operands().size(); ++index) {
      const std::optional<ir::ConstantBits> bits = find(instruction.operand(index));
      if (!bits) return;
      sources[index] = *bits;
    }
    const ir::Type own = instruction.operand(ir::typed_source(instruction.op()))->type();
    known_[instruction.result()] = ir::evaluate_alu(instruction.op(), own, instruction.type(), sources);
  }

  bool leaves(const ir::Instruction& instruction) {
    const auto condition = instruction.op() == Op::if_ ? find(instruction.operand(0)) : std::nullopt;
    if (!condition) return false;
    has_known_test_ = true;
    const ir::Region& side = instruction.body(condition->front() != 0 ? 0 : 1);
    return std::ranges::none_of(instruction.jumps(),
                                [&](const ir::Instruction* exit) { return side.encloses(*exit->region()); });
  }

  using Known = std::unordered_map<const ir::Value*, ir::ConstantBits>;

  const ir::Instruction& loop_;
  Known known_;
  bool has_known_test_ = false;
  bool indexes_local_array_ = false;
};

void unroll(ir::Instruction& loop, const Ending& ending) {
  const ir::Region& body = loop.body();
  ir::Instruction& block = make_successor_block(loop);
  ir::Builder b(block.body());
  ir::Cloner cloner;
  cloner.constructs[&loop] = &block;
  ir::Values arguments = loop.operands();
  for (unsigned round = 0; round <= ending.rounds; ++round) {
    for (const ir::Value* parameter : body.parameters()) cloner.values[parameter] = arguments[parameter->position()];
    const ir::Instruction* end = round < ending.rounds ? body.last() : ending.test->next();
    for (const ir::Instruction* at = body.first(); at != end; at = at->next()) cloner.copy(b, *at);
    arguments = body.last()->operands();
    for (ir::Value*& argument : arguments) argument = cloner[argument];
  }
  b.instruction(Op::unreachable);
  loop.remove();
}

bool try_to_unroll(ir::Instruction& loop, uint64_t cost) {
  const ir::Instruction& last = *loop.body().last();
  if (last.op() != Op::continue_ || last.target() != &loop || count_jumps(loop, Op::continue_) != 1) return false;
  Simulation simulation(loop);
  const uint64_t affordable = std::max<uint64_t>(kLocalArrayBudget.cost / cost, 1);
  const std::optional<Ending> ending = simulation.find_ending(std::min<uint64_t>(affordable, kLocalArrayBudget.rounds));
  if (!ending) return false;
  const Budget budget = simulation.indexes_local_array() ? kLocalArrayBudget : kPlainBudget;
  const bool fits = ending->rounds <= budget.rounds && ending->rounds * cost <= budget.cost;
  if (!fits && ending->rounds != 0) return false;
  unroll(loop, *ending);
  return true;
}

struct Survey {
  uint64_t cost = 0;
  bool unrolled = false;
};

/// A loop around one that was just unrolled waits for the next run, when the copies have been cleaned.
Survey unroll_within(const ir::Region& region) {
  Survey total;
  for (ir::Instruction& instruction : region) {
    total.cost += cost_of(instruction);
    for (const ir::Region* inner : instruction.regions()) {
      const Survey survey = unroll_within(*inner);
      total.cost += survey.cost;
      total.unrolled |=
          survey.unrolled || (instruction.op() == Op::loop && try_to_unroll(instruction, survey.cost + 1));
    }
  }
  return total;
}

}  // namespace

bool opt_unroll(ir::Shader& shader) {
  bool progress = false;
  for (const ir::Function* function : shader.functions) progress |= unroll_within(*function->body).unrolled;
  return progress;
}

}  // namespace tachylite::passes

// Control flow. The whole workgroup runs in step, so a barrier that all reach has nothing to wait for.
#include "compiler/evaluator/evaluate.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "compiler/evaluator/interface.h"
#include "compiler/evaluator/memory.h"
#include "compiler/evaluator/subgroup.h"
#include "compiler/ir/alu.h"

namespace tachylite::evaluator {
namespace {

using ir::Attribute;
using ir::ConstantBits;
using ir::Op;

class Evaluator {
 public:
  Evaluator(const ir::Shader& shader, const Environment& environment)
      : shader_(shader),
        environment_(environment),
        memory_(shader, environment),
        values_(shader.value_count()),
        outcomes_(environment.arguments.invocation_count) {}

  std::vector<Outcome> run(const ir::Function& function, std::span<const ConstantBits> arguments) {
    if (arguments.size() != function.body->parameters().size()) fail("@{} takes other arguments", function.name);
    Lanes lanes(outcomes_.size());
    for (uint32_t lane = 0; lane < lanes.size(); ++lane) {
      lanes[lane] = lane;
      inputs_.push_back(inputs_of(shader_, environment_, lane));
      read_inputs(shader_, inputs_.back(), memory_, lane);
      for (const ir::Value* parameter : function.body->parameters())
        column(parameter)[lane] = arguments[parameter->position()];
    }
    run_region(*function.body, lanes);
    for (const uint32_t lane : lanes) write_outputs(shader_, memory_, lane, outcomes_[lane].outputs);
    return std::move(outcomes_);
  }

 private:
  /// The lanes that wait after a construct or call, and at a loop's top.
  struct Waiting {
    Lanes finished;
    Lanes continuing;
  };

  std::vector<ConstantBits>& column(const ir::Value* value) {
    values_[value->id()].resize(outcomes_.size());
    return values_[value->id()];
  }

  /// Valid until the next call.
  std::span<const ConstantBits> read(const ir::Values& values, uint32_t lane) {
    sources_.clear();
    for (const ir::Value* value : values) sources_.push_back(column(value)[lane]);
    return sources_;
  }

  void hand_over(const ir::Values& from, const ir::Values& to, const Lanes& lanes) {
    for (const uint32_t lane : lanes) {
      const std::span<const ConstantBits> bits = read(from, lane);
      for (size_t index = 0; index < to.size(); ++index) column(to[index])[lane] = bits[index];
    }
  }

  void observe(const ir::Values& values, const Lanes& lanes) {
    if (!environment_.observer || lanes.empty()) return;
    for (const ir::Value* value : values) environment_.observer(*value, lanes, column(value));
  }

  static Lanes meet(Lanes& waiting) {
    std::ranges::sort(waiting);
    return std::exchange(waiting, {});
  }

  void run_region(const ir::Region& region, Lanes lanes) {
    observe(region.parameters(), lanes);
    for (const ir::Instruction* at = region.first(); at != nullptr && !lanes.empty(); at = at->next()) {
      if (++steps_ > environment_.step_limit) fail("the shader ran for more than {} steps", environment_.step_limit);
      if (at->has(ir::Property::Terminator)) {
        jump(*at, lanes);
      } else if (at->has(ir::Property::Construct) || at->op() == Op::call) {
        enter(*at, lanes);
        lanes = meet(waiting_[at].finished);
      } else {
        execute(*at, lanes);
      }
      observe(at->results(), lanes);
    }
  }

  void enter(const ir::Instruction& instruction, const Lanes& lanes) {
    if (instruction.op() == Op::if_) {
      std::array<Lanes, 2> sides;
      for (const uint32_t lane : lanes) sides[column(instruction.operand(0))[lane][0] != 0 ? 0 : 1].push_back(lane);
      for (size_t side = 0; side < sides.size(); ++side) run_region(instruction.body(side), sides[side]);
    } else if (instruction.op() == Op::call) {
      hand_over(instruction.operands(), instruction.callee->body->parameters(), lanes);
      for (const uint32_t lane : lanes) memory_.enter(*instruction.callee, lane);
      const ir::Instruction* outer = std::exchange(call_, &instruction);
      run_region(*instruction.callee->body, lanes);
      call_ = outer;
    } else {
      hand_over(instruction.operands(), instruction.body().parameters(), lanes);
      for (Lanes round = lanes; !round.empty(); round = meet(waiting_[&instruction].continuing)) {
        run_region(instruction.body(), round);
      }
    }
  }

  void jump(const ir::Instruction& terminator, const Lanes& lanes) {
    const Op op = terminator.op();
    const ir::Instruction* target = op == Op::return_ ? call_ : terminator.target();
    if (target != nullptr) {
      hand_over(terminator.operands(), op == Op::continue_ ? target->body().parameters() : target->results(), lanes);
      Lanes& waiting = op == Op::continue_ ? waiting_[target].continuing : waiting_[target].finished;
      waiting.insert(waiting.end(), lanes.begin(), lanes.end());
      return;
    }
    for (const uint32_t lane : lanes) {
      const std::span<const ConstantBits> results = read(terminator.operands(), lane);
      outcomes_[lane].results.assign(results.begin(), results.end());
      outcomes_[lane].discarded |= op == Op::terminate;
    }
  }

  void execute(const ir::Instruction& instruction, const Lanes& lanes) {
    if (is_subgroup_operation(instruction)) {
      std::vector<std::span<const ConstantBits>> sources;
      for (const ir::Value* operand : instruction.operands()) sources.emplace_back(column(operand));
      return run_subgroup_operation(instruction, environment_.subgroup_size, lanes, sources,
                                    column(instruction.result()));
    }
    for (const uint32_t lane : lanes) {
      const ConstantBits bits = compute(instruction, read(instruction.operands(), lane), lane);
      if (!instruction.results().empty()) column(instruction.result())[lane] = bits;
    }
  }

  uint64_t kernel_argument(uint32_t index) const {
    const abi::KernelArguments& arguments = environment_.arguments;
    return index == 0 ? arguments.resources : index == 1 ? arguments.parameters : arguments.words[index - 2];
  }

  ConstantBits compute(const ir::Instruction& instruction, std::span<const ConstantBits> sources, uint32_t lane) {
    const Op op = instruction.op();
    if (op == Op::mov) return sources[0];
    if (op == Op::select && instruction.type().is_ref()) return sources[sources[0][0] != 0 ? 1 : 2];
    if (instruction.has(ir::Property::Alu)) {
      return ir::evaluate_alu(op, instruction.operand(ir::typed_source(op))->type(), instruction.type(), sources);
    }
    Outcome& outcome = outcomes_[lane];
    ConstantBits bits{};
    switch (op) {
      case Op::const_: return instruction.bits;
      case Op::vec:
        std::ranges::transform(sources, bits.begin(), [](const ConstantBits& part) { return part[0]; });
        break;
      case Op::extract: return {sources[0][instruction.attributes.get(Attribute::index)]};
      case Op::invocation_index: return {lane};
      case Op::kernel_argument: return {kernel_argument(instruction.attributes.get(Attribute::index))};
      case Op::is_helper: return {outcome.discarded ? 1u : 0u};
      case Op::demote: outcome.discarded = true; break;
      case Op::load_input:
      case Op::load_interpolated:
      case Op::load_builtin: return load_from(inputs_[lane], instruction);
      case Op::store_output:
      case Op::store_builtin: store_to(outcome.outputs, instruction, sources[0]); break;
      case Op::emit_vertex:
        write_outputs(shader_, memory_, lane, outcome.vertices.emplace_back(outcome.outputs));
        break;
      case Op::undef:
      case Op::end_primitive:
      case Op::memory_barrier:
      case Op::barrier: break;
      default: return memory_.execute(instruction, sources, lane, outcome.discarded);
    }
    return bits;
  }

  const ir::Shader& shader_;
  const Environment& environment_;
  Memory memory_;
  std::vector<std::vector<ConstantBits>> values_;  // By value, then by invocation.
  std::vector<Outcome> outcomes_;
  std::vector<Interface> inputs_;
  std::vector<ConstantBits> sources_;
  std::unordered_map<const ir::Instruction*, Waiting> waiting_;
  const ir::Instruction* call_ = nullptr;
  uint64_t steps_ = 0;
};

}  // namespace

std::vector<Outcome> evaluate(const ir::Shader& shader, const ir::Function& function,
                              std::span<const ConstantBits> arguments, const Environment& environment) {
  return Evaluator(shader, environment).run(function, arguments);
}

}  // namespace tachylite::evaluator

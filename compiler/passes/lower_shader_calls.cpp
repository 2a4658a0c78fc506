// Splits a shader at each shader call. The entry point ends at its first calls; each call gets a function that resumes
// after it and ends at the next ones. What lives across a call goes through the stack.
#include <algorithm>
#include <bit>
#include <unordered_set>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/clone.h"
#include "compiler/ir/rewrite.h"
#include "compiler/library/call_data.h"
#include "compiler/options.h"
#include "compiler/passes/constructs.h"
#include "compiler/passes/limits.h"
#include "compiler/passes/optimize.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/spill_plan.h"

namespace tachylite::passes {
namespace {

using compiler::AddressFormat;
using ir::Area;
using ir::Attribute;
using ir::Builder;
using ir::Instruction;
using ir::Op;
using ir::Value;
using ir::Values;

/// Copies what can run from one point of the original shader up to the next calls.
class PartBuilder {
 public:
  PartBuilder(const SpillPlan& plan, ir::Region& body) : plan_(plan), body_(body) {}

  void start(const ir::Region& original) {
    Builder b(body_);
    copy_from(b, original.first());
  }

  void resume_after(const Instruction& call) {
    // Values are restored before this, as the copy comes to need them.
    prologue_end_ = Builder(body_).undef(ir::kU32)->definition();
    std::vector<const Instruction*> path;
    for (const Instruction* at = &call; at != nullptr; at = at->parent()) path.push_back(at);
    Builder b(body_);
    reenter(b, path);
  }

 private:
  Value* mapped(Value* original) {
    if (cloner_.values.contains(original)) return cloner_[original];
    if (plan_.is_recomputed(*original)) {
      for (Value* operand : original->definition()->operands()) mapped(operand);
      Builder b = Builder::before(*prologue_end_);
      return cloner_.copy(b, *original->definition()).result();
    }
    Builder b = Builder::before(*prologue_end_);
    Value* filled = library::load_call_data(b, Area::stack, plan_.offset_bytes(*original), original->type());
    filled_.insert(filled);
    return cloner_.values[original] = filled;
  }

  Values mapped(Values originals) {
    for (Value*& value : originals) value = mapped(value);
    return originals;
  }

  void suspend(Builder& b, const Instruction& call) {
    mapped(call.operands());
    for (Value* value : plan_.live_across(call)) {
      // What has not been defined again since the last call is still in its slot.
      if (!cloner_.values.contains(value) || filled_.contains(cloner_[value])) continue;
      library::store_call_data(b, Area::stack, plan_.offset_bytes(*value), cloner_[value]);
    }
    const auto number = std::ranges::find(plan_.calls(), &call) - plan_.calls().begin();
    cloner_.copy(b, call).attributes.set(Attribute::index, number + 1);
    b.return_();
  }

  /// Something for the original's exits to name.
  Instruction& open(Builder& b, Op op, const Instruction& original, Values operands = {}) {
    Instruction& made = b.instruction(op, std::move(operands), original.attributes);
    for (const Value* result : original.results()) made.add_result(result->type());
    exits_[&original] = &made;
    return made;
  }

  /// Says whether anything after the construct can run.
  bool close(Builder& b, const Instruction& original, const Instruction& made) {
    for (const Value* result : original.results()) cloner_.values[result] = made.results()[result->position()];
    if (count_jumps(made, Op::exit) != 0) return true;
    b.instruction(Op::unreachable);
    return false;
  }

  bool copy_construct(Builder& b, const Instruction& original, Values operands) {
    Instruction& made = open(b, original.op(), original, std::move(operands));
    continues_[&original] = &made;
    for (const Value* parameter : original.body().parameters()) {
      cloner_.values[parameter] = made.body().add_parameter(parameter->type());
    }
    for (size_t side = 0; side < original.regions().size(); ++side) {
      Builder inside(made.body(side));
      copy_from(inside, original.body(side).first());
    }
    return close(b, original, made);
  }

  void copy_jump(Builder& b, const Instruction& jump) {
    Instruction& target = *(jump.op() == Op::exit ? exits_ : continues_).at(jump.target());
    const bool repeats = jump.op() == Op::continue_ && target.op() == Op::loop;
    b.instruction(repeats ? Op::continue_ : Op::exit, mapped(jump.operands())).set_target(&target);
  }

  void copy_from(Builder& b, const Instruction* first) {
    for (const Instruction* at = first; at != nullptr; at = at->next()) {
      b.location = at->location;
      if (library::is_shader_call(at->op())) return suspend(b, *at);
      if (at->target() != nullptr) return copy_jump(b, *at);
      Values operands = mapped(at->operands());
      if (!at->has(ir::Property::Construct)) {
        cloner_.copy(b, *at);
      } else if (!copy_construct(b, *at, std::move(operands))) {
        return;
      }
    }
  }

  /// The rest of the round that was interrupted, and then the whole loop for the rounds that follow.
  void reenter_loop(Builder& b, const Instruction& loop, std::span<const Instruction* const> path) {
    Instruction& around = *exits_.at(&loop);
    Instruction& round = b.instruction(Op::block);
    for (const Value* parameter : loop.body().parameters()) round.add_result(parameter->type());
    continues_[&loop] = &round;
    Builder inside(round.body());
    reenter(inside, path);
    if (round.jumps().empty()) {
      b.instruction(Op::unreachable);
    } else if (copy_construct(b, loop, round.results())) {
      b.exit(around, mapped(loop.results()));
    }
  }

  /// `path` leads from the call out to the instruction, of the region to be finished here, that holds it.
  void reenter(Builder& b, std::span<const Instruction* const> path) {
    const Instruction& holder = *path.back();
    if (path.size() > 1) {
      const Instruction& block = open(b, Op::block, holder);
      Builder inside(block.body());
      const auto inner_path = path.first(path.size() - 1);
      holder.op() == Op::loop ? reenter_loop(inside, holder, inner_path) : reenter(inside, inner_path);
      if (!close(b, holder, block)) return;
    }
    copy_from(b, holder.next());
  }

  const SpillPlan& plan_;
  ir::Region& body_;
  Instruction* prologue_end_ = nullptr;
  ir::Cloner cloner_;
  std::unordered_map<const Instruction*, Instruction*> exits_;
  std::unordered_map<const Instruction*, Instruction*> continues_;
  std::unordered_set<const Value*> filled_;
};

/// A vector is then live only until its components are taken, and each of those only as long as it is needed.
void extract_early(ir::Shader& shader) {
  ir::for_each_instruction(shader, [](Instruction& extract) {
    Instruction* vector = extract.op() == Op::extract ? extract.operand(0)->definition() : nullptr;
    if (vector != nullptr && vector->next() != &extract) vector->region()->insert(vector->next(), extract);
  });
}

/// A stray index into a local array must not reach the spills, which may be addresses.
void confine_local_arrays(ir::Shader& shader) {
  ir::rewrite(shader, [size_bytes = shader.info.scratch_bytes](Builder& b, Instruction& access) -> ir::Rewritten {
    const bool is_load = access.op() == Op::load_scratch;
    if (!is_load && access.op() != Op::store_scratch) return nullptr;
    const uint32_t bytes = (is_load ? access.type() : access.operand(1)->type()).bytes();
    if (bytes > size_bytes) return is_load ? ir::Rewritten(b.zero(access.type())) : ir::Rewritten::removed();
    access.set_operand(0, b.umin(access.operand(0), size_bytes - bytes));
    return ir::Rewritten::changed();
  });
}

void split(ir::Shader& shader, const SpillPlan& plan) {
  const ir::Function& original = shader.entry();
  const uint64_t limit = uint64_t{shader.instruction_count()} + kMaxInstructions;
  shader.functions.clear();
  PartBuilder(plan, *shader.add_function(original.name).body).start(*original.body);
  for (const Instruction* call : plan.calls()) {
    const ir::Function& part = shader.add_function(fmt::format("resume_{}", shader.functions.size()));
    PartBuilder(plan, *part.body).resume_after(*call);
    if (shader.instruction_count() > limit)
      fail("the shader's resume shaders take more than {} instructions", kMaxInstructions);
  }
}

void tidy(ir::Shader& shader) {
  constexpr int kMaxRounds = 8;
  lower_returns(shader);
  lower_alu_to_scalar(shader);
  bool progress = true;
  for (int round = 0; progress && round < kMaxRounds; ++round) {
    progress = false;
    for (const auto pass : {opt_instructions, opt_call_data_stores, opt_dead_code, opt_control_flow})
      progress |= pass(shader);
  }
  opt_call_data(shader);
}

void lower_stack_to_scratch(ir::Shader& shader) {
  ir::rewrite(shader, [](Builder& b, const Instruction& access) -> ir::Rewritten {
    if (access.attributes.get<Area>(Attribute::area) != Area::stack) return nullptr;
    Value* offset = b.u32(access.attributes.get(Attribute::offset));
    const ir::Attributes aligned = {{Attribute::align, library::kWordBytes}};
    if (access.op() == Op::load_call_data) return b.value(Op::load_scratch, access.type(), {offset}, aligned);
    b.instruction(Op::store_scratch, {offset, access.operand(0)}, aligned);
    return ir::Rewritten::removed();
  });
}

}  // namespace

bool lower_shader_calls(ir::Shader& shader, const compiler::ShaderCallOptions& options) {
  if (options.address_format != AddressFormat::offset32 && options.address_format != AddressFormat::global64) {
    fail("a stack's address format is offset32 or global64");
  }
  if (!std::has_single_bit(options.stack_alignment) || options.stack_alignment > kMaxScratchBytes) {
    fail("a stack's alignment is a power of two up to {}, not {}", kMaxScratchBytes, options.stack_alignment);
  }
  bool has_calls = false;
  ir::for_each_instruction(shader, [&](const Instruction& each) { has_calls |= library::is_shader_call(each.op()); });
  if (!has_calls) return false;
  if (shader.functions.size() != 1 || !shader.entry().body->parameters().empty() ||
      !shader.entry().result_types.empty() || !shader.variables.empty()) {
    fail("shader calls are lowered once the shader is one plain function, with no variables");
  }

  confine_local_arrays(shader);
  extract_early(shader);
  const SpillPlan plan(shader, align_up(shader.info.scratch_bytes, library::kWordBytes));
  if (plan.end_bytes() > kMaxScratchBytes) fail("the shader's stack takes more than {} bytes", kMaxScratchBytes);
  split(shader, plan);
  tidy(shader);

  shader.info.scratch_bytes = align_up(plan.end_bytes(), options.stack_alignment);
  lower_stack_to_scratch(shader);
  if (options.address_format == AddressFormat::global64) {
    library::move_scratch_memory(shader,
                                 [](Builder& b) { return std::array{b.value(Op::stack_address, ir::kU64), b.u32(0)}; });
    opt_instructions(shader);
    opt_dead_code(shader);
  }
  return true;
}

}  // namespace tachylite::passes

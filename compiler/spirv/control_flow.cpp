// Turns a function's blocks into nested constructs.
//
// Blocks are read in the graph's order, each at the end of a region that an earlier block chose for it. A block with
// one way in stands where the branch to it would. A join stands after a construct that its dominator opens around all
// the ways to it, which exit that construct with the values of the join's phis.
#include <algorithm>
#include <map>
#include <utility>

#include "compiler/spirv/flow_graph.h"
#include "compiler/spirv/limits.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

class Structurizer {
 public:
  Structurizer(Reader& r, const FlowGraph& graph) : r_(r), b_(r.b), graph_(graph), places_(graph.blocks().size()) {}

  void run(ir::Region& body) {
    places_.front().cursor = {&body, 0};
    for (uint32_t number = 0; number < places_.size(); ++number) read_block(number);
  }

 private:
  struct Cursor {
    ir::Region* region = nullptr;
    uint32_t depth = 0;
  };

  struct Place {
    Cursor cursor;
    /// The leaves of its phis, as it is entered.
    Values incoming;
    /// What a branch to it exits or continues.
    ir::Instruction* construct = nullptr;
    ir::Instruction* loop = nullptr;
  };

  using Joins = std::span<const uint32_t>;

  const Block& current_block() const { return graph_.blocks()[r_.block]; }

  void move_to(Cursor cursor) {
    if (cursor.depth > kMaxNesting) fail("control flow nests more than {} deep", kMaxNesting);
    cursor_ = cursor;
    b_.move_to(*cursor.region);
  }

  void enter(ir::Region& region) { move_to({&region, cursor_.depth + 1}); }

  /// Those of its phis. A dispatcher takes which entry to go on to, and then what each of them takes.
  std::vector<ir::Type> incoming_types(const Block& block) {
    std::vector<ir::Type> types;
    const auto add = [&](const std::vector<ir::Type>& more) { types.insert(types.end(), more.begin(), more.end()); };
    for (const Instruction* phi : block.phis) add(r_.leaf_types(r_.types[phi->type]));
    if (!block.is_dispatcher()) return types;
    types.push_back(ir::kU32);
    for (const uint32_t entry : block.successors) add(incoming_types(graph_.blocks()[entry]));
    return types;
  }

  /// Puts the join after the construct that has just been made.
  void follow_with(ir::Instruction& construct, uint32_t join) {
    for (const ir::Type type : incoming_types(graph_.blocks()[join])) construct.add_result(type);
    places_[join] = {cursor_, construct.results(), &construct};
  }

  /// Opens a block for each, the last outermost.
  void open_blocks(Joins joins) {
    for (size_t index = joins.size(); index-- > 0;) {
      ir::Instruction& construct = b_.instruction(Op::block);
      follow_with(construct, joins[index]);
      enter(construct.body());
    }
  }

  /// Gives the joins that lie inside the loop.
  Joins open_loop(const Block& header, Place& place) {
    const Joins joins = header.joins;
    const auto inside = static_cast<size_t>(std::ranges::find(joins, header.loop_merge) - joins.begin());
    if (inside < joins.size()) open_blocks(joins.subspan(inside + 1));
    ir::Instruction& loop = b_.instruction(Op::loop, place.incoming);
    if (inside < joins.size()) {
      follow_with(loop, joins[inside]);
    } else {
      b_.instruction(Op::unreachable);
    }
    for (Value*& value : place.incoming) value = loop.body().add_parameter(value->type());
    place.loop = &loop;
    enter(loop.body());
    return joins.first(inside);
  }

  bool is_jump(uint32_t target) const {
    target = graph_.blocks()[target].dispatcher.value_or(target);
    return target <= r_.block || graph_.blocks()[target].is_join;
  }

  void branch(uint32_t target) {
    const Block& to = graph_.blocks()[target];
    const std::span<const Id> operands = graph_.phi_operands(current_block(), to);
    Values values;
    for (size_t index = 0; index < operands.size(); ++index) {
      for (Value* leaf : r_.leaves(operands[index], r_.types[to.phis[index]->type])) values.push_back(leaf);
    }
    if (!to.dispatcher) return go_to(target, std::move(values));
    Values all = {b_.u32(target)};
    for (const uint32_t entry : graph_.blocks()[*to.dispatcher].successors) {
      const std::vector<ir::Type> types = incoming_types(graph_.blocks()[entry]);
      for (size_t index = 0; index < types.size(); ++index) {
        all.push_back(entry == target ? values[index] : b_.undef(types[index]));
      }
    }
    go_to(*to.dispatcher, std::move(all));
  }

  void go_to(uint32_t target, Values values) {
    const Block& to = graph_.blocks()[target];
    Place& place = places_[target];
    if (target <= r_.block) {
      if (!place.loop->body().encloses(b_.region())) fail("it branches back to %{} from after its loop", to.label);
      b_.continue_(*place.loop, std::move(values));
    } else if (to.is_join) {
      b_.exit(*place.construct, std::move(values));
    } else {
      place = {cursor_, std::move(values)};
    }
  }

  /// Lanes whose condition is `taken` branch; the others go on after the `if`, so that a run of tests stays flat.
  void branch_if(Value* condition, bool taken, uint32_t target) {
    leave_if(condition, taken, [&] { branch(target); });
  }

  template <typename Leave>
  void leave_if(Value* condition, bool taken, const Leave& leave) {
    const Cursor outer = cursor_;
    ir::Instruction& construct = b_.instruction(Op::if_, {condition});
    enter(construct.body(taken ? 0 : 1));
    leave();
    b_.move_to(construct.body(taken ? 1 : 0));
    b_.exit(construct);
    move_to(outer);
  }

  void read_conditional(const Instruction& in, Joins joins) {
    Value* condition = r_.value(in[0], ir::kBool);
    const uint32_t sides[] = {graph_.number_of(in[1]), graph_.number_of(in[2])};
    if (joins.empty()) {
      const bool true_leaves = is_jump(sides[0]) || !is_jump(sides[1]);
      branch_if(condition, true_leaves, sides[true_leaves ? 0 : 1]);
      return branch(sides[true_leaves ? 1 : 0]);
    }
    open_blocks(joins.subspan(1));
    ir::Instruction& construct = b_.instruction(Op::if_, {condition});
    follow_with(construct, joins.front());
    const uint32_t depth = cursor_.depth + 1;
    for (const size_t side : {0, 1}) {
      move_to({&construct.body(side), depth});
      branch(sides[side]);
    }
  }

  void read_switch(const Instruction& in) {
    Value* selector = r_.value(in[0]);
    std::map<uint32_t, Value*> conditions;
    for (const SwitchCase& each : switch_cases(r_, in)) {
      if (each.target == in[1]) continue;
      Value*& condition = conditions[graph_.number_of(each.target)];
      Value* matches = b_.ieq(selector, each.literal);
      condition = condition != nullptr ? b_.ior(condition, matches) : matches;
    }
    for (const auto& [target, condition] : conditions) branch_if(condition, true, target);
    branch(graph_.number_of(in[1]));
  }

  void read_return(const Instruction& in) {
    const Type& type = r_.types[r_.module.definition(r_.function).type];
    if (in.opcode == spv::OpReturnValue) return b_.return_(r_.leaves(in[0], type));
    if (type.kind != Type::Kind::none) fail("its function must return a value");
    if (r_.functions[r_.function] == &r_.shader.entry()) end_ray_shader(r_);
    b_.return_();
  }

  void read_terminator(const Block& block, Joins joins) {
    const Instruction& in = *block.terminator;
    r_.begin(in);
    if (in.opcode == spv::OpBranchConditional && block.successors.size() == 2) return read_conditional(in, joins);
    open_blocks(joins);
    switch (in.opcode) {
      case spv::OpBranch: return branch(graph_.number_of(in[0]));
      case spv::OpBranchConditional: return branch(graph_.number_of(in[1]));
      case spv::OpSwitch: return read_switch(in);
      case spv::OpReturn:
      case spv::OpReturnValue: return read_return(in);
      case spv::OpKill:
      case spv::OpTerminateInvocation:
        r_.require_stage(ir::Stage::fragment);
        b_.instruction(Op::terminate);
        return;
      case spv::OpIgnoreIntersectionKHR:
      case spv::OpTerminateRayKHR: return read_verdict(r_, in);
      case spv::OpEmitMeshTasksEXT:
        r_.require_stage(ir::Stage::task);
        b_.instruction(Op::launch_mesh, {r_.unsigned32(in[0]), r_.unsigned32(in[1]), r_.unsigned32(in[2])});
        [[fallthrough]];
      case spv::OpUnreachable: b_.instruction(Op::unreachable); return;
      default: fail("it is not supported");
    }
  }

  void dispatch(const Block& dispatcher, const Values& incoming) {
    auto next = incoming.begin() + 1;
    for (const uint32_t entry : dispatcher.successors) {
      const auto first = std::exchange(next, next + incoming_types(graph_.blocks()[entry]).size());
      const auto enter_loop = [&] { go_to(entry, Values(first, next)); };
      if (entry == dispatcher.successors.back()) return enter_loop();
      leave_if(b_.ieq(incoming.front(), entry), true, enter_loop);
    }
  }

  void read_block(uint32_t number) {
    r_.block = number;
    const Block& block = current_block();
    Place& place = places_[number];
    if (!block.is_dispatcher()) r_.begin(r_.module.definition(block.label));
    move_to(place.cursor);
    const Joins joins = block.is_loop ? open_loop(block, place) : block.joins;
    if (block.is_dispatcher()) {
      open_blocks(joins);
      return dispatch(block, place.incoming);
    }
    std::span<Value* const> incoming = place.incoming;
    for (const Instruction* phi : block.phis) incoming = r_.define_from(*phi, incoming);
    for (const Instruction& in : block.body) {
      if (in.opcode != spv::OpPhi && in.opcode != spv::OpSelectionMerge && in.opcode != spv::OpLoopMerge) {
        read_instruction(r_, in);
      }
    }
    read_terminator(block, joins);
  }

  Reader& r_;
  ir::Builder& b_;
  const FlowGraph& graph_;
  std::vector<Place> places_;
  Cursor cursor_;
};

}  // namespace

void read_blocks(Reader& r, const FlowGraph& graph, ir::Region& body) { Structurizer(r, graph).run(body); }

}  // namespace tachylite::spirv

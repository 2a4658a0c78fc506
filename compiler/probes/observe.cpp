// The probes that only watch: counts, printf, and following one invocation.
#include <set>

#include <utility>
#include "compiler/ir/image_access.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/probes/prober.h"

namespace tachylite::probes {
namespace {

using ir::Builtin;
using ir::kU32;
using ir::Op;
using ir::Stage;
using ir::Storage;
using Follow = InspectSettings::Follow;

// Costs in scalar operations: rough, but the same on every target and in every run.
constexpr uint32_t kExpandedCost = 12;
constexpr uint32_t kImageCost = 40;
constexpr uint32_t kMemoryCost = 2;

/// A DebugPrintf's operands are its set, its number, its format and then its values.
constexpr size_t kFormatOperand = 2;

uint32_t cost_of(const ir::Instruction& instruction) {
  const Op op = instruction.op();
  if (instruction.has(ir::Property::Alu)) {
    return instruction.type().components * (instruction.has(ir::Property::Expands) ? kExpandedCost : 1);
  }
  if (instruction.attributes.has(ir::Attribute::operands) || op == Op::trace_ray || op == Op::call_unit)
    return kImageCost;
  if (op != Op::load_deref && op != Op::store_deref && op != Op::atomic_deref) return 0;
  const ir::Type ref = instruction.operand(0)->type();
  const bool is_local = ref.storage == Storage::function || ref.storage == Storage::global;
  return is_local ? 0 : kMemoryCost * ref.pointee->value.components;
}

/// One probe stands for each run of instructions that lanes can only enter at its start.
void count_region(Prober& p, ir::Region& region, bool is_first) {
  Site run{.kind = Kind::count, .is_first = is_first};
  ir::Instruction* start = region.first();
  for (ir::Instruction& instruction : region) {
    const ir::SourceLocation& at = instruction.location;
    // Constructs and jumps often keep the line of whatever was read before them.
    const bool is_structure = instruction.has(ir::Property::Construct) || instruction.has(ir::Property::Terminator);
    if (at.word != 0 && !is_structure && instruction.op() != Op::const_ && instruction.op() != Op::undef) {
      if (run.counted.empty() || run.counted.back().word != at.word) {
        run.counted.push_back({at.word});
      }
      run.counted.back().cost += cost_of(instruction);
    }
    for (ir::Region* inner : instruction.regions()) count_region(p, *inner, false);
    if (!is_structure) continue;
    if (!run.counted.empty() || run.is_first) {
      for (const Counted& counted : run.counted) run.extent += counted.cost;
      ir::Builder b = ir::Builder::before(*start);
      p.probe(b, std::exchange(run, {.kind = Kind::count}));
    }
    start = instruction.next();
  }
}

bool is_followed_stage(Follow follow, Stage stage) {
  switch (follow) {
    case Follow::pixel: return stage == Stage::fragment;
    case Follow::invocation: return has_workgroups(stage);
    case Follow::vertex: return stage == Stage::vertex;
    default: return ir::is_ray_stage(stage);
  }
}

class Follower {
 public:
  explicit Follower(Prober& p) : p_(p) {}

  void run() {
    std::vector<ir::Instruction*> instructions;
    ir::for_each_instruction(p_.shader, [&](ir::Instruction& each) { instructions.push_back(&each); });
    announce();
    for (ir::Instruction* instruction : instructions) {
      if (instruction->location.word != 0) follow(*instruction);
    }
    follow_queries(p_, is_followed_);
  }

 private:
  void announce() {
    ir::Builder b = p_.at_start();
    const Stage stage = p_.shader.info.stage;
    const ir::Values id = has_workgroups(stage)
                              ? b.components(b.load_builtin(Builtin::global_invocation_id, kU32.vector(3)))
                              : p_.identity(b);
    is_followed_ = b.boolean(true);
    for (size_t axis = 0; axis < 3; ++axis) {
      is_followed_ = b.iand(is_followed_, b.ieq(id[axis], p_.catalog.settings().followed[axis]));
    }
    Site site{.kind = Kind::follow, .is_first = true};
    ir::Values values;
    if (stage == Stage::closest_hit || stage == Stage::any_hit || stage == Stage::intersection) {
      site.subject = "instance {}, geometry {}, primitive {}, t = {}";
      for (const Builtin builtin : {Builtin::instance_id, Builtin::geometry_index, Builtin::primitive_id}) {
        values.push_back(shown(b, site, b.load_builtin(builtin, kU32)));
      }
      values.push_back(shown(b, site, b.load_builtin(Builtin::ray_t_max, ir::kF32)));
    }
    p_.probe_if(b, is_followed_, std::move(site), values);
  }

  void follow(ir::Instruction& instruction) {
    ir::Builder b = ir::Builder::before(instruction);
    switch (instruction.op()) {
      case Op::store_deref: return show_variable(b, instruction, instruction.operand(1));
      case Op::load_deref:
        if (instruction.operand(0)->type().storage != Storage::input) return;
        b = ir::Builder::after(instruction);
        return show_variable(b, instruction, instruction.result());
      case Op::image_store: {
        const ir::ImageAccess access = ir::image_access(instruction);
        return say(b, p_.facts.image_name(instruction.location.word) + "[{}] = {}", {access.coordinate, access.value});
      }
      case Op::trace_ray: {
        const ir::Values& ray = instruction.operands();
        return say(b, "traces a ray from {} along {}, for t from {} to {}", {ray[6], ray[8], ray[7], ray[9]});
      }
      case Op::demote:
      case Op::terminate: return say(b, "is discarded", {});
      default: return;
    }
  }

  void say(ir::Builder& b, std::string text, ir::Values values) {
    say_if(p_, b, is_followed_, std::move(text), std::move(values));
  }

  void show_variable(ir::Builder& b, const ir::Instruction& access, ir::Value* value) {
    const spv::Op opcode = p_.facts.at(access.location.word).opcode;
    if (value->type().is_ref() || (opcode != spv::OpStore && opcode != spv::OpLoad)) return;
    if (access.operand(0)->type().pointee->form != ir::DataType::Form::value) return;
    const Path path = p_.facts.path_of(access);
    // An input does not change, so once is enough.
    if (access.op() == Op::load_deref && !inputs_shown_.insert(path.text).second) return;
    Site site{.kind = Kind::follow, .subject = path.text};
    ir::Values values;
    size_t inserted = 0;
    for (const Path::Step& step : path.steps) {
      if (step.deref->op() != Op::deref_array || step.deref->operand(1)->constant()) continue;
      site.subject.insert(step.text_before + 1 + inserted, "{}");
      inserted += 2;
      values.push_back(shown(b, site, step.deref->operand(1), true));
    }
    site.subject += access.op() == Op::load_deref ? " is {}" : " = {}";
    values.push_back(shown(b, site, value, path.is_signed));
    b.location = access.location;
    p_.probe_if(b, is_followed_, std::move(site), values);
  }

  Prober& p_;
  ir::Value* is_followed_ = nullptr;
  std::set<std::string> inputs_shown_;
};

}  // namespace

void say_if(Prober& p, ir::Builder& b, ir::Value* condition, std::string text, ir::Values values) {
  Site site{.kind = Kind::follow, .subject = std::move(text)};
  for (ir::Value*& value : values) value = shown(b, site, value);
  p.probe_if(b, condition, std::move(site), values);
}

void add_counts(Prober& p) { count_region(p, *p.shader.entry().body, true); }

void add_printfs(Prober& p) {
  ir::rewrite(p.shader, [&](ir::Builder& b, const ir::Instruction& call) -> ir::Rewritten {
    const uint32_t word = call.location.word;
    if (call.op() != Op::probe || call.attributes.has(ir::Attribute::index)) return nullptr;
    Site site{.kind = Kind::print, .subject = p.facts.string_operand(word, kFormatOperand)};
    ir::Values values = call.operands();
    for (size_t index = 0; index < values.size(); ++index) {
      values[index] = shown(b, site, values[index], p.facts.is_signed_operand(word, kFormatOperand + 1 + index));
    }
    p.probe(b, std::move(site), values);
    return ir::Rewritten::removed();
  });
}

void add_following(Prober& p) {
  if (is_followed_stage(p.catalog.settings().follow, p.shader.info.stage)) Follower(p).run();
}

}  // namespace tachylite::probes

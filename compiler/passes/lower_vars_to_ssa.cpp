// Each scalar of a local variable that is only reached at fixed places is a *slot*, and becomes SSA values.
//
// A first walk finds which slots each construct writes, and when each slot is live. A second carries every slot's
// value forward, and gives a construct a result or parameter for each slot that it writes and that is live there.
// Liveness needs no iteration: a load keeps its slot live from the last store that is in scope, to the end of the
// outermost loop that has begun since.
#include <algorithm>
#include <unordered_map>

#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;
using SlotList = std::vector<uint32_t>;

/// A value for each slot, whose changes within a region are undone at the region's end.
template <typename T>
class Scoped {
 public:
  T get(uint32_t slot) const { return slot < values_.size() ? values_[slot] : T{}; }
  void set(uint32_t slot, T value) {
    if (slot >= values_.size()) values_.resize(slot + 1);
    undo_.emplace_back(slot, values_[slot]);
    values_[slot] = value;
  }
  size_t mark() const { return undo_.size(); }
  void undo(size_t mark) {
    for (; undo_.size() > mark; undo_.pop_back()) values_[undo_.back().first] = undo_.back().second;
  }

 private:
  std::vector<T> values_;
  std::vector<std::pair<uint32_t, T>> undo_;
};

/// Times count instructions in program order. Both ends are left out.
struct Span {
  uint32_t start = 0;
  uint32_t end = 0;
};

struct Slot {
  ir::Type type;
  uint32_t last_store = 0;
  /// In order, and apart.
  std::vector<Span> live;

  void add_live(Span span) {
    for (; !live.empty() && live.back().end > span.start; live.pop_back()) {
      span = {std::min(span.start, live.back().start), std::max(span.end, live.back().end)};
    }
    live.push_back(span);
  }
  bool is_live(uint32_t time) const {
    const auto found = std::ranges::upper_bound(live, time, {}, &Span::end);
    return found != live.end() && found->start < time;
  }
};

struct Construct {
  Span span;
  SlotList written;
  SlotList parameters;
  SlotList results;
  /// What each exit met so far has in the `results` slots.
  std::vector<std::pair<ir::Instruction*, ir::Values>> exits;
};

class Promoter {
 public:
  explicit Promoter(ir::Shader& shader) : shader_(shader), places_(shader) {}

  bool run() {
    if (!choose_variables()) return false;
    for (const ir::Function* function : shader_.functions) {
      body_ = function->body;
      undefs_.clear();
      time(*body_);
      survey(*body_);
      rename(*body_);
    }
    remove_unused_derefs(shader_);
    std::erase_if(shader_.variables, [&](const ir::Variable* variable) { return first_keys_.contains(variable); });
    return true;
  }

 private:
  bool choose_variables() {
    uint64_t next_key = 0;
    for (const ir::Variable* variable : shader_.variables) {
      if (variable->storage != ir::Storage::function || variable->initializer || places_.escapes(variable)) continue;
      first_keys_[variable] = next_key;
      next_key += variable->type->scalar_count;
    }
    ir::for_each_instruction(shader_, [&](const ir::Instruction& instruction) {
      if (is_deref(instruction)) return;
      for (const ir::Value* operand : instruction.operands()) {
        const Place place = places_.of(operand);
        if (place.indirect || instruction.op() == Op::copy_deref) first_keys_.erase(place.variable);
      }
    });
    return !first_keys_.empty();
  }

  bool is_promoted_access(const ir::Instruction& instruction) const {
    const bool is_access = instruction.op() == Op::load_deref || instruction.op() == Op::store_deref;
    return is_access && first_keys_.contains(places_.of(instruction.operand(0)).variable);
  }

  /// One for each component; none for an access past an array's end.
  SlotList slots_of(const ir::Instruction& access) {
    const Place place = places_.of(access.operand(0));
    const ir::Type type = access.operand(0)->type().pointee->value;
    SlotList slots(place.out_of_range ? 0 : type.components);
    uint64_t key = first_keys_.at(place.variable) + place.first_scalar;
    for (uint32_t& slot : slots) {
      slot = slots_by_key_.try_emplace(key++, slots_.size()).first->second;
      if (slot == slots_.size()) slots_.push_back({type.scalar()});
    }
    return slots;
  }

  void time(const ir::Region& region) {
    for (const ir::Instruction& instruction : region) {
      const uint32_t start = ++timed_;
      if (!instruction.has(ir::Property::Construct)) continue;
      for (const ir::Region* inner : instruction.regions()) time(*inner);
      constructs_[&instruction].span = {start, ++timed_};
    }
  }

  void survey(const ir::Region& region) {
    const size_t mark = store_in_scope_.mark();
    for (const ir::Instruction& instruction : region) {
      ++now_;
      if (instruction.has(ir::Property::Construct)) survey_construct(instruction);
      if (!is_promoted_access(instruction)) continue;
      for (const uint32_t slot : slots_of(instruction)) {
        instruction.op() == Op::load_deref ? note_load(slot) : note_store(slot);
      }
    }
    store_in_scope_.undo(mark);
  }

  void survey_construct(const ir::Instruction& instruction) {
    open_.push_back(&constructs_[&instruction]);
    if (instruction.op() == Op::loop) open_loops_.push_back(open_.back()->span);
    for (const ir::Region* inner : instruction.regions()) survey(*inner);
    if (instruction.op() == Op::loop) open_loops_.pop_back();
    open_.pop_back();
    ++now_;
  }

  void note_load(uint32_t slot) {
    const uint32_t stored = store_in_scope_.get(slot);
    const auto loop = std::ranges::upper_bound(open_loops_, stored, {}, &Span::start);
    slots_[slot].add_live({stored, loop != open_loops_.end() ? loop->end : now_});
  }

  void note_store(uint32_t slot) {
    for (auto open = open_.rbegin(); open != open_.rend() && (*open)->span.start > slots_[slot].last_store; ++open) {
      (*open)->written.push_back(slot);
    }
    slots_[slot].last_store = now_;
    store_in_scope_.set(slot, now_);
  }

  ir::Value* value_of(uint32_t slot) {
    if (ir::Value* value = current_.get(slot)) return value;
    const auto found = std::ranges::find(undefs_, slots_[slot].type, &ir::Value::type);
    if (found != undefs_.end()) return *found;
    undefs_.push_back(ir::Builder::at_start(*body_).undef(slots_[slot].type));
    return undefs_.back();
  }

  ir::Values values_of(const SlotList& slots) {
    ir::Values values;
    values.reserve(slots.size());
    for (const uint32_t slot : slots) values.push_back(value_of(slot));
    return values;
  }

  void rename(const ir::Region& region) {
    for (ir::Instruction& instruction : region) {
      if (instruction.has(ir::Property::Construct)) {
        rename_construct(instruction);
      } else if (instruction.op() == Op::exit) {
        Construct& target = constructs_[instruction.target()];
        target.exits.emplace_back(&instruction, values_of(target.results));
      } else if (instruction.op() == Op::continue_) {
        for (const uint32_t slot : constructs_[instruction.target()].parameters)
          instruction.add_operand(value_of(slot));
      } else if (is_promoted_access(instruction)) {
        rename_access(instruction);
      }
    }
  }

  void rename_access(ir::Instruction& access) {
    ir::Builder b = ir::Builder::before(access);
    const SlotList slots = slots_of(access);
    if (access.op() == Op::load_deref) {
      access.result()->replace_uses_with(slots.empty() ? b.undef(access.type()) : b.vec(values_of(slots)));
    } else {
      for (unsigned index = 0; index < slots.size(); ++index) {
        current_.set(slots[index], b.extract(access.operand(1), index));
      }
    }
    access.remove();
  }

  void rename_construct(ir::Instruction& instruction) {
    Construct& construct = constructs_[&instruction];
    const size_t mark = current_.mark();
    for (const uint32_t slot : construct.written) {
      if (slots_[slot].is_live(construct.span.end)) construct.results.push_back(slot);
      if (instruction.op() != Op::loop || !slots_[slot].is_live(construct.span.start)) continue;
      construct.parameters.push_back(slot);
      instruction.add_operand(value_of(slot));
      current_.set(slot, instruction.body().add_parameter(slots_[slot].type));
    }
    for (const ir::Region* inner : instruction.regions()) {
      rename(*inner);
      current_.undo(mark);
    }
    for (size_t index = 0; index < construct.results.size(); ++index) {
      const uint32_t slot = construct.results[index];
      const ir::Value* before = current_.get(slot);
      if (std::ranges::all_of(construct.exits, [&](const auto& exit) { return exit.second[index] == before; }))
        continue;
      for (const auto& [exit, values] : construct.exits) exit->add_operand(values[index]);
      current_.set(slot, instruction.add_result(slots_[slot].type));
    }
    constructs_.erase(&instruction);
  }

  ir::Shader& shader_;
  const Places places_;
  /// The variables to promote. Counting on from these keys numbers all their scalars.
  std::unordered_map<const ir::Variable*, uint64_t> first_keys_;
  std::unordered_map<uint64_t, uint32_t> slots_by_key_;
  std::vector<Slot> slots_;
  std::unordered_map<const ir::Instruction*, Construct> constructs_;

  uint32_t timed_ = 0;
  uint32_t now_ = 0;
  std::vector<Construct*> open_;
  std::vector<Span> open_loops_;
  Scoped<uint32_t> store_in_scope_;

  ir::Region* body_ = nullptr;
  Scoped<ir::Value*> current_;
  ir::Values undefs_;
};

}  // namespace

bool lower_vars_to_ssa(ir::Shader& shader) {
  const auto is_local = [](const ir::Variable* variable) { return variable->storage == ir::Storage::function; };
  return std::ranges::any_of(shader.variables, is_local) && Promoter(shader).run();
}

}  // namespace tachylite::passes

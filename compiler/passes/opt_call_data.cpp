// Each access to call data is a gather or a scatter, which costs about the same for four words as for one.
//
// Call data is loaded as a shader starts or resumes, and stored as it ends or calls. So between a load and a store of
// one place, only a call can have changed it.
#include <map>

#include "compiler/ir/rewrite.h"
#include "compiler/library/call_data.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Area;
using ir::Attribute;
using ir::Op;
using library::kWordBytes;

bool is_undefined(const ir::Value* value) {
  while (const ir::Instruction* cast = value->defined_by(Op::bitcast)) value = cast->operand(0);
  return value->defined_by(Op::undef) != nullptr;
}

/// Accesses of one kind that nothing of consequence stands between, by area and offset.
class Run {
 public:
  /// Says whether anything was joined.
  bool add(ir::Instruction& access) {
    const Place place = {access.attributes.get<Area>(Attribute::area), access.attributes.get(Attribute::offset)};
    const bool progress =
        (last_ != nullptr && last_->op() != access.op()) || accesses_.contains(place) ? join() : false;
    if (accesses_.empty()) before_first_ = access.previous();
    accesses_[place] = last_ = &access;
    return progress;
  }

  bool join() {
    bool progress = false;
    std::vector<ir::Instruction*> joined;
    for (auto first = accesses_.begin(); first != accesses_.end();) {
      std::vector<ir::Instruction*> group = {first->second};
      auto next = std::next(first);
      for (; next != accesses_.end() && fits(first->first, group.size(), next->first); ++next) {
        group.push_back(next->second);
      }
      first = next;
      if (group.size() == 1) continue;
      last_->op() == Op::load_call_data ? join_loads(group) : join_stores(group);
      joined.insert(joined.end(), group.begin(), group.end());
      progress = true;
    }
    for (ir::Instruction* access : joined) access->remove();
    accesses_.clear();
    last_ = nullptr;
    return progress;
  }

 private:
  using Place = std::pair<Area, uint32_t>;

  /// A load may span words that nobody wants.
  bool fits(const Place& first, size_t count, const Place& next) const {
    const uint32_t word = (next.second - first.second) / kWordBytes;
    return next.first == first.first && word < ir::kMaxComponents &&
           (word == count || last_->op() == Op::load_call_data);
  }

  void join_loads(const std::vector<ir::Instruction*>& loads) const {
    const auto word_of = [&](const ir::Instruction* load) {
      return (load->attributes.get(Attribute::offset) - loads.front()->attributes.get(Attribute::offset)) / kWordBytes;
    };
    ir::Builder b =
        before_first_ != nullptr ? ir::Builder::after(*before_first_) : ir::Builder::at_start(*last_->region());
    b.location = loads.front()->location;
    ir::Value* words =
        b.value(Op::load_call_data, ir::kU32.vector(word_of(loads.back()) + 1), {}, loads.front()->attributes);
    for (const ir::Instruction* load : loads) load->result()->replace_uses_with(b.extract(words, word_of(load)));
  }

  void join_stores(const std::vector<ir::Instruction*>& stores) const {
    ir::Values words;
    for (const ir::Instruction* store : stores) words.push_back(store->operand(0));
    ir::Builder b = ir::Builder::before(*last_);
    b.location = last_->location;
    b.instruction(Op::store_call_data, {b.vec(words)}, stores.front()->attributes);
  }

  std::map<Place, ir::Instruction*> accesses_;
  ir::Instruction* before_first_ = nullptr;
  ir::Instruction* last_ = nullptr;
};

bool join_accesses(const ir::Region& region) {
  bool progress = false;
  Run run;
  for (ir::Instruction& instruction : region) {
    const Op op = instruction.op();
    const bool is_access = op == Op::load_call_data || op == Op::store_call_data;
    if (is_access && (op == Op::load_call_data ? instruction.result() : instruction.operand(0))->type() == ir::kU32) {
      progress |= run.add(instruction);
    } else if (is_access || library::is_shader_call(op) || instruction.has(ir::Property::Construct)) {
      progress |= run.join();
      for (const ir::Region* inner : instruction.regions()) progress |= join_accesses(*inner);
    }
  }
  return run.join() || progress;
}

}  // namespace

bool opt_call_data_stores(ir::Shader& shader) {
  bool resumes_in_place = false;
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) {
    resumes_in_place |= library::is_shader_call(instruction.op()) && !instruction.attributes.has(Attribute::index);
  });
  return ir::rewrite(shader, [&](ir::Builder&, const ir::Instruction& store) -> ir::Rewritten {
    if (store.op() != Op::store_call_data) return nullptr;
    const ir::Instruction* load = store.operand(0)->defined_by(Op::load_call_data);
    const bool is_unchanged = load != nullptr && load->attributes == store.attributes &&
                              (!resumes_in_place || store.attributes.get<Area>(Attribute::area) == Area::incoming);
    return is_unchanged || is_undefined(store.operand(0)) ? ir::Rewritten::removed() : nullptr;
  });
}

bool opt_call_data(ir::Shader& shader) {
  bool progress = false;
  for (const ir::Function* function : shader.functions) progress |= join_accesses(*function->body);
  return progress;
}

}  // namespace tachylite::passes

// An access at a run-time index becomes one to every place that it could reach, and selects. An index past the end
// reads the first element and writes none.
#include <algorithm>

#include "compiler/ir/clone.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;
using Path = std::span<ir::Instruction* const>;

bool is_indirect(const ir::Instruction& step) { return step.op() == Op::deref_array && !step.operand(1)->constant(); }

uint32_t choices(const ir::Instruction& step) { return element_count(*step.operand(0)->type().pointee); }

bool reaches_few_places(Path path, uint32_t max_places) {
  uint64_t places = 1;
  for (const ir::Instruction* step : path) {
    if (is_indirect(*step)) places *= choices(*step);
    if (places == 0 || places > max_places) return false;
  }
  return true;
}

/// Does the access at each place that `path` reaches from `ref`. `chosen` says whether the indices so far lead here.
ir::Value* expand(ir::Builder& b, const ir::Instruction& access, ir::Value* ref, Path path, ir::Value* chosen) {
  const bool is_store = access.op() == Op::store_deref;
  if (path.empty() && is_store) {
    b.store(ref, b.select(chosen, access.operand(1), b.load(ref)));
    return nullptr;
  }
  const ir::Instruction& step = path.empty() ? access : *path.front();
  if (!is_indirect(step)) {
    ir::Instruction& copy = ir::Cloner().copy(b, step);
    copy.set_operand(0, ref);
    return path.empty() ? copy.result() : expand(b, access, copy.result(), path.subspan(1), chosen);
  }
  ir::Value* result = nullptr;
  for (uint32_t index = 0; index < choices(step); ++index) {
    ir::Value* matches = b.ieq(step.operand(1), index);
    ir::Value* still_chosen = is_store && chosen != nullptr ? b.iand(chosen, matches) : matches;
    ir::Value* loaded = expand(b, access, b.deref_array(ref, index), path.subspan(1), still_chosen);
    result = result != nullptr ? b.select(matches, loaded, result) : loaded;
  }
  return result;
}

}  // namespace

bool lower_indirect_derefs(ir::Shader& shader, StorageSet storages, uint32_t max_places) {
  const auto is_wanted = [&](const ir::Variable* variable) { return storages.has(variable->storage); };
  if (std::ranges::none_of(shader.variables, is_wanted)) return false;

  const Places places(shader);
  std::vector<ir::Instruction*> accesses;
  std::unordered_set<const ir::Variable*> too_large;
  ir::for_each_instruction(shader, [&](ir::Instruction& access) {
    const Op op = access.op();
    if (op != Op::load_deref && op != Op::store_deref && op != Op::interpolate_deref) return;
    const Place place = places.of(access.operand(0));
    if (!place.indirect || place.variable == nullptr || !is_wanted(place.variable)) return;
    accesses.push_back(&access);
    if (!reaches_few_places(deref_path(*access.operand(0)), max_places)) too_large.insert(place.variable);
  });

  bool progress = false;
  for (ir::Instruction* access : accesses) {
    const ir::Variable* variable = places.of(access->operand(0)).variable;
    if (too_large.contains(variable) || places.escapes(variable)) continue;
    const std::vector<ir::Instruction*> path = deref_path(*access->operand(0));
    ir::Builder b = ir::Builder::before(*access);
    ir::Value* loaded = expand(b, *access, path.front()->result(), Path(path).subspan(1), nullptr);
    (loaded != nullptr ? ir::Rewritten(loaded) : ir::Rewritten::removed()).apply_to(*access);
    progress = true;
  }
  if (progress) remove_unused_derefs(shader);
  return progress;
}

}  // namespace tachylite::passes

// A message moves up to four dwords, or four bytes, for each address. Buffers are left alone, since each of their
// accesses has a bounds test of its own.
#include <utility>
#include <vector>

#include "compiler/backends/intel/legalize.h"
#include "compiler/backends/intel/payload.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::intel::backend {
namespace {

using ir::Op;
using Run = std::vector<ir::Instruction*>;

/// An offset as a value, or null, and a constant.
std::pair<const ir::Value*, uint64_t> terms_of(const ir::Value* offset) {
  if (const std::optional<uint64_t> known = offset->constant()) return {nullptr, *known};
  const ir::Instruction* sum = offset->defined_by(Op::iadd);
  const std::optional<uint64_t> addend = sum != nullptr ? sum->operand(1)->constant() : std::nullopt;
  return {addend ? sum->operand(0) : offset, addend.value_or(0)};
}

bool is_joinable(const ir::Instruction& instruction, const ir::MemoryAccess& access) {
  const ir::Type type = moved_type(instruction, access);
  return access.space != ir::Space::buffer && access.action != ir::MemoryAccess::Action::atomic &&
         type.components == 1 && type.bits <= 32 && !instruction.attributes.has(ir::Attribute::coherent);
}

bool follows(const ir::Instruction& previous, const ir::Instruction& next) {
  const ir::MemoryAccess first = *ir::memory_access(previous);
  const ir::MemoryAccess second = *ir::memory_access(next);
  const ir::Type type = moved_type(previous, first);
  const auto [varying, addend] = terms_of(first.offset);
  return previous.op() == next.op() && previous.attributes == next.attributes && first.base == second.base &&
         type == moved_type(next, second) && terms_of(second.offset) == std::pair(varying, addend + type.bytes());
}

/// Loads are made where the first stands, and stores where the last.
void join(const Run& run) {
  if (run.size() < 2) return;
  ir::Instruction& first = *run.front();
  ir::Values operands = first.operands();
  if (first.results().empty()) {
    ir::Builder b = ir::Builder::before(*run.back());
    ir::Values stored;
    for (const ir::Instruction* store : run) stored.push_back(store->operands().back());
    operands.back() = b.vec(stored);
    b.instruction(first.op(), operands, first.attributes);
  } else {
    ir::Builder b = ir::Builder::before(first);
    ir::Value* whole = b.value(first.op(), first.type().vector(run.size()), operands, first.attributes);
    for (unsigned index = 0; index < run.size(); ++index)
      run[index]->result()->replace_uses_with(b.extract(whole, index));
  }
  for (ir::Instruction* each : run) each->remove();
}

void join_in(const ir::Region& region) {
  Run run;
  for (ir::Instruction& instruction : region) {
    const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction);
    if (!access && instruction.has(ir::Property::Pure)) continue;
    const bool joins = access && is_joinable(instruction, *access);
    if (!joins || run.empty() || run.size() == ir::kMaxComponents || !follows(*run.back(), instruction)) {
      join(std::exchange(run, {}));
    }
    if (joins) run.push_back(&instruction);
    for (const ir::Region* inner : instruction.regions()) join_in(*inner);
  }
}

}  // namespace

void join_accesses(ir::Shader& kernel) { join_in(*kernel.entry().body); }

}  // namespace tachylite::intel::backend

#include "compiler/ir/memory_access.h"

#include <algorithm>

namespace tachylite::ir {
namespace {

// By space, then by action.
constexpr std::array<std::optional<Op>, 3> kMemoryOps[] = {
    {Op::load_memory, Op::store_memory, Op::atomic_memory},
    {Op::load_buffer, Op::store_buffer, Op::atomic_buffer},
    {Op::load_physical, Op::store_physical, Op::atomic_physical},
    {Op::load_shared, Op::store_shared, Op::atomic_shared},
    {Op::load_scratch, Op::store_scratch, std::nullopt},
    {Op::load_constant, std::nullopt, std::nullopt},
};

MemoryAccess name_operands(const Instruction& instruction, Space space, MemoryAccess::Action action) {
  size_t next = 0;
  const auto take = [&] { return next < instruction.operands().size() ? instruction.operand(next++) : nullptr; };
  MemoryAccess access{space, action};
  if (space <= Space::physical) access.base = take();
  access.offset = take();
  if (space == Space::buffer) access.size = take();
  access.value = take();
  access.comparator = take();
  return access;
}

}  // namespace

std::optional<MemoryAccess> memory_access(const Instruction& instruction) {
  if (instruction.has(Property::Alu)) return std::nullopt;
  for (size_t space = 0; space < std::size(kMemoryOps); ++space) {
    const auto found = std::ranges::find(kMemoryOps[space], std::optional(instruction.op()));
    if (found == kMemoryOps[space].end()) continue;
    return name_operands(instruction, static_cast<Space>(space),
                         static_cast<MemoryAccess::Action>(found - kMemoryOps[space].begin()));
  }
  return std::nullopt;
}

Type moved_type(const Instruction& instruction, const MemoryAccess& access) {
  return access.value != nullptr ? access.value->type() : instruction.type();
}

std::optional<Op> memory_op(Space space, MemoryAccess::Action action) {
  return kMemoryOps[static_cast<size_t>(space)][static_cast<size_t>(action)];
}

}  // namespace tachylite::ir

#include "compiler/passes/clobbers.h"

#include <algorithm>

namespace tachylite::passes {
namespace {

constexpr uint8_t kEverything = 0xff;

uint8_t mask_of(ir::Space space) { return 1 << static_cast<unsigned>(std::max(space, ir::Space::physical)); }

uint8_t own_mask(const ir::Instruction& instruction) {
  if (instruction.attributes.has(ir::Attribute::coherent)) return kEverything;
  if (!instruction.has(ir::Property::Writes)) return 0;
  const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction);
  return access && access->action == ir::MemoryAccess::Action::store ? mask_of(access->space) : kEverything;
}

}  // namespace

Clobbers::Clobbers(const ir::Shader& shader) : masks_(shader.instruction_count()) {
  for (const ir::Function* function : shader.functions) summarise(*function->body);
}

bool Clobbers::may_change(const ir::Instruction& instruction, ir::Space space) const {
  return (masks_[instruction.id()] & mask_of(space)) != 0;
}

uint8_t Clobbers::summarise(const ir::Region& region) {
  uint8_t total = 0;
  for (const ir::Instruction& instruction : region) {
    uint8_t mask = own_mask(instruction);
    for (const ir::Region* inner : instruction.regions()) mask |= summarise(*inner);
    masks_[instruction.id()] = mask;
    total |= mask;
  }
  return total;
}

}  // namespace tachylite::passes

#include "compiler/passes/io_locations.h"

#include <algorithm>

#include "compiler/ir/shader_info.h"

namespace tachylite::passes {

using ir::Attribute;

uint32_t location_count(const ir::DataType& type) {
  constexpr uint64_t kTooMany = ir::kMaxLocations + 1;
  constexpr unsigned kLocationBytes = 16;
  if (type.scalar_count == 0) return 0;
  if (type.element != nullptr) return std::min(uint64_t{location_count(*type.element)} * type.length, kTooMany);
  if (type.members.empty()) return type.value.bytes() > kLocationBytes ? 2 : 1;
  uint64_t count = 0;
  for (const ir::Member& member : type.members) {
    if (count < kTooMany) count += location_count(*member.type);
  }
  return std::min(count, kTooMany);
}

ir::Attributes member_decorations(const ir::DataType& structure, const ir::Attributes& decorations, uint32_t member) {
  ir::Attributes inherited = decorations;
  inherited.merge(structure.members[member].attributes);
  inherited.erase(Attribute::offset);
  if (inherited.has(Attribute::builtin)) return inherited;
  uint64_t location = decorations.get(Attribute::location);
  for (uint32_t index = 0; index <= member; ++index) {
    const ir::Member& each = structure.members[index];
    if (each.attributes.has(Attribute::location)) location = each.attributes.get(Attribute::location);
    if (index < member) location += location_count(*each.type);
  }
  inherited.set(Attribute::location, std::min<uint64_t>(location, ir::kMaxLocations));
  return inherited;
}

}  // namespace tachylite::passes

#include "compiler/backends/amd/access_groups.h"

#include <algorithm>

#include "compiler/ir/rewrite.h"

namespace tachylite::amd::backend {
namespace {

using ir::Attribute;
using ir::Op;
using ir::Space;
using Action = ir::MemoryAccess::Action;

/// In instructions of the IR: how long a register may be held for the sake of joining.
constexpr uint32_t kVectorReach = 96;
constexpr uint32_t kScalarReach = 400;

bool is_global(Space space) { return space <= Space::physical; }
bool may_overlap(Space a, Space b) { return a == b || (is_global(a) && is_global(b)); }

bool is_unchanging(const AccessGroup& group) {
  return group.access.space == Space::constant || group.leader->attributes.has(Attribute::reorderable);
}

/// Whether, after it, a load may see what this wave or another has stored.
bool lets_writes_show(const ir::Instruction& instruction) {
  if (!instruction.has(ir::Property::Writes)) return false;
  if (const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction)) return is_global(access->space);
  return instruction.op() == Op::call_unit ||
         instruction.attributes.get<ir::Scope>(Attribute::scope) == ir::Scope::device;
}

bool is_in_words(const ir::Instruction& instruction, ir::Type type) {
  return type.bits >= 32 &&
         (!instruction.attributes.has(Attribute::align) || instruction.attributes.get(Attribute::align) >= 4);
}

bool is_joinable(const AccessGroup& group) {
  return group.access.action != Action::atomic && is_in_words(*group.leader, group.members.front().type) &&
         !group.leader->attributes.has(Attribute::coherent);
}

bool have_one_base(const AccessGroup& a, const AccessGroup& b) {
  return a.leader->op() == b.leader->op() && a.access.base == b.access.base && a.access.size == b.access.size &&
         a.varying == b.varying && a.is_scalar == b.is_scalar && is_unchanging(a) == is_unchanging(b);
}

bool can_pair(const AccessGroup& a, const AccessGroup& b) {
  if (a.access.space != Space::shared || a.end() - a.offset() != 4 || b.end() - b.offset() != 4) return false;
  const uint32_t both = a.offset() | b.offset();
  const bool is_strided = both % kPairStrideBytes == 0 && both / kPairStrideBytes < 256;
  return a.offset() != b.offset() && both % 4 == 0 &&
         (is_strided || a.offset() / kPairReachBytes == b.offset() / kPairReachBytes);
}

}  // namespace

AccessGroups::AccessGroups(const ir::Shader& kernel, const analysis::Divergence& divergence,
                           const analysis::Ranges& ranges)
    : divergence_(divergence), ranges_(ranges) {
  visit(*kernel.entry().body);
}

bool AccessGroups::needs_invalidation(const ir::Instruction& barrier) const {
  return reads_writable_ && follows_write_.at(&barrier);
}

AccessGroup AccessGroups::describe(const ir::Instruction& instruction, const ir::MemoryAccess& access) const {
  AccessGroup group{.access = access, .varying = access.offset, .leader = &instruction};
  uint32_t offset = 0;
  const ir::Instruction* sum = access.offset->defined_by(Op::iadd);
  if (const std::optional<uint64_t> known = (sum != nullptr ? sum->operand(1) : access.offset)->constant()) {
    group.varying = sum != nullptr ? sum->operand(0) : nullptr;
    offset = static_cast<uint32_t>(*known);
  }
  const ir::Type type = moved_type(instruction, access);
  group.members = {{&instruction, offset, type}};
  // Vertex fetch and sampling load whole words from any byte, and say nothing of alignment.
  const bool is_aligned = instruction.attributes.has(Attribute::align) || ranges_.zero_bits(*access.offset) >= 2;
  group.is_scalar = is_aligned && access.action == Action::load &&
                    (is_global(access.space) || access.space == Space::constant) && is_joinable(group) &&
                    !divergence_.is_divergent(*instruction.result()) && (is_unchanging(group) || !may_have_written_);
  return group;
}

bool AccessGroups::adjoins(const AccessGroup& group, const AccessGroup& next) const {
  const bool follows = next.offset() >= group.end();
  const uint64_t gap = follows ? next.offset() - group.end() : uint64_t{group.offset()} - next.end();
  const uint32_t first = std::min(group.offset(), next.offset());
  const uint32_t last = std::max(group.end() - 1, next.end() - 1);
  if (group.is_pair || group.end() <= group.offset() || next.end() <= next.offset()) return false;
  if (group.is_scalar ? gap > 12 || gap % 4 != 0 || last - first >= 32 : gap != 0 || last - first >= 16) return false;
  if (group.access.space != Space::buffer || group.varying == nullptr) return true;
  // An offset that wraps round to zero is inside the buffer, though the one before it is not.
  const uint32_t zero_bits = std::min(ranges_.zero_bits(*group.varying), 31u);
  return first >> zero_bits == last >> zero_bits || ranges_.largest(*group.varying) <= UINT32_MAX - last;
}

void AccessGroups::add(const AccessGroup& next, uint32_t position, std::vector<Open>& open) {
  const bool is_store = next.access.action == Action::store;
  auto found = open.end();
  bool pairs = false;
  if (is_joinable(next)) {
    const auto find = [&](const auto& fits) {
      return std::ranges::find_if(open, [&](const Open& each) {
        return have_one_base(groups_[each.group], next) && fits(groups_[each.group]);
      });
    };
    found = find([&](const AccessGroup& group) { return adjoins(group, next); });
    pairs = found == open.end();
    if (pairs) found = find([&](const AccessGroup& group) { return can_pair(group, next); });
  }
  const size_t index = found != open.end() ? found->group : groups_.size();
  group_of_[next.leader] = index;
  if (index == groups_.size()) {
    groups_.push_back(next);
    if (is_joinable(next)) open.push_back({index, position});
  } else {
    AccessGroup& group = groups_[index];
    group.members.insert(next.offset() < group.offset() ? group.members.begin() : group.members.end(), next.members[0]);
    group.is_pair = pairs;
    if (is_store) group.leader = next.leader;
  }
  std::erase_if(open, [&](const Open& each) {
    const AccessGroup& other = groups_[each.group];
    if (position - each.position > (other.is_scalar ? kScalarReach : kVectorReach)) return true;
    return each.group != index && may_overlap(other.access.space, next.access.space) && !is_unchanging(other) &&
           !is_unchanging(next) && (next.access.action != Action::load || other.access.action != Action::load);
  });
}

void AccessGroups::visit(const ir::Region& region) {
  std::vector<Open> open;
  uint32_t position = 0;
  for (const ir::Instruction& instruction : region) {
    if (instruction.op() != Op::const_) ++position;
    if (const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction)) {
      const AccessGroup next = describe(instruction, *access);
      reads_writable_ |= access->action == Action::load && is_global(access->space) && !is_unchanging(next);
      add(next, position, open);
    } else if (instruction.has(ir::Property::Construct) || instruction.has(ir::Property::Writes)) {
      open.clear();
    }
    may_have_written_ |= lets_writes_show(instruction);
    if (instruction.op() == Op::barrier || instruction.op() == Op::memory_barrier)
      follows_write_[&instruction] = may_have_written_;
    if (instruction.op() == Op::loop && !may_have_written_) {
      ir::for_each_instruction(instruction.body(),
                               [&](const ir::Instruction& inner) { may_have_written_ |= lets_writes_show(inner); });
    }
    for (const ir::Region* inner : instruction.regions()) visit(*inner);
  }
}

}  // namespace tachylite::amd::backend

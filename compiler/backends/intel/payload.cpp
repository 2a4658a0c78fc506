#include "compiler/backends/intel/payload.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::intel::backend {
namespace {

using ir::Attribute;
using ir::Op;
using ir::Space;

/// These registers are lost to the allocator for the whole kernel.
constexpr uint32_t kMaxPushedBytes = 10 * kRegisterBytes;
constexpr size_t kMaxSurfaces = 240;
/// The size of a surface that every offset is within.
constexpr uint64_t kUnbounded = uint64_t{1} << 32;

constexpr uint32_t number_of_root(Root root) { return static_cast<uint32_t>(root); }

bool is_in_parts(ir::Type type) { return type.components > 1 || type.bits == 64; }

}  // namespace

// The hardware checks each dword by itself. That comes to the same for an access that is aligned to its size, on a
// surface that ends at a multiple of it.
bool Payload::needs_bounds_test(const ir::MemoryAccess& access, ir::Type type) const {
  if (access.size == nullptr || !is_in_parts(type)) return false;
  return !std::has_single_bit(type.bytes()) ||
         std::cmp_less(ranges_.zero_bits(*access.offset), std::countr_zero(type.bytes()));
}

Payload::Payload(const ir::Shader& shader, Preamble& preamble)
    : shader_(shader),
      preamble_(preamble),
      ranges_(shader),
      known_(shader.value_count()),
      computed_(shader.value_count()),
      surfaces_(shader.instruction_count()) {
  std::vector<const ir::Instruction*> known;
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) {
    if (!can_fetch(instruction)) return bind_surface(instruction);
    known_[instruction.result()->id()] = true;
    known.push_back(&instruction);
  });
  for (const ir::Instruction* instruction : known) {
    const ir::Value* value = instruction->result();
    if (!is_needed(*value)) continue;
    if (value->type().components == 1 && preamble.pushed_bytes + 8 <= kMaxPushedBytes) {
      pushed_[value] = place(number_of(value), value->type());
    } else {
      computed_[value->id()] = true;
    }
  }
  // What found no room is computed as usual, and may need more than that.
  for (auto instruction = known.rbegin(); instruction != known.rend(); ++instruction) {
    if (!computed_[(*instruction)->result()->id()]) continue;
    bind_surface(**instruction);
    const std::optional<ir::MemoryAccess> access = ir::memory_access(**instruction);
    if (surface(**instruction) && !needs_bounds_test(*access, (*instruction)->type())) continue;
    for (const ir::Value* operand : (*instruction)->operands()) computed_[operand->id()] = !pushed_.contains(operand);
  }
}

bool Payload::can_fetch(const ir::Instruction& instruction) const {
  switch (instruction.op()) {
    case Op::kernel_argument:
    case Op::exchange_address: return true;
    case Op::extract: return knows(instruction.operand(0));
    case Op::iadd:
      return instruction.type() == ir::kU64 && knows(instruction.operand(0)) && instruction.operand(1)->constant();
    case Op::load_memory:
    case Op::load_buffer: {
      const ir::MemoryAccess access = *ir::memory_access(instruction);
      return ir::is_speculatable(instruction) && knows(access.base) && access.offset->constant() &&
             (access.size == nullptr || knows(access.size) || access.size->constant());
    }
    default: return false;
  }
}

bool Payload::suits_surface(const ir::Instruction& instruction, const ir::MemoryAccess& access) const {
  if (access.space == Space::constant) return true;
  if ((access.space != Space::memory && access.space != Space::buffer) || !knows(access.base)) return false;
  if (access.size != nullptr && !knows(access.size) && !access.size->constant()) return false;
  // A surface is accessed by dwords, and others must never see half of a qword.
  return moved_type(instruction, access).bits < 64 ||
         (access.action != ir::MemoryAccess::Action::atomic && !instruction.attributes.has(Attribute::coherent));
}

bool Payload::is_needed(const ir::Value& value) const {
  return std::ranges::any_of(value.uses(), [&](const ir::Use& use) {
    if (is_known(*use.user)) return false;
    if (!surface(*use.user)) return true;
    const ir::MemoryAccess access = *ir::memory_access(*use.user);
    return &value == access.offset || &value == access.value || &value == access.comparator ||
           (&value == access.size && needs_bounds_test(access, moved_type(*use.user, access)));
  });
}

uint32_t Payload::add(const Preamble::Fetch& fetch) {
  preamble_.fetches.push_back(fetch);
  return number_of_root(Root::count) + static_cast<uint32_t>(preamble_.fetches.size() - 1);
}

uint32_t Payload::literal(uint64_t number) {
  const auto [entry, is_new] = literals_.try_emplace(number);
  if (is_new) entry->second = add({.base = number_of_root(Root::zero), .displacement = number});
  return entry->second;
}

uint32_t Payload::number_of(const ir::Value* value, unsigned component) {
  if (const auto found = numbers_.find({value, component}); found != numbers_.end()) return found->second;
  const ir::Instruction& instruction = *value->definition();
  const uint32_t index = instruction.attributes.get(Attribute::index);
  switch (instruction.op()) {
    case Op::const_: return literal(instruction.bits[component]);
    case Op::kernel_argument: return index;
    case Op::exchange_address: return number_of_root(Root::exchange);
    case Op::extract: return number_of(instruction.operand(0), index);
    default: break;
  }
  Preamble::Fetch fetch{.base = number_of(instruction.operand(0)), .displacement = *instruction.operand(1)->constant()};
  if (const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction)) {
    if (access->size != nullptr) {
      fetch.limit = number_of(access->size);
      fetch.end_bytes = fetch.displacement + value->type().bytes();
    }
    fetch.size_bytes = value->type().scalar_bytes();
    fetch.displacement += uint64_t{component} * fetch.size_bytes;
  }
  return numbers_[{value, component}] = add(fetch);
}

Value Payload::place(uint32_t number, ir::Type type) {
  auto pushed = std::ranges::find(preamble_.pushes, number, &Preamble::Push::value);
  if (pushed == preamble_.pushes.end()) {
    const uint32_t bytes = std::max(type.bytes(), 4u);
    const uint32_t offset = align_up(preamble_.pushed_bytes, bytes);
    pushed = preamble_.pushes.insert(pushed, {number, offset, bytes});
    preamble_.pushed_bytes = offset + bytes;
  }
  return {.type = type, .offset_bytes = static_cast<uint16_t>(kPushedRegister * kRegisterBytes + pushed->offset_bytes)};
}

std::optional<Value> Payload::pushed(const ir::Value& value) const {
  const auto found = pushed_.find(&value);
  return found != pushed_.end() ? std::optional(found->second) : std::nullopt;
}

Value Payload::push(Root root) { return place(number_of_root(root), ir::kU64); }

void Payload::bind_surface(const ir::Instruction& instruction) {
  const std::optional<ir::MemoryAccess> found = ir::memory_access(instruction);
  if (!found || !suits_surface(instruction, *found)) return;
  const ir::MemoryAccess& access = *found;
  Preamble::Surface wanted{number_of_root(Root::data)};
  if (access.base != nullptr) wanted.base = number_of(access.base);
  wanted.size = access.size != nullptr ? number_of(access.size)
                                       : literal(access.base != nullptr ? kUnbounded : shader_.constant_data.size());
  const ir::Type type = moved_type(instruction, access);
  if (access.size != nullptr && is_in_parts(type) && !needs_bounds_test(access, type)) {
    wanted.granule_bytes = type.bytes();
  }
  std::vector<Preamble::Surface>& surfaces = preamble_.surfaces;
  const auto index = static_cast<size_t>(std::ranges::find(surfaces, wanted) - surfaces.begin());
  // The data section has no other way to be read, so it may take the place after the last.
  if (index == surfaces.size() && index >= kMaxSurfaces && access.base != nullptr) return;
  if (index == surfaces.size()) surfaces.push_back(wanted);
  surfaces_[instruction.id()] = static_cast<uint8_t>(index);
}

}  // namespace tachylite::intel::backend

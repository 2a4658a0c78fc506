// Loads, stores and atomics. Buffers and the kernel's data are reached through resources, which check the offsets.
#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "compiler/backends/amd/selector.h"
#include "hw/abi/device_window.h"
#include "hw/amd/simulator.h"

namespace tachylite::amd::backend {
namespace {

using enum Opcode;
using ir::Attribute;
using ir::Op;
using ir::Space;
using Action = ir::MemoryAccess::Action;

/// The largest immediate offsets.
constexpr uint32_t kBufferReach = 4095;
constexpr uint32_t kGlobalReach = 2047;
constexpr uint32_t kSharedReach = 65535;
constexpr uint32_t kScalarReach = (1 << 19) - 1;

enum Family : uint8_t { buffer, global, scratch };

// Of a byte, a short, and one to four words.
#define TL_LOADS(f) \
  {f##_load_ubyte, f##_load_ushort, f##_load_dword, f##_load_dwordx2, f##_load_dwordx3, f##_load_dwordx4}
#define TL_STORES(f) \
  {f##_store_byte, f##_store_short, f##_store_dword, f##_store_dwordx2, f##_store_dwordx3, f##_store_dwordx4}
constexpr Opcode kLoads[3][6] = {TL_LOADS(buffer), TL_LOADS(global), TL_LOADS(scratch)};
constexpr Opcode kStores[3][6] = {TL_STORES(buffer), TL_STORES(global), TL_STORES(scratch)};
constexpr Opcode kSharedTransfers[2][6] = {
    {ds_read_u8, ds_read_u16, ds_read_b32, ds_read_b64, ds_read_b96, ds_read_b128},
    {ds_write_b8, ds_write_b16, ds_write_b32, ds_write_b64, ds_write_b96, ds_write_b128}};
#undef TL_LOADS
#undef TL_STORES

/// Each for 32 and for 64 bits.
struct AtomicRow {
  std::array<Opcode, 2> in_buffer, in_memory, in_lds, from_lds;
};
#define TL_ATOMIC(name, lds, T)                       \
  {{buffer_atomic_##name, buffer_atomic_##name##_x2}, \
   {global_atomic_##name, global_atomic_##name##_x2}, \
   {ds_##lds##_##T##32, ds_##lds##_##T##64},          \
   {ds_##lds##_rtn_##T##32, ds_##lds##_rtn_##T##64}}
/// By ir::Atomic.
constexpr AtomicRow kAtomics[] = {
    TL_ATOMIC(add, add, u),
    TL_ATOMIC(umin, min, u),
    TL_ATOMIC(umax, max, u),
    TL_ATOMIC(smin, min, i),
    TL_ATOMIC(smax, max, i),
    {{buffer_atomic_and, buffer_atomic_and_x2},
     {global_atomic_and, global_atomic_and_x2},
     {ds_and_b32, ds_and_b64},
     {ds_and_rtn_b32, ds_and_rtn_b64}},
    {{buffer_atomic_or, buffer_atomic_or_x2},
     {global_atomic_or, global_atomic_or_x2},
     {ds_or_b32, ds_or_b64},
     {ds_or_rtn_b32, ds_or_rtn_b64}},
    {{buffer_atomic_xor, buffer_atomic_xor_x2},
     {global_atomic_xor, global_atomic_xor_x2},
     {ds_xor_b32, ds_xor_b64},
     {ds_xor_rtn_b32, ds_xor_rtn_b64}},
    {{buffer_atomic_swap, buffer_atomic_swap_x2},
     {global_atomic_swap, global_atomic_swap_x2},
     {ds_wrxchg_rtn_b32, ds_wrxchg_rtn_b64},
     {ds_wrxchg_rtn_b32, ds_wrxchg_rtn_b64}},
    TL_ATOMIC(cmpswap, cmpst, b),
    {{}, {}, {ds_add_f32}, {ds_add_rtn_f32}},
    TL_ATOMIC(fmin, min, f),
    TL_ATOMIC(fmax, max, f),
};
#undef TL_ATOMIC

bool has_resource(Space space) { return space == Space::buffer || space == Space::constant; }
bool is_store(const AccessGroup& group) { return group.access.action == Action::store; }

void append_words(const Value& value, std::vector<Word>& words) {
  words.push_back(value.low);
  if (value.type.bits == 64) words.push_back(value.high);
}

}  // namespace

machine::Operand Selector::make_resource(const Value& base, const Value& size) {
  const Value start = b_.to_scalar(base);
  return b_.run(std::array{start.low, start.high, b_.to_scalar(size).low, u32(kRawBufferFlags).low}, Bank::scalar);
}

machine::Operand Selector::resource(const ir::MemoryAccess& access) {
  const machine::Operand made = resources_[{access.base, access.size}];
  return made.reg != machine::Reg::none ? made : make_resource(b_.constant(ir::kU64, 0), u32(0));
}

/// The base, and a few bytes that are still to be added.
std::pair<Value, uint32_t> Selector::global_base(const ir::MemoryAccess& access) {
  const ir::Instruction* sum = access.base->defined_by(Op::iadd);
  const uint64_t added = sum != nullptr ? sum->operand(1)->constant().value_or(UINT64_MAX) : UINT64_MAX;
  const bool folds = added <= kGlobalReach / 2 && added % 4 == 0;
  Value base = held(folds ? sum->operand(0) : access.base);
  if (access.space == Space::physical) {
    // Without its top bits, no offset can carry it out of the window and round to the host's addresses.
    constexpr auto kWindow = static_cast<uint32_t>(abi::kDeviceWindow >> 32);
    const Value high = base.high_half();
    base = join(base, high.is_vector() ? b_.vector(v_and_or_b32, ir::kU32, {high, u32(kWindow - 1), u32(kWindow)})
                                       : b_.alu(Op::ior, b_.alu(Op::iand, high, u32(kWindow - 1)), u32(kWindow)));
  }
  return {base, folds ? static_cast<uint32_t>(added) : 0};
}

/// Gives a register's part of the offset, and an immediate of at most `reach`, which is a power of two less one. The
/// IR's offsets wrap at 32 bits, which the hardware's sum does only with `wraps`.
std::pair<Value, int32_t> Selector::fold_offset(const AccessGroup& group, uint32_t offset, uint32_t reach, bool wraps) {
  if (group.varying == nullptr) return {u32(offset & ~reach), offset & reach};
  const bool folds = wraps || ranges_.largest(*group.varying) <= UINT32_MAX - offset;
  const uint32_t immediate = folds ? offset & reach : 0;
  return {b_.alu(Op::iadd, held(group.varying), u32(offset - immediate)), immediate};
}

Selector::Address Selector::vector_address(const AccessGroup& group, uint32_t offset) {
  const ir::MemoryAccess& access = group.access;
  Parts parts;
  if (has_resource(access.space)) {
    const auto [rest, immediate] = fold_offset(group, offset, kBufferReach, true);
    if (!rest.is(0)) parts.sources[0] = b_.held_in(rest, Bank::vector);
    parts.sources[2] = resource(access);
    parts.sources[3] = b_.source(u32(0), Type::U32);
    parts.immediate = immediate;
    return {parts, buffer};
  }
  if (access.space == Space::scratch) {
    const uint32_t limit = align_up(shader_.info.scratch_bytes, 8);
    const uint32_t within = offset - group.offset();
    Value start =
        group.varying != nullptr ? b_.alu(Op::iadd, held(group.varying), u32(group.offset())) : u32(group.offset());
    if (group.varying == nullptr || ranges_.largest(*group.varying) + uint64_t{group.offset()} > limit) {
      start = b_.alu(Op::umin, start, u32(limit));
    }
    const bool is_near = start.is_constant() && start.low.bits + within <= kGlobalReach;
    if (!is_near)
      parts.sources[start.is_vector() ? 0 : 2] = b_.held_in(start, start.is_vector() ? Bank::vector : Bank::scalar);
    parts.immediate = static_cast<int32_t>(within + (is_near ? start.low.bits : 0));
    return {parts, scratch};
  }
  const auto [base, added] = global_base(access);
  const auto [rest, immediate] = fold_offset(group, offset, added != 0 ? kGlobalReach / 2 : kGlobalReach, false);
  if (base.is_vector()) {
    parts.sources[0] = b_.held_in(b_.alu(Op::iadd, base, join(rest, u32(0))), Bank::vector);
  } else {
    parts.sources[0] = b_.held_in(rest, Bank::vector);
    parts.sources[2] = b_.held_in(base, Bank::scalar);
  }
  parts.immediate = immediate + static_cast<int32_t>(added);
  return {parts, global};
}

Parts Selector::scalar_load(const AccessGroup& group, uint32_t offset, unsigned words) {
  constexpr Opcode kOpcodes[2][4] = {
      {s_load_dword, s_load_dwordx2, s_load_dwordx4, s_load_dwordx8},
      {s_buffer_load_dword, s_buffer_load_dwordx2, s_buffer_load_dwordx4, s_buffer_load_dwordx8}};
  const bool is_bounded = has_resource(group.access.space);
  Parts parts{.opcode = kOpcodes[is_bounded ? 1 : 0][std::countr_zero(words)]};
  // The low two bits of each term are ignored.
  const auto [rest, immediate] = fold_offset(group, offset, offset % 4 == 0 ? kScalarReach : 0, false);
  parts.immediate = immediate;
  if (!rest.is(0)) parts.sources[1] = b_.held_in(rest, Bank::scalar);
  if (is_bounded) {
    parts.sources[0] = resource(group.access);
  } else {
    const auto [base, added] = global_base(group.access);
    parts.sources[0] = b_.held_in(base, Bank::scalar);
    parts.immediate += static_cast<int32_t>(added);
  }
  return parts;
}

/// Moves as many of the words as the address's alignment allows, and says how many.
Parts Selector::shared_transfer(const AccessGroup& group, uint32_t offset, unsigned& words) {
  const unsigned zero_bits =
      std::min<unsigned>(group.varying != nullptr ? ranges_.zero_bits(*group.varying) : 32, std::countr_zero(offset));
  const bool stores = is_store(group);
  const auto at = [&](Opcode opcode, uint32_t reach) {
    const auto [rest, immediate] = fold_offset(group, offset, reach, true);
    return Parts{.opcode = opcode, .sources = {b_.held_in(rest, Bank::vector)}, .immediate = immediate};
  };
  const auto pair = [&](Opcode opcode, uint32_t unit_bytes, uint32_t distance_bytes) {
    const uint32_t reach = unit_bytes * 256 - 1;
    Parts parts = at(opcode, offset % unit_bytes == 0 && (offset & reach) + distance_bytes <= reach ? reach : 0);
    const uint32_t first = parts.immediate / unit_bytes;
    parts.immediate = static_cast<int32_t>(first | (first + distance_bytes / unit_bytes) << 8);
    return parts;
  };
  if (group.is_pair) {
    const uint32_t second = group.members.back().offset;
    if ((offset | second) % kPairStrideBytes == 0) {
      return pair(stores ? ds_write2st64_b32 : ds_read2st64_b32, kPairStrideBytes, second - offset);
    }
    return pair(stores ? ds_write2_b32 : ds_read2_b32, 4, second - offset);
  }
  if (words == 4 && zero_bits == 3) return pair(stores ? ds_write2_b64 : ds_read2_b64, 8, 8);
  if (words > 2 && zero_bits < 4) words = 2;
  if (words == 2 && zero_bits < 3) return pair(stores ? ds_write2_b32 : ds_read2_b32, 4, 4);
  return at(kSharedTransfers[stores ? 1 : 0][words + 1], kSharedReach);
}

void Selector::add_transfer(const AccessGroup& group, Parts parts) {
  const ir::Attributes& attributes = group.leader->attributes;
  const bool is_coherent = attributes.has(Attribute::coherent);
  const bool is_load = group.access.action == Action::load;
  parts.modifiers.coherent = is_coherent && is_load && group.access.space <= Space::physical ? 1 : 0;
  parts.modifiers.reorderable = attributes.has(Attribute::reorderable) || group.access.space == Space::constant ? 1 : 0;
  b_.add(is_load && !is_coherent ? Builder::Kind::pure : Builder::Kind::effect, parts);
}

void Selector::load_words(const AccessGroup& group) {
  // The register that starts at each word has 64 bits if its value has.
  std::vector<unsigned> sizes(group.is_pair ? 2 : (group.end() - group.offset()) / 4, 1);
  const auto first_word = [&](const AccessGroup::Member& member) {
    return std::min<size_t>((member.offset - group.offset()) / 4, sizes.size() - 1);
  };
  for (const AccessGroup::Member& member : group.members) {
    for (unsigned component = 0; component < member.type.components && member.type.bits == 64; ++component) {
      sizes[first_word(member) + component * 2] = 2;
    }
  }
  const Bank bank = group.is_scalar ? Bank::scalar : Bank::vector;
  std::vector<Word> words;
  while (words.size() < sizes.size()) {
    const size_t done = words.size();
    const uint32_t offset = group.offset() + static_cast<uint32_t>(done) * 4;
    const auto left = static_cast<unsigned>(sizes.size() - done);
    // What follows one of the driver's own structures is not the device's to read.
    const unsigned scalar_count = group.access.space == Space::memory ? std::bit_floor(left) : std::bit_ceil(left);
    unsigned count = group.is_scalar ? scalar_count : std::min(left, 4u);
    Parts parts;
    if (group.is_scalar) {
      parts = scalar_load(group, offset, count);
    } else if (group.access.space == Space::shared) {
      parts = shared_transfer(group, offset, count);
    } else {
      const Address address = vector_address(group, offset);
      parts = address.parts;
      parts.opcode = kLoads[address.family][count + 1];
    }
    parts.destination = machine::definition(b_.new_register(bank, count));
    add_transfer(group, parts);

    std::vector<unsigned> pieces;
    for (unsigned word = 0; word < count; word += pieces.back()) {
      const bool is_pair = done + word < sizes.size() && sizes[done + word] == 2 && word + 1 < count;
      pieces.push_back(is_pair && (!group.is_scalar || word % 2 == 0) ? 2 : 1);
    }
    const std::vector<machine::Reg> regs = b_.split(parts.destination.reg, pieces);
    for (size_t piece = 0; piece < pieces.size(); ++piece) {
      append_words(b_.in_register(pieces[piece] == 2 ? ir::kU64 : ir::kU32, regs[piece]), words);
    }
  }
  for (const AccessGroup::Member& member : group.members) {
    const bool is_wide = member.type.bits == 64;
    for (unsigned component = 0; component < member.type.components; ++component) {
      const size_t word = first_word(member) + component * (is_wide ? 2 : 1);
      held(member.instruction->result(), component) = {member.type.scalar(), words[word],
                                                       is_wide ? words[word + 1] : Word{}};
    }
  }
}

void Selector::store_words(const AccessGroup& group) {
  std::vector<Word> words;
  for (const AccessGroup::Member& member : group.members) {
    for (unsigned component = 0; component < member.type.components; ++component) {
      append_words(b_.plain(held(member.instruction->operands().back(), component)), words);
    }
  }
  for (size_t done = 0; done < words.size();) {
    const uint32_t offset = group.offset() + static_cast<uint32_t>(done) * 4;
    auto count = static_cast<unsigned>(std::min<size_t>(words.size() - done, 4));
    Parts parts;
    if (group.access.space == Space::shared) {
      parts = shared_transfer(group, offset, count);
    } else {
      const Address address = vector_address(group, offset);
      parts = address.parts;
      parts.opcode = kStores[address.family][count + 1];
    }
    const std::span<const Word> data = std::span(words).subspan(done, count);
    const bool has_two = info(parts.opcode).sources[2] != Type::No;
    parts.sources[1] = b_.run(data.first(has_two ? count / 2 : count), Bank::vector);
    if (has_two) parts.sources[2] = b_.run(data.last(count / 2), Bank::vector);
    add_transfer(group, parts);
    done += count;
  }
}

void Selector::transfer_narrow(const AccessGroup& group) {
  const ir::Type type = group.members.front().type.scalar();
  const unsigned column = type.bytes() - 1;
  for (unsigned component = 0; component < group.members.front().type.components; ++component) {
    const uint32_t offset = group.offset() + component * type.bytes();
    Parts parts;
    if (group.access.space == Space::shared) {
      const auto [rest, immediate] = fold_offset(group, offset, kSharedReach, true);
      parts = {.opcode = kSharedTransfers[is_store(group) ? 1 : 0][column],
               .sources = {b_.held_in(rest, Bank::vector)},
               .immediate = immediate};
    } else {
      const Address address = vector_address(group, offset);
      parts = address.parts;
      parts.opcode = (is_store(group) ? kStores : kLoads)[address.family][column];
    }
    if (is_store(group)) {
      parts.sources[1] = b_.held_in(b_.plain(held(group.access.value, component)), Bank::vector);
    } else {
      Value& result = held(group.leader->result(), component) = b_.new_value(type, Bank::vector);
      result.is_extended = true;
      parts.destination = machine::definition(result.low.reg);
    }
    add_transfer(group, parts);
  }
}

void Selector::select_atomic(const AccessGroup& group) {
  const ir::MemoryAccess& access = group.access;
  const ir::Type type = group.leader->type();
  const AtomicRow& row = kAtomics[group.leader->attributes.get(Attribute::atomic)];
  const size_t width = type.bits / 64;
  const bool is_used = !group.leader->result()->uses().empty();
  const Value value = b_.plain(held(access.value));
  Value& result = held(group.leader->result()) = b_.new_value(type, Bank::vector);
  if (access.space == Space::shared) {
    const auto [rest, immediate] = fold_offset(group, group.offset(), kSharedReach, true);
    Parts parts{.opcode = (is_used ? row.from_lds : row.in_lds)[width],
                .sources = {b_.held_in(rest, Bank::vector)},
                .immediate = immediate};
    if (access.comparator != nullptr) parts.sources[1] = b_.held_in(b_.plain(held(access.comparator)), Bank::vector);
    parts.sources[access.comparator != nullptr ? 2 : 1] = b_.held_in(value, Bank::vector);
    if (info(parts.opcode).result != Type::No) parts.destination = machine::definition(result.low.reg);
    return add_transfer(group, parts);
  }

  std::vector<Word> words;
  append_words(value, words);
  if (access.comparator != nullptr) append_words(b_.plain(held(access.comparator)), words);
  auto [parts, family] = vector_address(group, group.offset());
  parts.opcode = (family == buffer ? row.in_buffer : row.in_memory)[width];
  parts.sources[1] = b_.run(words, Bank::vector);
  if (is_used && family == buffer) {
    // The old value replaces the data.
    const machine::Reg data = b_.new_register(Bank::vector, words.size());
    b_.block().instructions.push_back(
        machine::Instruction{.kind = Builder::Kind::copy}.add(machine::definition(data)).add(parts.sources[1]));
    parts.destination = machine::update(data);
    parts.sources[1] = machine::use(data);
    result = b_.in_register(type, data);
  } else if (is_used) {
    parts.destination = machine::definition(result.low.reg);
  }
  add_transfer(group, parts);
}

void Selector::select_access(const ir::Instruction& instruction) {
  const AccessGroup& group = groups_[instruction];
  if (&instruction != group.leader) return;
  if (group.access.action == Action::atomic) return select_atomic(group);
  if (group.members.front().type.bits < 32) return transfer_narrow(group);
  is_store(group) ? store_words(group) : load_words(group);
}

}  // namespace tachylite::amd::backend

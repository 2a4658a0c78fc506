// Loads and stores. What the affine analysis knows of an address chooses among SVP64's addressing modes.
#include <bit>
#include <cstdint>
#include <optional>

#include "base/bits.h"
#include "compiler/backends/libresoc/call.h"
#include "compiler/backends/libresoc/selector.h"
#include "hw/abi/device_window.h"

namespace tachylite::libresoc::backend {
namespace {

using ir::kU64;
using ir::Op;
using ir::Space;
using Action = ir::MemoryAccess::Action;
using machine::literal;

Opcode access_opcode(const Value& data, bool is_store, bool is_indexed) {
  using enum Opcode;
  constexpr Opcode kOpcodes[6][4] = {{lbz, lbzx, stb, stbx}, {lhz, lhzx, sth, sthx},   {lwz, lwzx, stw, stwx},
                                     {ld, ldx, std, stdx},   {lfs, lfsx, stfs, stfsx}, {lfd, lfdx, stfd, stfdx}};
  const int row = std::countr_zero(data.type.scalar_bytes()) + (data.is_in_fpr() ? 2 : 0);
  return kOpcodes[row][(is_store ? 2 : 0) + (is_indexed ? 1 : 0)];
}

bool is_bounded(const ir::MemoryAccess& access) {
  return access.space == Space::buffer || access.space == Space::constant;
}

}  // namespace

void Selector::transfer(const Transfer& what, const Address& address) {
  const Predicate lanes = what.data.front().varies ? address.lanes : std::nullopt;
  const unsigned modifiers = address.zeroes && !what.is_store ? zeroing : 0;
  int64_t displacement = address.displacement;
  for (const Value& data : what.data) {
    const uint32_t bytes = data.type.scalar_bytes();
    const Opcode opcode = access_opcode(data, what.is_store, address.index.has_value());
    const machine::Operand reg = what.is_store ? machine::use(data.reg) : machine::definition(data.reg);
    if (address.index) {
      b_.add(what.kind, opcode, {reg, address.base.operand, machine::use(address.index->reg)}, lanes, modifiers);
    } else if (!data.varies || address.base.varies || address.stride == bytes) {
      b_.add(what.kind, opcode, {reg, literal(displacement), address.base.operand}, lanes, modifiers);
    } else {
      // The displacement field holds the stride.
      const Source first =
          displacement == 0 ? address.base : b_.compute(Opcode::addi, kU64, {address.base, displacement});
      b_.add(what.kind, opcode, {reg, literal(address.stride), first.operand}, lanes, modifiers | element_stride);
    }
    displacement += address.component_stride != 0 ? address.component_stride : bytes;
  }
}

Value Selector::pointer(const Address& address) {
  if (address.displacement == 0 && address.base.operand.reg != machine::Reg::none) {
    return {address.base.operand.reg, kU64, address.base.varies};
  }
  const Value displacement = b_.u64(address.displacement);
  return b_.compute(Opcode::add, kU64, {address.base, displacement});
}

Value Selector::size_of(const ir::MemoryAccess& access) {
  return access.size != nullptr ? whole(access.size) : b_.u32(static_cast<uint32_t>(shader_.constant_data.size()));
}

Condition Selector::ends_within(const Value& offset, uint32_t bytes, const Value& size) {
  const Value room = b_.zero_extend(size);
  // The addition goes to whichever side is cheaper.
  if (!offset.varies) return b_.compare(Op::ule, b_.alu(Op::iadd, offset, bytes), room);
  return b_.compare(Op::ilt, offset, b_.alu(Op::isub, room, bytes - 1));
}

/// The offset as a u64. A shared one wraps, so that it cannot stray.
Value Selector::confine(const ir::MemoryAccess& access, const Value& offset) {
  return b_.zero_extend(access.space == Space::shared ? b_.alu(Op::iand, offset, shared_window_bytes_ - 1) : offset);
}

/// Adds a u64 offset to the start of the access's space.
Address Selector::locate(const ir::MemoryAccess& access, const Value& offset, bool may_index) {
  Address address{.base = kMemoryRegister, .displacement = shared_offset_, .lanes = active_};
  if (access.space == Space::constant) address = {.base = kDataRegister, .displacement = kZerosBytes, .lanes = active_};
  if (access.base != nullptr) address = {.base = whole(access.base), .lanes = active_};

  // A long displacement could carry a physical pointer round from the top of the address space into the host's.
  const uint64_t reach = address.base.varies || access.space == Space::physical ? INT16_MAX / 2 : INT32_MAX / 2;
  if (offset.bits && *offset.bits < reach && *offset.bits % 4 == 0) {
    address.displacement += static_cast<int64_t>(*offset.bits);
  } else if (may_index && offset.varies && !address.base.varies && access.space != Space::physical) {
    address = {.base = pointer(address), .index = offset, .lanes = active_};
  } else {
    address.base = b_.compute(Opcode::add, kU64, {address.base, offset});
  }
  if (access.space == Space::physical) {
    address.base = b_.compute(Opcode::or_, kU64, {address.base, b_.u64(abi::kDeviceWindow)});
  }
  return address;
}

Address Selector::scalar_address(const ir::MemoryAccess& access, uint32_t bytes) {
  const Value offset = confine(access, held(access.offset));
  const Address address = locate(access, offset, false);
  if (!is_bounded(access)) return address;

  const Value inside = pointer(address);
  const Condition fits = ends_within(offset, bytes, size_of(access));
  const Source stand_in = access.action == Action::load ? kDataRegister : kFrameRegister;
  return {.base = fits.is_negated ? b_.compute(Opcode::isel, kU64, {stand_in, inside, fits})
                                  : b_.compute(Opcode::isel, kU64, {inside, stand_in, fits})};
}

Address Selector::strided_address(const ir::MemoryAccess& access, uint32_t stride) {
  // An inactive first lane's offset may have wrapped below zero, but then the last lane's has not.
  const uint32_t span = active_ ? align_up(stride * (lanes_ - 1), 4) : 0;
  Address address = locate(access, confine(access, b_.alu(Op::iadd, held(access.offset), span)), false);
  address.displacement -= span;
  address.stride = stride;
  return address;
}

Address Selector::scattered_address(const ir::MemoryAccess& access, uint32_t bytes, bool may_index) {
  const Value offset = confine(access, whole(access.offset));
  Predicate lanes = active_;
  if (is_bounded(access)) {
    const Value fits = b_.to_boolean(ends_within(offset, bytes, size_of(access)));
    lanes = active_ ? b_.alu(Op::iand, *active_, fits) : fits;
  }
  Address address = locate(access, offset, may_index);
  if (!address.index && !address.base.varies) address = {.base = b_.spread(pointer(address))};
  address.lanes = lanes;
  address.zeroes = is_bounded(access);
  return address;
}

// The lanes' scratch memories are interleaved, scalar by scalar, so an index that they agree on is a unit-stride
// access.
Address Selector::scratch_address(const ir::Value* offset, ir::Type type) {
  const uint32_t bytes = type.scalar_bytes();
  const Value within = b_.alu(Op::umin, whole(offset), align_up(shader_.info.scratch_bytes, 8));
  const Value row = b_.zero_extend(b_.alu(Op::imul, within, lanes_));
  Address address{.base = kFrameRegister,
                  .displacement = -int64_t{code_.scratch_bytes},
                  .stride = bytes,
                  .component_stride = bytes * lanes_,
                  .lanes = active_};
  if (row.bits) {
    address.displacement += static_cast<int64_t>(*row.bits);
  } else if (!row.varies) {
    address.base = b_.compute(Opcode::add, kU64, {kFrameRegister, row});
  } else {
    const Value columns = b_.lane_constants([&](uint32_t lane) { return lane * bytes; });
    const Value start = pointer(address);
    address.base = b_.alu(Op::iadd, b_.alu(Op::iadd, row, as(columns, kU64)), start);
    address.displacement = 0;
  }
  return address;
}

/// Nothing unless the lanes lie evenly apart in one piece of memory.
std::optional<uint32_t> Selector::known_stride(const ir::MemoryAccess& access) const {
  const analysis::LanePattern& pattern = affine_[*access.offset];
  const auto is_flat = [&](const ir::Value* value) { return value == nullptr || affine_[*value].is_flat(); };
  if (!pattern.is_exact() || !is_flat(access.base) || !is_flat(access.size)) return std::nullopt;
  return uint64_t{pattern.stride} * lanes_ <= kMaxSpanBytes ? std::optional(pattern.stride) : std::nullopt;
}

void Selector::select_access(const ir::Instruction& instruction, const ir::MemoryAccess& access) {
  if (access.action == Action::atomic) {
    held(instruction.result()) = select_atomic(instruction, access);
    return;
  }
  Transfer what{.is_store = access.action == Action::store};
  if (what.is_store || instruction.attributes.has(ir::Attribute::coherent)) what.kind = Builder::Kind::effect;
  const ir::Type type = what.is_store ? access.value->type() : instruction.type();
  const std::optional<uint32_t> known = known_stride(access);
  const bool is_scalar =
      known == 0 && access.space != Space::scratch && (!what.is_store || affine_[*access.value].is_flat());
  const uint32_t stride = known.value_or(0);
  // A double word's displacement field counts words.
  const bool is_strided = stride != 0 && (type.bits < 64 || stride % 4 == 0);

  for (unsigned component = 0; component < type.components; ++component) {
    if (what.is_store) {
      what.data.push_back(is_scalar ? held(access.value, component) : b_.spread(whole(access.value, component)));
    } else {
      Value& result = held(instruction.result(), component) = b_.new_value(type, !is_scalar);
      result.is_extended = true;
      what.data.push_back(result);
    }
  }
  if (is_scalar) return transfer(what, scalar_address(access, type.bytes()));

  MachineCode::Statistics& counts = code_.statistics;
  if (access.space == Space::scratch) {
    const Address address = scratch_address(access.offset, type);
    ++(address.base.varies ? counts.scattered_accesses : counts.unit_stride_accesses);
    return transfer(what, address);
  }
  const auto scatter = [&] { transfer(what, scattered_address(access, type.bytes(), type.components == 1)); };
  if (!is_strided) {
    ++counts.scattered_accesses;
    return scatter();
  }
  ++(stride == type.scalar_bytes() ? counts.unit_stride_accesses : counts.element_stride_accesses);
  if (!is_bounded(access)) return transfer(what, strided_address(access, stride));

  // One test serves all lanes. Only at a buffer's ends is each tested by itself.
  const machine::BlockId at_an_end = b_.new_block();
  const machine::BlockId done = b_.new_block();
  const Value first = b_.zero_extend(held(access.offset));
  b_.branch_if(!ends_within(first, stride * (lanes_ - 1) + type.bytes(), size_of(access)), at_an_end);
  Address address = locate(access, first, false);
  address.stride = stride;
  transfer(what, address);
  b_.jump(done);
  b_.start(at_an_end, true);
  scatter();
  b_.jump(done);
  b_.start(done);
}

}  // namespace tachylite::libresoc::backend

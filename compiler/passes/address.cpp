#include "compiler/passes/address.h"

#include "base/bits.h"
#include "base/error.h"

namespace tachylite::passes {
namespace {

using compiler::AddressFormat;
using ir::kU32;
using ir::kU64;

// A buffer index is a table, and then the descriptor's offset in it. Table 0 is that of null pointers, so that they
// are all zeros; then come the sets, and then their dynamic buffers.
constexpr unsigned kTableShift = 27;
constexpr uint32_t kFirstSetTable = 1;
constexpr uint32_t kFirstDynamicTable = kFirstSetTable + abi::kMaxDescriptorSets;

bool has_index(AddressFormat format) {
  return format == AddressFormat::index_offset || format == AddressFormat::index_offset_packed;
}

ir::Value* resources(ir::Builder& b) { return b.kernel_argument(ir::KernelArgument::resources); }

ir::Value* plus(ir::Builder& b, ir::Value* base, uint32_t bytes) { return bytes != 0 ? b.iadd(base, bytes) : base; }

/// `offset` is that of a BufferDescriptor.
Address load_descriptor(ir::Builder& b, ir::Value* table, ir::Value* offset) {
  return {.base = b.load_invariant(kU64, table, plus(b, offset, offsetof(abi::BufferDescriptor, address))),
          .size = b.load_invariant(kU32, table, plus(b, offset, offsetof(abi::BufferDescriptor, size_bytes)))};
}

}  // namespace

void Address::add(ir::Builder& b, ir::Value* count, uint32_t stride_bytes) {
  if (const std::optional<uint64_t> known = count->constant()) {
    constant_offset += *known * stride_bytes;
    return;
  }
  ir::Value* bytes = b.imul(count, stride_bytes);
  varying_offset = varying_offset != nullptr ? b.iadd(varying_offset, bytes) : bytes;
}

ir::Value* Address::offset(ir::Builder& b) const {
  return varying_offset != nullptr ? plus(b, varying_offset, constant_offset) : b.u32(constant_offset);
}

Address Address::resolved(ir::Builder& b) const {
  if (buffer_index == nullptr) return *this;
  ir::Value* table = b.ushr(buffer_index, kTableShift);
  ir::Value* set_bytes = b.imul(b.urem(b.isub(table, kFirstSetTable), abi::kMaxDescriptorSets), sizeof(uint64_t));
  ir::Value* first = b.select(b.ult(table, kFirstDynamicTable), offsetof(abi::ShaderResources, sets),
                              offsetof(abi::ShaderResources, dynamic_sets));
  ir::Value* place = b.iadd(first, set_bytes);
  ir::Value* descriptors = b.load_invariant(kU64, resources(b), place);
  Address address = load_descriptor(b, descriptors, b.iand(buffer_index, low_bits(kTableShift)));
  address.size = b.select(b.ieq(table, 0), 0, address.size);
  address.varying_offset = varying_offset;
  address.constant_offset = constant_offset;
  return address;
}

Address buffer_address(ir::Builder& b, const BoundDescriptor& bound, AddressFormat format) {
  const abi::BindingLayout& binding = *bound.binding;
  if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
    return {.base = plus(b, set_address(b, bound.set), binding.offset_bytes),
            .size = bound.variable_last != nullptr ? b.iadd(bound.variable_last, 1) : b.u32(binding.count)};
  }
  const bool is_dynamic = binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
                          binding.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
  constexpr uint32_t kDescriptorBytes = sizeof(abi::BufferDescriptor);
  const uint32_t first = is_dynamic ? binding.dynamic_index * kDescriptorBytes : binding.offset_bytes;
  ir::Value* offset = plus(b, b.imul(bound.index, is_dynamic ? kDescriptorBytes : binding.stride_bytes), first);
  if (has_index(format)) {
    return {.buffer_index =
                b.iadd(offset, ((is_dynamic ? kFirstDynamicTable : kFirstSetTable) + bound.set) << kTableShift)};
  }
  if (!is_dynamic) return load_descriptor(b, set_address(b, bound.set), offset);
  const size_t place = offsetof(abi::ShaderResources, dynamic_sets) + bound.set * sizeof(uint64_t);
  return load_descriptor(b, b.load_invariant(kU64, resources(b), place), offset);
}

ir::Type packed_type(AddressFormat format) {
  switch (format) {
    case AddressFormat::offset32: return kU32;
    case AddressFormat::bounded: return kU32.vector(4);
    case AddressFormat::index_offset: return kU32.vector(2);
    default: return kU64;
  }
}

ir::Value* pack(ir::Builder& b, const Address& address, AddressFormat format) {
  if (format == AddressFormat::global64) return to_integer(b, address, format);
  ir::Value* offset = address.offset(b);
  if (format == AddressFormat::offset32) return offset;
  if (format == AddressFormat::bounded)
    return b.vec({b.reinterpret(address.base, kU32.vector(2)), address.size, offset});
  if (address.buffer_index == nullptr) fail("an inline uniform block is reached through a variable pointer");
  return b.reinterpret(b.vec({offset, address.buffer_index}), packed_type(format));
}

Address unpack(ir::Builder& b, ir::Value* packed, AddressFormat format) {
  if (format == AddressFormat::offset32) return {.varying_offset = packed};
  if (format == AddressFormat::global64) return {.base = packed};
  if (format == AddressFormat::bounded) {
    return {.base = b.reinterpret(b.slice(packed, 0, 2), kU64),
            .size = b.extract(packed, 2),
            .varying_offset = b.extract(packed, 3)};
  }
  const ir::Values words = b.components(b.reinterpret(packed, kU32.vector(2)));
  return {.buffer_index = words[1], .varying_offset = words[0]};
}

ir::Value* to_integer(ir::Builder& b, const Address& address, AddressFormat format) {
  // Offset zero is a place like any other.
  if (format == AddressFormat::offset32) return b.u2u(b.iadd(address.offset(b), 1), kU64);
  if (address.buffer_index != nullptr) return pack(b, address, AddressFormat::index_offset_packed);
  if (address.varying_offset == nullptr) return plus(b, address.base, address.constant_offset);
  return b.iadd(address.base, b.u2u(address.offset(b), kU64));
}

Address from_integer(ir::Builder& b, ir::Value* integer, AddressFormat format) {
  if (format == AddressFormat::offset32) return {.varying_offset = b.isub(b.u2u(integer, kU32), 1)};
  if (format == AddressFormat::global64) return {.base = integer};
  // Only a null pointer may be made so, and whatever is given must reach nothing.
  if (has_index(format)) return {.buffer_index = b.u32(0)};
  return {.base = b.u64(0), .size = b.u32(0)};
}

}  // namespace tachylite::passes

// A kernel's pointers, which are u64s, and the loads, stores and copies made through them.
#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/spirv/opencl/kernel.h"

namespace tachylite::spirv {
namespace {

using ir::kU64;
using ir::Storage;

/// A longer copy is a loop.
constexpr uint64_t kMaxStraightCopyBytes = 256;

ir::Attributes access_attributes(const Address& address) {
  return Access{.coherent = address.is_volatile && address.storage != Storage::function}.for_store();
}

/// Applies the memory operands at `index`, if there are any, and gives the index after them.
size_t apply_memory_operands(const Instruction& in, size_t index, Address& address) {
  if (index >= in.size()) return index;
  const uint32_t mask = in[index++];
  address.is_volatile = (mask & spv::MemoryAccessVolatileMask) != 0;
  if ((mask & spv::MemoryAccessAlignedMask) == 0) return index;
  if (std::has_single_bit(in[index])) address.align_bytes = in[index];
  return index + 1;
}

Value* load_in_pieces(Reader& r, const Address& from, ir::Type scalar) {
  const ir::Type piece = ir::uint_type(from.align_bytes * 8);
  Value* whole = r.b.zero(scalar.as_uint());
  unsigned shift = 0;
  for (Value* part : load_scalars(r, from, piece, scalar.bits / piece.bits)) {
    whole = r.b.ior(whole, r.b.ishl(r.b.u2u(part, scalar.as_uint()), shift));
    shift += piece.bits;
  }
  return r.b.bitcast(whole, scalar);
}

void store_in_pieces(Reader& r, const Address& to, Value* scalar) {
  const ir::Type piece = ir::uint_type(to.align_bytes * 8);
  Value* whole = r.b.bitcast(scalar, scalar->type().as_uint());
  Values parts;
  for (unsigned shift = 0; shift < whole->type().bits; shift += piece.bits) {
    parts.push_back(r.b.u2u(r.b.ushr(whole, shift), piece));
  }
  store_scalars(r, to, parts);
}

/// `size_bytes` is a u64. Copying pointers whole keeps it known what they point into.
void copy_bytes(Reader& r, const Address& to, const Address& from, Value* size_bytes, bool has_pointers) {
  const std::optional<uint64_t> known = size_bytes->constant();
  const uint32_t align_bytes = std::min({to.align_bytes, from.align_bytes, has_pointers ? 8U : 4U});
  const ir::Type unit = ir::uint_type(8 * std::gcd(align_bytes, known.value_or(1)));
  if (known && *known <= kMaxStraightCopyBytes) {
    return store_scalars(r, to, load_scalars(r, from, unit, *known / unit.bytes()));
  }
  Value* count = r.b.u2u(r.b.udiv(size_bytes, unit.bytes()), ir::kU32);
  r.b.repeat(count, {}, [&](Value* index, const Values&) {
    Value* offset = r.b.imul(r.b.u2u(index, kU64), unit.bytes());
    const Values moved = load_scalars(r, advance(r, from, offset), unit, 1);
    store_scalars(r, advance(r, to, offset), moved);
    return Values{};
  });
}

/// What the pointer points to, before any cast to bytes.
const Type& original_pointee(const Reader& r, Id pointer) {
  const Instruction& definition = r.module.definition(pointer);
  const Type& type =
      definition.opcode == spv::OpBitcast ? r.types[r.module.definition(definition[0]).type] : *r.object(pointer).type;
  return type.kind == Type::Kind::pointer ? *type.element : type;
}

void read_copy(Reader& r, const Instruction& in) {
  Address to = address_operand(r, in[0]);
  Address from = address_operand(r, in[1]);
  const bool is_sized = in.opcode == spv::OpCopyMemorySized;
  const Type& pointee = *r.object(in[0]).type->element;
  to.align_bytes = from.align_bytes = is_sized ? 1 : pointee.align_bytes;
  // A single set of memory operands is for both sides.
  const size_t first = is_sized ? 3 : 2;
  const size_t next = apply_memory_operands(in, first, to);
  apply_memory_operands(in, next < in.size() ? next : first, from);
  copy_bytes(r, to, from, is_sized ? r.b.u2u(r.value(in[2]), kU64) : r.b.u64(pointee.size_bytes),
             original_pointee(r, in[0]).has_address || original_pointee(r, in[1]).has_address);
}

void read_variable(Reader& r, const Instruction& in) {
  const Type& type = r.result_type();
  if (type.kind != Type::Kind::pointer || in[0] != spv::StorageClassFunction) {
    fail("a variable in a function must have the storage class Function");
  }
  const Address address = add_private(r, *type.element, r.module.name(in.result));
  if (in.size() > 1) store_value(r, address, *type.element, r.leaves(in[1], *type.element));
  r.define(address.value);
}

/// A vector of bytes or shorts that fills aligned words is moved as those, in fewer accesses. Zero for anything else.
uint32_t whole_words(const Address& address, const Type& type) {
  const bool is_narrow = type.is_vector && (type.element->leaf.bits == 8 || type.element->leaf.bits == 16);
  if (!is_narrow || type.length == 3 || address.align_bytes < 4 || address.storage == Storage::function) return 0;
  return type.size_bytes / 4;
}

void read_load(Reader& r, const Instruction& in) {
  Address from = address_operand(r, in[0]);
  // clang gives built-ins an alignment of 1.
  if (r.object(in[0]).type->storage_class != spv::StorageClassInput) apply_memory_operands(in, 1, from);
  if (const uint32_t count = whole_words(from, r.result_type())) {
    return r.define(reinterpret(r.b, load_scalars(r, from, ir::kU32, count), r.leaf_types(r.result_type())));
  }
  r.spend_on(r.result_type());
  Values leaves;
  load_value(r, from, r.result_type(), leaves);
  r.define(std::move(leaves));
}

void read_store(Reader& r, const Instruction& in) {
  Address to = address_operand(r, in[0]);
  apply_memory_operands(in, 2, to);
  const Object& object = r.object(in[1]);
  if (const uint32_t count = whole_words(to, *object.type)) {
    return store_scalars(r, to, reinterpret(r.b, r.leaves(object), std::vector(count, ir::kU32)));
  }
  store_value(r, to, *object.type, r.leaves(object));
}

void read_comparison(Reader& r, const Instruction& in) {
  Value* first = address_operand(r, in[0]).value;
  Value* second = r.value(in[1], kU64);
  if (in.opcode != spv::OpPtrDiff)
    return r.define(r.b.alu(in.opcode == spv::OpPtrEqual ? Op::ieq : Op::ine, {first, second}));
  r.define(
      r.b.i2i(r.b.idiv(r.b.isub(first, second), r.object(in[0]).type->element->size_bytes), r.result_value_type()));
}

abi::PointerSpace space_of(uint32_t storage_class) {
  if (storage_class == spv::StorageClassWorkgroup) return abi::PointerSpace::local;
  return storage_class == spv::StorageClassFunction ? abi::PointerSpace::private_ : abi::PointerSpace::global;
}

}  // namespace

Address address_operand(Reader& r, Id id) {
  const Type& type = *r.object(id).type;
  if (type.kind != Type::Kind::pointer) fail("%{} is not a pointer", id);
  return {r.value(id), r.types.storage_of(type)};
}

Value* reference(Reader& r, const Address& address, ir::Type type) {
  return r.b.value(Op::deref_cast, ir::ref_type(address.storage, r.shader.types().value(type)), {address.value});
}

// Unlike a sum, a step says which of its operands is the pointer.
Address advance(Reader& r, Address address, Value* bytes) {
  const std::optional<uint64_t> known = bytes->constant();
  if (known == 0) return address;
  if (known) address.align_bytes = std::gcd(address.align_bytes, *known);
  Value* start = reference(r, address, ir::kU8);
  Value* moved = r.b.value(Op::deref_offset, start->type(), {start, bytes}, {{Attribute::offset, 1}});
  address.value = r.b.value(Op::deref_address, kU64, {moved});
  return address;
}

Address advance(Reader& r, Address address, uint64_t bytes) {
  return bytes == 0 ? address : advance(r, address, r.b.u64(bytes));
}

Value* chain_offset(Reader& r, const Instruction& chain) {
  const Type* type = r.object(chain[0]).type;
  if (type->kind != Type::Kind::pointer) fail("%{} is not a pointer", chain[0]);
  const bool has_element = chain.opcode == spv::OpPtrAccessChain || chain.opcode == spv::OpInBoundsPtrAccessChain;
  Value* offset = r.b.u64(0);
  for (size_t at = 1; at < chain.size(); ++at) {
    if (at == 1 && !has_element) type = type->element;
    if (type->kind == Type::Kind::structure) {
      const auto member = static_cast<uint32_t>(r.constant(chain[at]));
      const Type& part = type->part(member);
      offset = r.b.iadd(offset, type->offset_of(member));
      type = &part;
      continue;
    }
    if (type->kind != Type::Kind::array && (at != 1 || !has_element)) fail("type %{} has no parts", type->id);
    type = type->element;
    Value* step = r.b.imul(r.b.i2i(r.value(chain[at]), kU64), type->size_bytes);
    offset = offset->constant() == 0 ? step : r.b.iadd(offset, step);
  }
  return offset;
}

Values load_scalars(Reader& r, const Address& from, ir::Type scalar, uint32_t count) {
  Values scalars;
  while (scalars.size() < count) {
    const Address at = advance(r, from, scalars.size() * scalar.bytes());
    if (at.align_bytes < scalar.bytes()) {
      scalars.push_back(load_in_pieces(r, at, scalar));
      continue;
    }
    const ir::Type type = (scalar.is_bool() ? ir::kU8 : scalar).vector(std::min<size_t>(count - scalars.size(), 4));
    Value* loaded = r.b.load(reference(r, at, type), access_attributes(at));
    for (Value* each : r.b.components(scalar.is_bool() ? r.b.ine(loaded, 0) : loaded)) scalars.push_back(each);
  }
  return scalars;
}

void store_scalars(Reader& r, const Address& to, std::span<Value* const> scalars) {
  for (size_t done = 0; done < scalars.size();) {
    const ir::Type scalar = scalars[done]->type();
    const Address at = advance(r, to, done * scalar.bytes());
    if (at.align_bytes < scalar.bytes()) {
      store_in_pieces(r, at, scalars[done++]);
      continue;
    }
    const std::span<Value* const> run = scalars.subspan(done, std::min<size_t>(scalars.size() - done, 4));
    Value* stored = r.b.vec(Values(run.begin(), run.end()));
    if (scalar.is_bool()) stored = r.b.u2u(stored, ir::kU8);
    r.b.store(reference(r, at, stored->type()), stored, access_attributes(at));
    done += run.size();
  }
}

void load_value(Reader& r, const Address& from, const Type& type, Values& leaves) {
  if (type.is_composite() && !type.is_vector) {
    for (uint32_t index = 0; index < type.length; ++index) {
      load_value(r, advance(r, from, type.offset_of(index)), type.part(index), leaves);
    }
    return;
  }
  if (type.shape == nullptr) fail("type %{} has no values", type.id);
  const Values scalars = load_scalars(r, from, type.is_vector ? type.element->leaf : type.leaf, type.leaf_count);
  leaves.insert(leaves.end(), scalars.begin(), scalars.end());
}

void store_value(Reader& r, const Address& to, const Type& type, std::span<Value* const> leaves) {
  if (!type.is_composite() || type.is_vector) return store_scalars(r, to, leaves.first(type.leaf_count));
  for (uint32_t index = 0; index < type.length; ++index) {
    store_value(r, advance(r, to, type.offset_of(index)), type.part(index), leaves.subspan(type.first_leaf(index)));
  }
}

Value* copy_parameter(Reader& r, Value* pointer, const Type& type) {
  const Address copy = add_private(r, type);
  copy_bytes(r, copy, {pointer, Storage::generic, type.align_bytes}, r.b.u64(type.size_bytes), type.has_address);
  return copy.value;
}

Value* pointer_within(Reader& r, Value* pointer, abi::PointerSpace space) {
  Value* own_space = r.b.ushr(pointer, 32 + abi::kPointerSpaceShift);
  return r.b.select(r.b.ieq(own_space, static_cast<uint8_t>(space)), pointer, 0);
}

bool read_kernel_memory(Reader& r, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpVariable: read_variable(r, in); break;
    case spv::OpLoad: read_load(r, in); break;
    case spv::OpStore: read_store(r, in); break;
    case spv::OpCopyMemory:
    case spv::OpCopyMemorySized: read_copy(r, in); break;
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain: {
      const Address base = address_operand(r, in[0]);
      r.define(advance(r, base, chain_offset(r, in)).value);
      break;
    }
    case spv::OpPtrEqual:
    case spv::OpPtrNotEqual:
    case spv::OpPtrDiff: read_comparison(r, in); break;
    case spv::OpPtrCastToGeneric:
    case spv::OpGenericCastToPtr: r.define(address_operand(r, in[0]).value); break;
    case spv::OpGenericCastToPtrExplicit:
      r.define(pointer_within(r, address_operand(r, in[0]).value, space_of(in[1])));
      break;
    case spv::OpLifetimeStart:
    case spv::OpLifetimeStop: break;
    default: return false;
  }
  return true;
}

}  // namespace tachylite::spirv

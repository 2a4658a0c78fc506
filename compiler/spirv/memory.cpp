// Pointers, and the loads, stores and copies made through them.
#include <bit>

#include "compiler/ir/names.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

using ir::Storage;
using Kind = Type::Kind;

/// Up to this many leaves, a composite is cheaper in registers.
constexpr uint64_t kMaxSmallLeaves = 32;

Storage storage_of(const Pointer& pointer) { return pointer.ref->type().storage; }

/// Applies the memory operands at `index`, if there are any, and gives the index after them.
size_t apply_memory_operands(const Instruction& in, size_t index, Pointer& pointer) {
  if (index >= in.size()) return index;
  const uint32_t mask = in[index++];
  if ((mask & spv::MemoryAccessAlignedMask) != 0) {
    const uint32_t align_bytes = in[index++];
    // It is only a hint, and some versions of glslang write 0 where they do not know it.
    if (std::has_single_bit(align_bytes)) pointer.access.align_bytes = align_bytes;
  }
  const uint32_t scoped = mask & (spv::MemoryAccessMakePointerAvailableMask | spv::MemoryAccessMakePointerVisibleMask);
  const Storage storage = storage_of(pointer);
  if (storage == Storage::storage_buffer || storage == Storage::physical || storage == Storage::shared) {
    pointer.access.coherent |= scoped != 0 || (mask & spv::MemoryAccessVolatileMask) != 0;
    pointer.access.aliased |= (mask & spv::MemoryAccessNonPrivatePointerMask) != 0;
  }
  return index + std::popcount(scoped);
}

Value* load_leaf(Reader& r, const Pointer& from) {
  if (storage_of(from) == Storage::resource) return r.b.load(from.ref, {{Attribute::reorderable}});
  // An invocation may become a helper at any time, so this built-in is not an input like the others.
  const ir::Instruction* root = from.ref->defined_by(Op::deref_var);
  if (root != nullptr &&
      root->variable->attributes.get<ir::Builtin>(Attribute::builtin) == ir::Builtin::helper_invocation) {
    r.require_stage(ir::Stage::fragment);
    return r.b.value(Op::is_helper, ir::kBool);
  }
  return r.b.load(from.ref, from.access.for_load());
}

void store_leaves(Reader& r, const Pointer& to, std::span<Value* const> leaves) {
  const Type& type = *to.pointee;
  if (!type.is_composite()) return r.b.store(to.ref, leaves.front(), to.access.for_store());
  for (uint32_t index = 0; index < type.length; ++index) {
    store_leaves(r, pointer_to_part(r, to, index), leaves.subspan(type.first_leaf(index)));
  }
}

void copy(Reader& r, const Pointer& to, const Pointer& from) {
  r.spend_on(*to.pointee);
  const auto is_coherent = [&](const Pointer& side) {
    // One of its members may be, even if the whole is not.
    const bool is_buffer = storage_of(side) == Storage::storage_buffer || storage_of(side) == Storage::physical;
    return side.access.coherent || (is_buffer && r.module.has_coherent_memory());
  };
  const Access access{.coherent = is_coherent(to) || is_coherent(from)};
  r.b.instruction(Op::copy_deref, {to.ref, from.ref}, access.for_store());
}

Object load_object(Reader& r, const Pointer& from) {
  const Type& type = *from.pointee;
  r.spend_on(type);
  Object loaded{.type = &type};
  if (!is_large(type)) {
    load_leaves(r, from, loaded.leaves);
  } else if (from.access.is_reorderable()) {
    loaded.home = from.ref;
    loaded.access.read_only = true;
  } else {
    loaded.home = r.b.deref_var(r.shader.add_variable({.type = type.shape}));
    copy(r, {loaded.home, &type}, from);
  }
  return loaded;
}

/// A ref to memory that holds the object, or null if it is better stored leaf by leaf.
Value* home_of(Reader& r, const Object& object) {
  if (object.constant == nullptr || !is_large(*object.type)) return object.home;
  ir::Variable*& variable = r.constant_variables[object.constant];
  if (variable == nullptr) {
    variable = &r.shader.add_variable(
        {.storage = Storage::global, .type = object.type->shape, .initializer = constant_scalars(r, *object.constant)});
  }
  return r.b.deref_var(*variable);
}

void read_load(Reader& r, const Instruction& in) {
  Pointer from = r.pointer(in[0]);
  apply_memory_operands(in, 1, from);
  expect_same_shape(*from.pointee, r.result_type());
  Object loaded = load_object(r, from);
  loaded.type = &r.result_type();
  if (storage_of(from) == Storage::resource) {
    loaded.access = from.access;
  } else if (loaded.home == nullptr) {
    return r.define(std::move(loaded.leaves));
  }
  r.define(in.result, std::move(loaded));
}

void read_copy(Reader& r, const Instruction& in) {
  Pointer to = r.pointer(in[0]);
  Pointer from = r.pointer(in[1]);
  // A single set of memory operands is for both sides.
  const size_t next = apply_memory_operands(in, 2, to);
  apply_memory_operands(in, next < in.size() ? next : 2, from);
  if (!is_large(*from.pointee)) return store_object(r, to, load_object(r, from));
  expect_same_shape(*from.pointee, *to.pointee);
  check_writable(to);
  copy(r, to, from);
}

/// Steps over whole objects. Where memory has no explicit layout, the stride is left to whoever lays it out.
Value* offset_ref(Reader& r, Value* ref, const Type& pointer_type, Value* count) {
  if (!count->type().is_uint() || count->type().components != 1) fail("its element is not a scalar integer");
  if (count->constant() == 0) return ref;
  const Storage storage = ref->type().storage;
  if (storage != Storage::storage_buffer && storage != Storage::physical && storage != Storage::shared) {
    fail("a pointer into {} memory cannot be offset", ir::name_of(storage));
  }
  const uint32_t stride_bytes = r.module.decorations(pointer_type.id).find(spv::DecorationArrayStride).value_or(0);
  if (count->type().bits < 32 || storage != Storage::physical) count = r.b.i2i(count, ir::kU32);
  return r.b.value(Op::deref_offset, ref->type(), {ref, count}, {{Attribute::offset, stride_bytes}});
}

void read_access_chain(Reader& r, const Instruction& in, bool has_element) {
  Pointer pointer = r.pointer(in[0]);
  const Type& base_type = *r.object(in[0]).type;
  if (has_element) pointer.ref = offset_ref(r, pointer.ref, base_type, r.value(in[1]));
  for (const Id index : in.from(has_element ? 2 : 1)) {
    if (pointer.pointee->kind == Kind::structure) {
      pointer = pointer_to_part(r, pointer, static_cast<uint32_t>(r.constant(index)));
      continue;
    }
    pointer.ref = r.b.deref_array(pointer.ref, r.signed32(index));
    pointer.pointee = pointer.pointee->element;
    if (r.module.decorations(in.result).has(spv::DecorationNonUniform) ||
        r.module.decorations(index).has(spv::DecorationNonUniform)) {
      pointer.ref->definition()->attributes.set(Attribute::non_uniform);
    }
  }
  const Type& type = r.result_type();
  if (type.kind != Kind::pointer || type.storage_class != base_type.storage_class) {
    fail("its result is not a pointer to its base's storage class");
  }
  expect_same_shape(*pointer.pointee, *type.element);
  r.define(in.result, {.type = &type, .leaves = {pointer.ref}, .access = pointer.access});
}

void read_array_length(Reader& r, const Instruction& in) {
  const Pointer array = pointer_to_part(r, r.pointer(in[0]), in[1]);
  const bool is_bound = storage_of(array) == Storage::storage_buffer || storage_of(array) == Storage::uniform_buffer;
  if (!is_bound || array.pointee->kind != Kind::array || array.pointee->length != 0) {
    fail("the member is not a run-time array in a buffer");
  }
  r.define(r.b.u2u(r.b.value(Op::deref_length, ir::kU32, {array.ref}), r.result_value_type()));
}

Value* address_of_ref(Reader& r, Value* ref) { return r.b.value(Op::deref_address, ir::kU64, {ref}); }

void read_pointer_comparison(Reader& r, const Instruction& in) {
  Value* first_ref = r.pointer(in[0]).ref;
  Value* first = address_of_ref(r, first_ref);
  Value* second = address_of_ref(r, r.pointer(in[1]).ref);
  if (in.opcode != spv::OpPtrDiff)
    return r.define(r.b.alu(in.opcode == spv::OpPtrEqual ? Op::ieq : Op::ine, {first, second}));
  Value* next = address_of_ref(r, offset_ref(r, first_ref, *r.object(in[0]).type, r.b.u32(1)));
  Value* stride_bytes = r.b.isub(next, first);
  r.define(r.b.i2i(r.b.idiv(r.b.isub(first, second), stride_bytes), r.result_value_type()));
}

}  // namespace

bool is_large(const Type& type) { return type.leaf_count > kMaxSmallLeaves && type.is_plain_data(); }

void check_writable(const Pointer& pointer) {
  const Storage storage = storage_of(pointer);
  if (storage == Storage::input || storage == Storage::uniform_buffer || storage == Storage::push_constant ||
      storage == Storage::resource) {
    fail("{} memory cannot be written", ir::name_of(storage));
  }
}

Pointer pointer_to_part(Reader& r, const Pointer& whole, uint32_t index) {
  Pointer part{.pointee = &whole.pointee->part(index), .access = whole.access};
  part.access.align_bytes = 0;
  if (whole.pointee->kind != Kind::structure) {
    part.ref = r.b.deref_array(whole.ref, index);
    return part;
  }
  part.ref = r.b.deref_member(whole.ref, index);
  if (storage_of(whole) == Storage::storage_buffer || storage_of(whole) == Storage::physical) {
    part.access = part.access.with(r.module.decorations(whole.pointee->id, index));
    // Any other address may reach the same bytes, unless they are a shader record's, which nothing writes.
    part.access.aliased |= storage_of(whole) == Storage::physical && !whole.access.read_only;
  }
  return part;
}

void load_leaves(Reader& r, const Pointer& from, Values& leaves) {
  if (!from.pointee->is_composite()) return leaves.push_back(load_leaf(r, from));
  for (uint32_t index = 0; index < from.pointee->length; ++index)
    load_leaves(r, pointer_to_part(r, from, index), leaves);
}

void store_object(Reader& r, const Pointer& to, const Object& object) {
  expect_same_shape(*object.type, *to.pointee);
  check_writable(to);
  if (Value* home = home_of(r, object)) return copy(r, to, {home, object.type, object.access});
  store_leaves(r, to, r.leaves(object));
}

bool read_memory(Reader& r, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpVariable: read_local_variable(r, in); break;
    case spv::OpLoad: read_load(r, in); break;
    case spv::OpStore: {
      Pointer to = r.pointer(in[0]);
      apply_memory_operands(in, 2, to);
      store_object(r, to, r.object(in[1]));
      break;
    }
    case spv::OpCopyMemory: read_copy(r, in); break;
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain: read_access_chain(r, in, false); break;
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain: read_access_chain(r, in, true); break;
    case spv::OpArrayLength: read_array_length(r, in); break;
    case spv::OpPtrEqual:
    case spv::OpPtrNotEqual:
    case spv::OpPtrDiff: read_pointer_comparison(r, in); break;
    default: return false;
  }
  return true;
}

}  // namespace tachylite::spirv

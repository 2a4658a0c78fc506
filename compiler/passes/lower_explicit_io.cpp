// Walks forward, keeping an Address for each reference. Along a chain of derefs its parts stay separate values, which
// analyses can see through; where a reference is used as a value it is packed into one.
#include <algorithm>
#include <unordered_map>

#include "base/error.h"
#include "compiler/ir/memory_access.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/address.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using Action = ir::MemoryAccess::Action;
using compiler::AddressFormat;
using ir::Attribute;
using ir::Op;
using ir::Storage;

bool is_buffer(Storage storage) { return storage == Storage::uniform_buffer || storage == Storage::storage_buffer; }
bool is_read_only(Storage storage) { return storage == Storage::uniform_buffer || storage == Storage::push_constant; }

class Lowering {
 public:
  Lowering(ir::Shader& shader, StorageSet storages, AddressFormat buffer_format, const abi::ResourceLayout& layout)
      : shader_(shader), storages_(storages), buffer_format_(buffer_format), layout_(layout) {}

  bool run() {
    ir::rewrite(shader_, [&](ir::Builder& b, ir::Instruction& instruction) { return lower(b, instruction); });
    if (pointers_.empty()) return false;
    remove_unused_derefs(shader_);
    remove_unnamed_variables(shader_, storages_);
    return true;
  }

 private:
  struct Pointer {
    enum class State : uint8_t { apart, packed, among_descriptors };

    /// What it was before this pass.
    ir::Type type;
    State state = State::apart;
    Address address;
  };

  AddressFormat format_of(Storage storage) const {
    if (is_buffer(storage)) return buffer_format_;
    if (storage == Storage::push_constant || storage == Storage::task_payload) return AddressFormat::bounded;
    return storage == Storage::physical ? AddressFormat::global64 : AddressFormat::offset32;
  }

  bool is_lowered(ir::Type type) const { return type.is_ref() && storages_.has(type.storage); }

  const Pointer* find(const ir::Value* value) const {
    const auto found = pointers_.find(value);
    return found != pointers_.end() ? &found->second : nullptr;
  }

  Address address_of(ir::Builder& b, ir::Value* ref) const {
    const Pointer* pointer = find(ref);
    if (pointer == nullptr) fail("a pointer is cast from another storage, or passed to a function that is not inlined");
    if (pointer->state == Pointer::State::among_descriptors) fail("an array of buffers is used as if it were memory");
    if (pointer->state == Pointer::State::apart) return pointer->address;
    return unpack(b, ref, format_of(pointer->type.storage));
  }

  /// Changes the type of what a select, construct or load gives.
  void mark_packed(ir::Value& value) {
    if (!is_lowered(value.type())) return;
    pointers_[&value] = {value.type(), Pointer::State::packed};
    value.set_type(packed_type(format_of(value.type().storage)));
  }

  ir::Value* packed(ir::Builder& b, ir::Value* value) const {
    return is_lowered(value->type()) ? pack(b, address_of(b, value), format_of(value->type().storage)) : value;
  }

  ir::Rewritten lower(ir::Builder& b, ir::Instruction& instruction) {
    if (is_deref(instruction) && is_lowered(instruction.type())) {
      pointers_[instruction.result()] = follow(b, instruction);
      return nullptr;
    }
    const Pointer* pointer = instruction.operands().empty() ? nullptr : find(instruction.operand(0));
    if (pointer != nullptr) {
      switch (instruction.op()) {
        case Op::load_deref: return load(b, instruction, pointer->type);
        case Op::store_deref: return store(b, instruction, pointer->type);
        case Op::atomic_deref: return atomic(b, instruction, pointer->type);
        case Op::deref_length: return length(b, instruction.operand(0), *pointer->type.pointee);
        case Op::deref_address:
          return to_integer(b, address_of(b, instruction.operand(0)), format_of(pointer->type.storage));
        default: break;
      }
    }
    pass_as_values(b, instruction);
    return nullptr;
  }

  void pass_as_values(ir::Builder& b, ir::Instruction& instruction) {
    const Op op = instruction.op();
    for (size_t index = 0; index < instruction.operands().size(); ++index) {
      if (find(instruction.operand(index)) == nullptr) continue;
      if (is_deref(instruction) || op == Op::copy_deref || op == Op::call || op == Op::interpolate_deref) {
        fail("{} cannot take this pointer to {} memory", ir::name_of(op),
             ir::name_of(find(instruction.operand(index))->type.storage));
      }
      instruction.set_operand(index, packed(b, instruction.operand(index)));
    }
    for (ir::Value* result : instruction.results()) mark_packed(*result);
    if (op == Op::select && find(instruction.result()) != nullptr) {
      instruction.set_operand(0, b.splat(instruction.operand(0), instruction.type().components));
    }
    if (op == Op::loop) {
      for (ir::Value* parameter : instruction.body().parameters()) mark_packed(*parameter);
    }
    // A pointer is kept in a variable that is to be lowered later.
    if (op != Op::load_deref && op != Op::store_deref) return;
    const ir::Type holder = instruction.operand(0)->type();
    if (!is_lowered(holder.pointee->value)) return;
    const ir::DataType* held = shader_.types().value(memory_type(holder.pointee->value));
    instruction.set_operand(0, b.value(Op::deref_cast, ir::ref_type(holder.storage, held), {instruction.operand(0)}));
  }

  Pointer follow(ir::Builder& b, const ir::Instruction& deref) const {
    const ir::Type type = deref.type();
    const Pointer* parent = deref.op() == Op::deref_var ? nullptr : find(deref.operand(0));
    const bool picks_descriptor = deref.op() == Op::deref_var || (deref.op() == Op::deref_array && parent != nullptr &&
                                                                  parent->state == Pointer::State::among_descriptors);
    if (is_buffer(type.storage) && picks_descriptor) {
      if (type.pointee->element != nullptr) return {type, Pointer::State::among_descriptors};
      const BoundDescriptor bound = find_descriptor(b, *deref.result(), layout_);
      return {type, Pointer::State::apart, buffer_address(b, bound, buffer_format_)};
    }
    if (deref.op() == Op::deref_var) return {type, Pointer::State::apart, variable_address(b, *deref.variable)};
    if (parent == nullptr && deref.operand(0)->type() == ir::kU64) {
      return {type, Pointer::State::apart, from_integer(b, deref.operand(0), format_of(type.storage))};
    }
    Address address = address_of(b, deref.operand(0));
    if (parent->type.storage != type.storage) fail("a pointer is cast to another storage");
    step(b, deref, *parent->type.pointee, address);
    return {type, Pointer::State::apart, address};
  }

  static Address variable_address(ir::Builder& b, const ir::Variable& variable) {
    if (variable.storage == Storage::push_constant) {
      ir::Value* resources = b.kernel_argument(ir::KernelArgument::resources);
      return {.base = b.iadd(resources, offsetof(abi::ShaderResources, push_constants)),
              .size = b.u32(abi::kMaxPushConstantBytes)};
    }
    if (variable.storage == Storage::physical || !variable.attributes.has(Attribute::offset)) {
      fail("the {} variable '{}' has no place in memory", ir::name_of(variable.storage), variable.name);
    }
    if (variable.storage == Storage::task_payload) {
      // As hw/abi/raster_stages.h has it.
      return {.base = b.kernel_argument(ir::KernelArgument::word3),
              .size = b.u32(b.shader().info.task_payload_bytes),
              .constant_offset = variable.attributes.get(Attribute::offset)};
    }
    return {.constant_offset = variable.attributes.get(Attribute::offset)};
  }

  static void step(ir::Builder& b, const ir::Instruction& deref, const ir::DataType& parent, Address& address) {
    if (deref.op() == Op::deref_member) {
      const ir::Member& member = parent.members[deref.attributes.get(Attribute::index)];
      address.constant_offset += member.attributes.get(Attribute::offset);
    } else if (deref.op() == Op::deref_array) {
      address.add(b, deref.operand(1), parent.element != nullptr ? parent.stride_bytes : component_stride(parent));
    } else if (deref.op() == Op::deref_offset) {
      const uint32_t stride_bytes = deref.attributes.get(Attribute::offset);
      if (address.base != nullptr && address.size == nullptr) {
        address.base = b.iadd(address.base, b.imul(b.i2i(deref.operand(1), ir::kU64), stride_bytes));
      } else {
        address.add(b, b.i2i(deref.operand(1), ir::kU32), stride_bytes);
      }
    }
  }

  static uint32_t component_stride(const ir::DataType& vector) {
    return vector.stride_bytes != 0 ? vector.stride_bytes : scalar_layout(vector.value.scalar()).size_bytes;
  }

  ir::Type memory_type(ir::Type type) const {
    if (type.is_ref()) return packed_type(format_of(type.storage));
    return type.is_bool() ? ir::kU32.vector(type.components) : type;
  }

  ir::Space space_of(Storage storage) const {
    switch (storage) {
      case Storage::shared: return ir::Space::shared;
      case Storage::function: return ir::Space::scratch;
      case Storage::constant: return ir::Space::constant;
      default: return format_of(storage) == AddressFormat::global64 ? ir::Space::physical : ir::Space::buffer;
    }
  }

  /// `type` is what is moved, and `values` follow the address.
  ir::Instruction& access(ir::Builder& b, const ir::Instruction& original, Action action, const Address& address,
                          ir::Type type, const ir::Values& values) const {
    const Storage storage = find(original.operand(0))->type.storage;
    ir::Space space = space_of(storage);
    ir::Attributes attributes = original.attributes;
    attributes.set(Attribute::align, type.scalar_bytes());
    if (is_read_only(storage) && !attributes.has(Attribute::coherent)) attributes.set(Attribute::reorderable);
    if (is_always_inside(address, type) && action == Action::load) {
      space = ir::Space::memory;
      attributes.set(Attribute::any_lane);
    }
    const std::optional<Op> op = ir::memory_op(space, action);
    if (!op || (is_read_only(storage) && action != Action::load)) {
      fail("{} cannot be used on {} memory", ir::name_of(original.op()), ir::name_of(storage));
    }
    ir::Values operands;
    if (space <= ir::Space::physical) operands.push_back(address.base);
    operands.push_back(address.offset(b));
    if (space == ir::Space::buffer) operands.push_back(address.size);
    operands.insert(operands.end(), values.begin(), values.end());
    return b.instruction(*op, std::move(operands), std::move(attributes));
  }

  /// Push constants and inline uniform blocks have sizes that are known, and addresses that are the driver's own.
  static bool is_always_inside(const Address& address, ir::Type type) {
    if (address.size == nullptr || address.varying_offset != nullptr) return false;
    return uint64_t{address.constant_offset} + type.bytes() <= address.size->constant().value_or(0);
  }

  /// One for the whole, or one for each component of a vector that is not packed.
  std::vector<Address> pieces(ir::Builder& b, ir::Value* ref, const ir::DataType& type) const {
    if (type.value.is_ref() && !is_lowered(type.value)) fail("memory is lowered before the pointers that it holds");
    const bool is_packed = component_stride(type) == scalar_layout(type.value.scalar()).size_bytes;
    std::vector<Address> addresses(is_packed ? 1 : type.value.components, address_of(b, ref).resolved(b));
    for (size_t index = 0; index < addresses.size(); ++index)
      addresses[index].constant_offset += index * type.stride_bytes;
    return addresses;
  }

  ir::Value* load(ir::Builder& b, const ir::Instruction& original, ir::Type ref) {
    const ir::Type type = original.type();
    const std::vector<Address> addresses = pieces(b, original.operand(0), *ref.pointee);
    const ir::Type piece = addresses.size() == 1 ? memory_type(type) : memory_type(type).scalar();
    ir::Values parts;
    for (const Address& address : addresses) {
      parts.push_back(access(b, original, Action::load, address, piece, {}).add_result(piece));
    }
    ir::Value* loaded = b.vec(parts);
    if (type.is_ref()) pointers_[loaded] = {type, Pointer::State::packed};
    return type.is_bool() ? b.ine(loaded, 0) : loaded;
  }

  ir::Rewritten store(ir::Builder& b, const ir::Instruction& original, ir::Type ref) const {
    const std::vector<Address> addresses = pieces(b, original.operand(0), *ref.pointee);
    ir::Value* value = packed(b, original.operand(1));
    if (value->type().is_bool()) value = b.u2u(value, ir::kU32);
    for (size_t index = 0; index < addresses.size(); ++index) {
      ir::Value* piece = addresses.size() == 1 ? value : b.extract(value, index);
      access(b, original, Action::store, addresses[index], piece->type(), {piece});
    }
    return ir::Rewritten::removed();
  }

  ir::Value* atomic(ir::Builder& b, const ir::Instruction& original, ir::Type ref) const {
    const Address address = pieces(b, original.operand(0), *ref.pointee).front();
    const ir::Values values(original.operands().begin() + 1, original.operands().end());
    return access(b, original, Action::atomic, address, original.type(), values).add_result(original.type());
  }

  ir::Value* length(ir::Builder& b, ir::Value* ref, const ir::DataType& array) const {
    const Address address = address_of(b, ref).resolved(b);
    if (address.size == nullptr) fail("the length is asked of an array whose buffer's size is not known");
    ir::Value* offset = address.offset(b);
    return b.udiv(b.isub(b.umax(address.size, offset), offset), std::max(array.stride_bytes, 1U));
  }

  ir::Shader& shader_;
  StorageSet storages_;
  AddressFormat buffer_format_;
  const abi::ResourceLayout& layout_;
  std::unordered_map<const ir::Value*, Pointer> pointers_;
};

}  // namespace

bool lower_explicit_io(ir::Shader& shader, StorageSet storages, AddressFormat format,
                       const abi::ResourceLayout* layout) {
  if (format == AddressFormat::offset32) fail("a 32-bit offset cannot say which buffer it is in");
  if (layout != nullptr) return Lowering(shader, storages, format, *layout).run();
  return Lowering(shader, storages, format, make_up_layout(shader)).run();
}

}  // namespace tachylite::passes

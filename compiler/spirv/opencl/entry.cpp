// What a kernel is given: its arguments, and the built-ins that place a work-item.
#include <algorithm>

#include "base/bits.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/opencl/kernel.h"

namespace tachylite::spirv {
namespace {

using ir::Builtin;
using ir::kU32;
using ir::Storage;

/// A structure that is passed by value stands as a pointer to private memory.
bool is_structure_value(const Type& type) {
  return type.kind == Type::Kind::pointer && type.storage_class == spv::StorageClassFunction;
}

KernelParameter describe_parameter(const Type& type, uint64_t& used_bytes) {
  if (type.has_handle) fail("images, samplers, pipes and queues are not supported as a kernel's arguments");
  if (type.kind == Type::Kind::pointer && !is_structure_value(type)) {
    return {type.storage_class == spv::StorageClassWorkgroup ? ArgumentKind::local : ArgumentKind::buffer};
  }
  const Type& value = is_structure_value(type) ? *type.element : type;
  const uint64_t offset = align_up(used_bytes, value.align_bytes);
  used_bytes = offset + value.size_bytes;
  if (used_bytes > abi::kMaxKernelValueBytes) fail("its arguments take more than {} bytes", abi::kMaxKernelValueBytes);
  return {ArgumentKind::value, static_cast<uint32_t>(value.size_bytes), static_cast<uint32_t>(offset)};
}

/// A size of 0 is left to the launch.
ir::Variable& add_buffer(Reader& r, Storage storage, std::string name, uint32_t binding, uint32_t size_bytes) {
  ir::Variable& variable = add_memory(r, storage, std::move(name), 0, 1);
  ir::TypeTable& types = r.shader.types();
  const ir::DataType* words = types.array(types.value(kU32), divide_rounding_up(size_bytes, 4), 4);
  variable.type = types.structure({{words, {{Attribute::offset, 0}}}});
  variable.attributes.set(Attribute::set, 0);
  variable.attributes.set(Attribute::binding, binding);
  return variable;
}

Value* work_property(Reader& r, size_t offset_bytes, uint32_t count) {
  ir::Variable*& variable = r.kernel->work_properties;
  if (variable == nullptr) {
    variable = &add_buffer(r, Storage::uniform_buffer, "work_properties", abi::kWorkPropertiesBinding,
                           sizeof(abi::WorkProperties));
  }
  const Address properties = address_of(r, *variable);
  Values words;
  // One by one, so that those of unused dimensions are dropped.
  for (size_t index = 0; index < count; ++index) {
    words.push_back(load_scalars(r, advance(r, properties, offset_bytes + index * 4), kU32, 1).front());
  }
  return r.b.vec(words);
}

Value* buffer_argument(Reader& r, uint32_t index, std::string name) {
  ir::Variable& buffer =
      add_buffer(r, Storage::storage_buffer, std::move(name), abi::kFirstKernelBufferBinding + index, 0);
  Value* nulls = work_property(r, offsetof(abi::WorkProperties, null_arguments) + index / 32 * sizeof(uint32_t), 1);
  Value* is_null = r.b.ine(r.b.iand(nulls, 1U << index % 32), 0);
  return r.b.select(is_null, 0, address_of(r, buffer).value);
}

/// The first dimension changes fastest.
Value* linear_index(ir::Builder& b, Value* id, Value* size) {
  const Values ids = b.components(b.u2u(id, ir::kU64));
  const Values sizes = b.components(b.u2u(size, ir::kU64));
  return b.iadd(b.imul(b.iadd(b.imul(ids[2], sizes[1]), ids[1]), sizes[0]), ids[0]);
}

Value* load_builtin(Reader& r, uint32_t builtin) {
  ir::Builder& b = r.b;
  const auto scalar = [&](Builtin which) { return b.load_builtin(which, kU32); };
  const auto vector = [&](Builtin which) { return b.load_builtin(which, kU32.vector(3)); };
  switch (builtin) {
    case spv::BuiltInWorkDim: return work_property(r, offsetof(abi::WorkProperties, dimensions), 1);
    case spv::BuiltInNumWorkgroups: return work_property(r, offsetof(abi::WorkProperties, workgroup_count), 3);
    case spv::BuiltInGlobalOffset: return work_property(r, offsetof(abi::WorkProperties, global_offset), 3);
    case spv::BuiltInWorkgroupSize:
    case spv::BuiltInEnqueuedWorkgroupSize: return vector(Builtin::workgroup_size);
    case spv::BuiltInWorkgroupId: return vector(Builtin::workgroup_id);
    case spv::BuiltInLocalInvocationId: return vector(Builtin::local_invocation_id);
    case spv::BuiltInLocalInvocationIndex: return scalar(Builtin::local_invocation_index);
    case spv::BuiltInGlobalSize: {
      Value* count = load_builtin(r, spv::BuiltInNumWorkgroups);
      return b.imul(count, vector(Builtin::workgroup_size));
    }
    case spv::BuiltInGlobalInvocationId: {
      Value* offset = load_builtin(r, spv::BuiltInGlobalOffset);
      return b.iadd(vector(Builtin::global_invocation_id), offset);
    }
    case spv::BuiltInGlobalLinearId: {
      Value* size = load_builtin(r, spv::BuiltInGlobalSize);
      return linear_index(b, vector(Builtin::global_invocation_id), size);
    }
    case spv::BuiltInSubgroupId: return scalar(Builtin::subgroup_id);
    case spv::BuiltInSubgroupLocalInvocationId: return scalar(Builtin::subgroup_invocation);
    case spv::BuiltInNumSubgroups:
    case spv::BuiltInNumEnqueuedSubgroups: return scalar(Builtin::subgroup_count);
    case spv::BuiltInSubgroupMaxSize: return scalar(Builtin::subgroup_size);
    case spv::BuiltInSubgroupSize: {
      // Unlike Vulkan's, it is less in a last subgroup that is not full.
      Value* most = scalar(Builtin::subgroup_size);
      return b.umin(most, b.isub(workgroup_items(r), b.imul(scalar(Builtin::subgroup_id), most)));
    }
    default: fail("the built-in {} is not supported", name_of(Enumeration::builtin, builtin));
  }
}

std::optional<std::array<uint32_t, 3>> required_local_size(Reader& r, Id function) {
  for (const Instruction& in : r.module.globals()) {
    if ((in.opcode != spv::OpExecutionMode && in.opcode != spv::OpExecutionModeId) || in[0] != function) continue;
    r.begin(in);
    const auto size = [&](size_t at) { return static_cast<uint32_t>(std::min<uint64_t>(r.constant(in[at]), ~0U)); };
    if (in[1] == spv::ExecutionModeLocalSize) return {{in[2], in[3], in[4]}};
    if (in[1] == spv::ExecutionModeLocalSizeId) return {{size(2), size(3), size(4)}};
  }
  return std::nullopt;
}

}  // namespace

KernelSignature read_signature(Reader& r, const Instruction& entry_point) {
  KernelSignature signature{.required_local_size = required_local_size(r, entry_point[1])};
  uint64_t used_bytes = 0;
  for (const Instruction& in : r.module.function(entry_point[1])) {
    if (in.opcode != spv::OpFunctionParameter) continue;
    r.begin(in);
    if (signature.parameters.size() == abi::kMaxKernelArguments) {
      fail("a kernel has at most {} arguments", abi::kMaxKernelArguments);
    }
    signature.parameters.push_back(describe_parameter(r.result_type(), used_bytes));
  }
  return signature;
}

Values load_kernel_arguments(Reader& r) {
  const std::vector<KernelParameter>& parameters = r.kernel->signature.parameters;
  uint32_t value_bytes = 0;
  for (const KernelParameter& each : parameters)
    value_bytes = std::max(value_bytes, each.offset_bytes + each.size_bytes);
  const Address values =
      address_of(r, add_buffer(r, Storage::uniform_buffer, "values", abi::kKernelValuesBinding, value_bytes));

  Values leaves;
  uint32_t index = 0;
  size_t locals = 0;
  for (const Instruction& in : r.module.function(r.function)) {
    if (in.opcode != spv::OpFunctionParameter) continue;
    r.begin(in);
    const Type& type = r.result_type();
    const KernelParameter& parameter = parameters[index];
    std::string name = r.module.name(in.result);
    if (name.empty()) name = fmt::format("argument{}", index);
    if (parameter.kind == ArgumentKind::buffer) {
      leaves.push_back(buffer_argument(r, index, std::move(name)));
    } else if (parameter.kind == ArgumentKind::local) {
      const uint32_t size_bytes = r.kernel->shape.local_bytes.at(locals++);
      leaves.push_back(address_of(r, add_memory(r, Storage::shared, std::move(name), size_bytes, 8)).value);
    } else if (is_structure_value(type)) {
      leaves.push_back(copy_parameter(r, advance(r, values, parameter.offset_bytes).value, *type.element));
    } else {
      load_value(r, advance(r, values, parameter.offset_bytes), type, leaves);
    }
    ++index;
  }
  return leaves;
}

Value* builtin_address(Reader& r, uint32_t builtin, const Type& type) {
  const Values scalars =
      r.b.components(r.b.u2u(load_builtin(r, builtin), type.is_vector ? type.element->leaf : type.leaf));
  if (scalars.size() != type.leaf_count) {
    fail("the built-in {} cannot be of type %{}", name_of(Enumeration::builtin, builtin), type.id);
  }
  const Address address = add_private(r, type);
  store_scalars(r, address, scalars);
  return address.value;
}

Address print_buffer(Reader& r) {
  ir::Variable*& variable = r.kernel->print_buffer;
  if (variable == nullptr) variable = &add_buffer(r, Storage::storage_buffer, "printf", abi::kPrintBinding, 0);
  return address_of(r, *variable);
}

uint32_t workgroup_items(const Reader& r) {
  const auto [x, y, z] = r.shader.info.workgroup_size;
  return x * y * z;
}

}  // namespace tachylite::spirv

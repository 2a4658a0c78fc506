#include "compiler/spirv/types.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "compiler/ir/shader_info.h"
#include "compiler/library/ray_query.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/limits.h"

namespace tachylite::spirv {
namespace {

using ir::Attribute;
using ir::Storage;
using Kind = Type::Kind;
using Form = ir::DataType::Form;

constexpr uint64_t kCountless = uint64_t{1} << 31;

unsigned checked_width(uint32_t bits, uint32_t least) {
  if (bits < least || bits > 64 || !std::has_single_bit(bits)) fail("a width of {} bits is not supported", bits);
  return bits;
}

void add_parts(Type& whole, const Type& part, uint64_t count) {
  whole.leaf_count = std::min(whole.leaf_count + part.leaf_count * count, kCountless);
  whole.part_count = std::min(whole.part_count + part.part_count * count, kCountless);
  whole.depth = std::max(whole.depth, part.depth + 1);
  whole.has_bool |= part.has_bool;
  whole.has_handle |= part.has_handle;
  whole.has_ref |= part.has_ref;
  whole.has_address |= part.has_address;
}

ir::Dimension dimension_of(uint32_t dim) {
  switch (dim) {
    case spv::Dim1D: return ir::Dimension::d1;
    case spv::Dim2D: return ir::Dimension::d2;
    case spv::Dim3D: return ir::Dimension::d3;
    case spv::DimCube: return ir::Dimension::cube;
    case spv::DimBuffer: return ir::Dimension::buffer;
    case spv::DimSubpassData: return ir::Dimension::subpass;
    default: fail("Vulkan has no images of Dim {}", dim);
  }
}

ir::Numeric numeric_of(const Type& component, uint32_t format) {
  if (!component.leaf.is_float()) return component.is_signed ? ir::Numeric::sint : ir::Numeric::uint;
  if (format == spv::ImageFormatRgba8Snorm) return ir::Numeric::snorm;
  if (format >= spv::ImageFormatRgba16Snorm && format <= spv::ImageFormatR8Snorm) return ir::Numeric::snorm;
  const bool is_unorm =
      format == spv::ImageFormatRgba8 || (format >= spv::ImageFormatRgba16 && format <= spv::ImageFormatR8);
  return is_unorm ? ir::Numeric::unorm : ir::Numeric::real;
}

uint32_t word_channels(uint32_t format) {
  switch (format) {
    case spv::ImageFormatR32f:
    case spv::ImageFormatR32i:
    case spv::ImageFormatR32ui: return 1;
    case spv::ImageFormatRg32f:
    case spv::ImageFormatRg32i:
    case spv::ImageFormatRg32ui: return 2;
    case spv::ImageFormatRgba32f:
    case spv::ImageFormatRgba32i:
    case spv::ImageFormatRgba32ui: return 4;
    default: return 0;
  }
}

ir::Builtin builtin_of(uint32_t number) {
#define TL_BUILTIN(name, spirv) \
  if (number == spv::BuiltIn##spirv && number != spv::BuiltInMax) return ir::Builtin::name;
#include "compiler/ir/builtins.inc"
#undef TL_BUILTIN
  // Some compilers declare it in every mesh shader. With one shading rate, what is written to it means nothing.
  if (number == spv::BuiltInPrimitiveShadingRateKHR) return ir::Builtin::none;
  fail("the built-in {} is not supported", name_of(Enumeration::builtin, number));
}

}  // namespace

const Type& Type::part(uint32_t index) const {
  const bool has_parts = is_composite() || (kind == Kind::value && element != nullptr);
  if (!has_parts || index >= length) fail("type %{} has no part {}", id, index);
  return kind == Kind::structure ? *members[index] : *element;
}

uint64_t Type::first_leaf(uint32_t index) const {
  return kind == Kind::structure ? first_leaves[index] : index * element->leaf_count;
}

void expect_same_shape(const Type& given, const Type& expected) {
  if (given.shape != expected.shape || given.kind != expected.kind) {
    fail("a value of type %{} stands where type %{} is needed", given.id, expected.id);
  }
}

ir::Attributes interface_attributes(const Decorations& decorations) {
  ir::Attributes attributes;
  const auto copy = [&](spv::Decoration decoration, Attribute attribute, uint32_t bound) {
    const std::optional<uint32_t> number = decorations.find(decoration);
    if (number >= bound) fail("{} {} is out of range", name_of(Enumeration::decoration, decoration), *number);
    if (number) attributes.set(attribute, *number);
  };
  copy(spv::DecorationLocation, Attribute::location, ir::kMaxLocations);
  copy(spv::DecorationComponent, Attribute::component, 4);
  copy(spv::DecorationIndex, Attribute::index, 2);
  copy(spv::DecorationStream, Attribute::stream, 4);
  if (const auto builtin = decorations.find(spv::DecorationBuiltIn)) {
    attributes.set(Attribute::builtin, builtin_of(*builtin));
  }
  const auto translate = [&](spv::Decoration decoration, Attribute attribute, auto value) {
    if (decorations.has(decoration)) attributes.set(attribute, value);
  };
  translate(spv::DecorationNoPerspective, Attribute::interpolation, ir::Interpolation::noperspective);
  translate(spv::DecorationFlat, Attribute::interpolation, ir::Interpolation::flat);
  translate(spv::DecorationCentroid, Attribute::sampling, ir::Sampling::centroid);
  translate(spv::DecorationSample, Attribute::sampling, ir::Sampling::sample);
  translate(spv::DecorationPatch, Attribute::patch, true);
  translate(spv::DecorationPerPrimitiveEXT, Attribute::patch, true);
  translate(spv::DecorationPerPrimitiveEXT, Attribute::interpolation, ir::Interpolation::flat);
  translate(spv::DecorationInvariant, Attribute::invariant, true);
  return attributes;
}

const Type& Types::operator[](Id id) const {
  const auto found = types_.find(id);
  if (found == types_.end()) fail("%{} is not a type", id);
  return found->second;
}

const Type& Types::with_values(Id id) const {
  const Type& type = (*this)[id];
  if (type.shape == nullptr) fail("type %{} has no values", id);
  return type;
}

void Types::make_leaf(Type& type, Kind kind, ir::Type leaf) {
  type.kind = kind;
  type.leaf = leaf;
  type.shape = table_.value(leaf);
  type.leaf_count = 1;
  type.has_bool = leaf.is_bool();
  type.has_ref = leaf.is_ref();
}

void Types::make_opaque(Type& type, Kind kind, Form form) {
  type.kind = kind;
  type.shape = table_.opaque(form);
  type.leaf = type.shape->value;
  type.leaf_count = 1;
  type.has_handle = true;
}

void Types::make_vector(Type& type, const Instruction& instruction) {
  const Type& component = (*this)[instruction[0]];
  if (component.kind != Kind::value || component.leaf.components != 1) fail("its components are not scalars");
  type.length = instruction[1];
  if (type.length < 2 || type.length > ir::kMaxComponents) fail("a vector cannot have {} components", type.length);
  make_leaf(type, Kind::value, component.leaf.vector(type.length));
  type.element = &component;
  type.is_signed = component.is_signed;
}

void Types::make_array(Type& type, Kind kind, const Type& element, uint32_t length) {
  type.kind = kind;
  type.element = &element;
  type.length = length;
  type.shape = table_.array(element.shape, length);
  add_parts(type, element, length != 0 ? length : kCountless);
}

void Types::make_structure(Type& type, const Instruction& instruction) {
  type.kind = Kind::structure;
  type.length = static_cast<uint32_t>(instruction.size());
  std::vector<ir::Member> members;
  for (const Id id : instruction.operands) {
    const Type& member = with_values(id);
    type.members.push_back(&member);
    type.first_leaves.push_back(type.leaf_count);
    add_parts(type, member, 1);
    members.push_back({member.shape, {}});
  }
  type.shape = table_.structure(std::move(members));
}

void Types::make_pointer(Type& type, const Instruction& instruction) {
  type.kind = Kind::pointer;
  type.storage_class = instruction[0];
  type.element = &with_values(instruction[1]);
  if (type.storage_class == spv::StorageClassPhysicalStorageBuffer) return make_leaf(type, Kind::pointer, ir::kU64);
  const Storage storage = storage_of(type);
  make_leaf(type, Kind::pointer, ir::ref_type(storage, in_memory(*type.element, storage)));
  type.depth = type.element->depth + 1;
}

void Types::make_image(Type& type, const Instruction& instruction) {
  make_opaque(type, Kind::image, Form::image);
  type.element = &(*this)[instruction[0]];
  const ir::Dimension dimension = dimension_of(instruction[1]);
  const bool is_arrayed = instruction[3] != 0;
  const bool is_multisampled = instruction[4] != 0;
  if (is_arrayed && (dimension == ir::Dimension::d3 || dimension == ir::Dimension::buffer)) {
    fail("an image of this Dim cannot be arrayed");
  }
  if (is_multisampled && dimension != ir::Dimension::d2 && dimension != ir::Dimension::subpass) {
    fail("an image of this Dim cannot be multisampled");
  }
  type.image.set(Attribute::dimension, dimension);
  if (is_arrayed) type.image.set(Attribute::arrayed);
  if (is_multisampled) type.image.set(Attribute::multisampled);

  constexpr uint32_t kWithoutSampler = 2;
  const bool is_storage = instruction[5] == kWithoutSampler && dimension != ir::Dimension::subpass;
  const uint32_t format = instruction[6];
  const ir::Numeric numeric = numeric_of(*type.element, is_storage ? format : uint32_t{spv::ImageFormatUnknown});
  if (numeric != ir::Numeric::real) type.declaration.set(Attribute::numeric, numeric);
  if (!is_storage) return;
  type.declaration.set(Attribute::resource, ir::Resource::storage_image);
  if (const uint32_t channels = word_channels(format)) type.declaration.set(Attribute::channels, channels);
}

void Types::make_type(Type& type, const Instruction& instruction, uint32_t array_length) {
  switch (instruction.opcode) {
    case spv::OpTypeVoid: break;
    case spv::OpTypeBool: make_leaf(type, Kind::value, ir::kBool); break;
    case spv::OpTypeInt:
      make_leaf(type, Kind::value, ir::uint_type(checked_width(instruction[0], 8)));
      type.is_signed = instruction[1] != 0;
      break;
    case spv::OpTypeFloat:
      if (instruction.size() > 1) fail("only IEEE 754 floats are supported");
      make_leaf(type, Kind::value, ir::float_type(checked_width(instruction[0], 16)));
      break;
    case spv::OpTypeVector: make_vector(type, instruction); break;
    case spv::OpTypeMatrix: {
      const Type& column = (*this)[instruction[0]];
      if (!column.leaf.is_float() || column.leaf.components < 2) fail("its columns are not vectors of floats");
      if (instruction[1] < 2 || instruction[1] > 4) fail("a matrix cannot have {} columns", instruction[1]);
      make_array(type, Kind::matrix, column, instruction[1]);
      break;
    }
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray: make_array(type, Kind::array, with_values(instruction[0]), array_length); break;
    case spv::OpTypeStruct: make_structure(type, instruction); break;
    case spv::OpTypeForwardPointer: {
      // All that a structure needs to know of a physical pointer is its size. Its OpTypePointer completes it.
      const Instruction& pointer = module_.definition(instruction[0]);
      if (pointer.opcode != spv::OpTypePointer) fail("%{} is not a pointer type", instruction[0]);
      const bool is_physical = for_kernel_ || pointer[0] == spv::StorageClassPhysicalStorageBuffer;
      if (!is_physical || types_.contains(pointer.result)) return;
      type = {.id = pointer.result, .element = &incomplete_, .storage_class = pointer[0]};
      make_leaf(type, Kind::pointer, ir::kU64);
      break;
    }
    case spv::OpTypePointer: make_pointer(type, instruction); break;
    case spv::OpTypeImage: make_image(type, instruction); break;
    case spv::OpTypeSampler: make_opaque(type, Kind::sampler, Form::sampler); break;
    case spv::OpTypeSampledImage:
      make_opaque(type, Kind::sampled_image, Form::sampled_image);
      type.element = &(*this)[instruction[0]];
      if (type.element->kind != Kind::image) fail("%{} is not an image type", instruction[0]);
      break;
    case spv::OpTypeAccelerationStructureKHR:
      make_opaque(type, Kind::acceleration_structure, Form::acceleration_structure);
      break;
    case spv::OpTypeRayQueryKHR:
      make_leaf(word_, Kind::value, ir::kU32);
      make_array(type, Kind::array, word_, library::kRayQueryWords);
      type.is_ray_query = true;
      // Like a pointer, it can only be in private memory.
      type.has_ref = true;
      break;
    case spv::OpTypeFunction:
      type.kind = Kind::function;
      type.element = &(*this)[instruction[0]];
      for (const Id parameter : instruction.from(1)) type.members.push_back(&with_values(parameter));
      break;
    default: fail("it is not supported");
  }
}

void Types::declare(const Instruction& instruction, uint32_t array_length) {
  Type type{.id = instruction.result};
  if (!for_kernel_ || !make_kernel_type(type, instruction)) make_type(type, instruction, array_length);
  if (type.id == 0) return;
  if (for_kernel_) give_layout(type);
  if (type.depth > kMaxTypeDepth) fail("types nest more than {} deep", kMaxTypeDepth);
  const Id id = type.id;
  types_[id] = std::move(type);
}

Storage Types::storage_of(const Type& pointer) const {
  if (for_kernel_) return kernel_storage(pointer.storage_class);
  switch (pointer.storage_class) {
    case spv::StorageClassFunction: return Storage::function;
    case spv::StorageClassRayPayloadKHR:
    case spv::StorageClassIncomingRayPayloadKHR:
    case spv::StorageClassCallableDataKHR:
    case spv::StorageClassIncomingCallableDataKHR:
    case spv::StorageClassHitAttributeKHR:
    case spv::StorageClassPrivate: return Storage::global;
    case spv::StorageClassInput: return Storage::input;
    case spv::StorageClassOutput: return Storage::output;
    case spv::StorageClassUniform:
      return module_.decorations(pointer.element->without_arrays().id).has(spv::DecorationBufferBlock)
                 ? Storage::storage_buffer
                 : Storage::uniform_buffer;
    case spv::StorageClassStorageBuffer: return Storage::storage_buffer;
    case spv::StorageClassPushConstant: return Storage::push_constant;
    case spv::StorageClassWorkgroup: return Storage::shared;
    case spv::StorageClassTaskPayloadWorkgroupEXT: return Storage::task_payload;
    case spv::StorageClassShaderRecordBufferKHR:
    case spv::StorageClassPhysicalStorageBuffer: return Storage::physical;
    case spv::StorageClassUniformConstant: return Storage::resource;
    default: return Storage::none;
  }
}

bool Types::is_shared_block(const Type& type) const {
  return module_.has_capability(spv::CapabilityWorkgroupMemoryExplicitLayoutKHR) &&
         module_.decorations(type.id).has(spv::DecorationBlock);
}

const ir::DataType* Types::in_memory(const Type& type, Storage storage) {
  switch (storage) {
    case Storage::uniform_buffer:
    case Storage::storage_buffer:
    case Storage::push_constant:
    case Storage::physical: return laid_out(type, {});
    case Storage::shared: return is_shared_block(type) ? laid_out(type, {}) : type.shape;
    case Storage::input:
    case Storage::output: return as_interface(type);
    default: return type.shape;
  }
}

// A matrix's layout is not its type's, but that of the member that holds it.
const ir::DataType* Types::laid_out(const Type& type, const Decorations& member) {
  if (type.kind == Kind::matrix) {
    const uint32_t stride_bytes = member.find(spv::DecorationMatrixStride).value_or(0);
    const ir::Type column = type.element->leaf;
    return member.has(spv::DecorationRowMajor)
               ? table_.array(table_.value(column, stride_bytes), type.length, column.scalar_bytes())
               : table_.array(table_.value(column), type.length, stride_bytes);
  }
  if (type.kind == Kind::array) {
    const uint32_t stride_bytes = module_.decorations(type.id).find(spv::DecorationArrayStride).value_or(0);
    return table_.array(laid_out(*type.element, member), type.length, stride_bytes);
  }
  if (type.kind != Kind::structure) return type.shape;
  if (const auto known = laid_out_.find(type.id); known != laid_out_.end()) return known->second;
  std::vector<ir::Member> members;
  for (uint32_t index = 0; index < type.length; ++index) {
    const Decorations& decorations = module_.decorations(type.id, index);
    const uint32_t offset_bytes = decorations.find(spv::DecorationOffset).value_or(0);
    members.push_back({laid_out(type.part(index), decorations), {{Attribute::offset, offset_bytes}}});
  }
  return laid_out_[type.id] = table_.structure(std::move(members));
}

const ir::DataType* Types::as_interface(const Type& type) {
  if (type.kind == Kind::array) return table_.array(as_interface(*type.element), type.length);
  if (type.kind != Kind::structure) return type.shape;
  if (const auto known = interfaces_.find(type.id); known != interfaces_.end()) return known->second;
  std::vector<ir::Member> members;
  members.reserve(type.length);
  for (uint32_t index = 0; index < type.length; ++index) {
    members.push_back({as_interface(type.part(index)), interface_attributes(module_.decorations(type.id, index))});
  }
  return interfaces_[type.id] = table_.structure(std::move(members));
}

}  // namespace tachylite::spirv

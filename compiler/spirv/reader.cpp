#include "compiler/spirv/reader.h"

#include "compiler/ir/names.h"
#include "compiler/ir/text.h"
#include "compiler/spirv/flow_graph.h"
#include "compiler/spirv/limits.h"
#include "compiler/spirv/opencl/kernel.h"

namespace tachylite::spirv {
namespace {

using Kind = Type::Kind;

/// Specialisation constants are folded in a region that belongs to none of the shader's functions.
ir::Region& scratch_region(ir::Shader& shader) { return shader.make_instruction(Op::block).body(); }

}  // namespace

Access Access::with(const Decorations& decorations) const {
  Access access = *this;
  access.read_only |= decorations.has(spv::DecorationNonWritable);
  access.aliased |= decorations.has(spv::DecorationAliased);
  access.coherent |= decorations.has(spv::DecorationCoherent) || decorations.has(spv::DecorationVolatile);
  return access;
}

ir::Attributes Access::for_load() const {
  ir::Attributes attributes = for_store();
  if (is_reorderable()) attributes.set(Attribute::reorderable);
  return attributes;
}

ir::Attributes Access::for_store() const {
  ir::Attributes attributes;
  if (coherent) attributes.set(Attribute::coherent);
  if (align_bytes != 0) attributes.set(Attribute::align, align_bytes);
  return attributes;
}

Reader::Reader(const Module& module, const compiler::ShaderSource& source, ir::Shader& shader, Kernel* kernel)
    : module(module),
      source(source),
      shader(shader),
      kernel(kernel),
      types(module, shader.types(), kernel != nullptr),
      b(scratch_region(shader)),
      object_numbers_(module.instructions().size()) {
  for (const auto& [id, value] : source.specialization) specialization[id] = value;
}

const Object& Reader::object(Id id) const {
  const uint32_t number = object_numbers_[module.index_of(id)];
  if (number == 0) fail("%{}, an {}, is not a value here", id, module.definition(id).name());
  const Object& found = objects_[number - 1];
  if (found.function != 0 && (found.function != function || !graph->dominates(found.block, block))) {
    fail("the definition of %{} does not dominate this use", id);
  }
  return found;
}

bool Reader::is_value(const Type& type) const {
  return type.kind == Kind::value || (kernel != nullptr && type.kind == Kind::pointer);
}

Value* Reader::value(Id id) {
  const Object& found = object(id);
  const bool is_part = component && found.type->is_vector;
  const Type& type = is_part ? found.type->part(*component) : *found.type;
  if (!is_value(type)) fail("%{} is not a scalar or vector", id);
  if (found.constant == nullptr) return found.leaves[is_part ? *component : 0];
  const Constant& known = is_part ? constant_part(*this, *found.constant, *component) : *found.constant;
  return known.variable != nullptr ? constant_address(*this, known) : b.constant_bits(type.leaf, known.bits);
}

Value* Reader::value(Id id, ir::Type expected) {
  Value* found = value(id);
  if (found->type() != expected) {
    fail("%{} is a {}, where a {} is needed", id, ir::to_string(found->type()), ir::to_string(expected));
  }
  return found;
}

Value* Reader::converted(Id id, unsigned components, ir::Kind kind, Op conversion) {
  const ir::Type wanted{kind, 32, static_cast<uint8_t>(components)};
  Value* found = value(id);
  if (found->type().kind != kind || found->type().components != components) return value(id, wanted);
  return b.convert(conversion, found, wanted);
}

Value* Reader::unsigned32(Id id, unsigned components) { return converted(id, components, ir::Kind::uint, Op::u2u); }
Value* Reader::signed32(Id id, unsigned components) { return converted(id, components, ir::Kind::uint, Op::i2i); }
Value* Reader::float32(Id id, unsigned components) { return converted(id, components, ir::Kind::real, Op::f2f); }

Pointer Reader::pointer(Id id) {
  const Object& found = object(id);
  const Type& type = *found.type;
  if (type.kind != Kind::pointer || types.storage_of(type) == ir::Storage::none) {
    fail("%{} is not a pointer to memory", id);
  }
  Value* ref = found.leaves.empty() ? leaves(found).front() : found.leaves.front();
  if (kernel != nullptr) {
    ref = reference(*this, address_operand(*this, id), type.element->leaf);
  } else if (!ref->type().is_ref()) {
    if (!type.element->can_be_laid_out()) fail("what %{} points to cannot be in a buffer", id);
    const ir::DataType* pointee = types.in_memory(*type.element, ir::Storage::physical);
    ref = b.value(Op::deref_cast, ir::ref_type(ir::Storage::physical, pointee), {ref});
  }
  return {ref, type.element, found.access};
}

uint64_t Reader::constant(Id id) const {
  const Object& found = object(id);
  if (found.constant == nullptr || found.type->kind != Kind::value || !found.type->leaf.is_uint() ||
      found.type->leaf.components != 1) {
    fail("%{} is not an integer constant", id);
  }
  return found.constant->bits[0];
}

Value* Reader::as_declared(Value* leaf, const Type& type) {
  if (leaf->type() == type.leaf) return leaf;
  if (type.is_physical_pointer()) return b.value(Op::deref_address, ir::kU64, {leaf});
  fail("a {} cannot be passed on as a {}", ir::to_string(leaf->type()), ir::to_string(type.leaf));
}

Values Reader::leaves(const Object& object) {
  const Type& type = *object.type;
  if (object.image != nullptr) fail("a texel pointer can only be used by atomic instructions");
  if (object.variable != nullptr) return {global_reference(*this, *object.variable)};
  spend_on(type);
  Values list;
  if (object.constant != nullptr) {
    add_constant_leaves(*this, *object.constant, type, list);
  } else if (object.home != nullptr) {
    load_leaves(*this, {object.home, &type, object.access}, list);
  } else {
    list = type.kind == Kind::pointer ? Values{as_declared(object.leaves.front(), type)} : object.leaves;
  }
  return list;
}

Values Reader::leaves(Id id, const Type& expected) {
  const Object& found = object(id);
  expect_same_shape(*found.type, expected);
  return leaves(found);
}

void Reader::add_leaf_types(const Type& type, std::vector<ir::Type>& list) {
  if (!type.is_composite()) return list.push_back(type.leaf);
  for (uint32_t index = 0; index < type.length; ++index) add_leaf_types(type.part(index), list);
}

std::vector<ir::Type> Reader::leaf_types(const Type& type) {
  spend_on(type);
  std::vector<ir::Type> list;
  if (type.shape != nullptr) add_leaf_types(type, list);
  return list;
}

ir::Type Reader::result_value_type() const {
  const Type& type = component ? *result_type().element : result_type();
  if (!is_value(type)) fail("its result is not a scalar or vector");
  return type.leaf;
}

void Reader::define(Values leaves) {
  if (!component) return define(current->result, result_type(), std::move(leaves));
  components_read.insert(components_read.end(), leaves.begin(), leaves.end());
}

void Reader::define(Id id, Object object) {
  if (object.type->shape == nullptr) fail("type %{} has no values", object.type->id);
  object.function = function;
  object.block = block;
  objects_.push_back(std::move(object));
  object_numbers_[module.index_of(id)] = static_cast<uint32_t>(objects_.size());
}

void Reader::define(Id id, const Type& type, Values leaves) {
  const std::vector<ir::Type> expected = leaf_types(type);
  if (leaves.size() != expected.size()) fail("it gives {} parts, but its type has {}", leaves.size(), expected.size());
  for (size_t index = 0; index < leaves.size(); ++index) {
    if (leaves[index]->type() == expected[index]) continue;
    fail("it gives a {}, but its type has a {}", ir::to_string(leaves[index]->type()), ir::to_string(expected[index]));
  }
  // Which variable a pointer or image came from is no longer known, so it may be any of the module's.
  const bool is_shareable =
      type.has_handle || type.leaf.storage == ir::Storage::resource || type.leaf.storage == ir::Storage::storage_buffer;
  const Access access{.coherent = is_shareable && module.has_coherent_memory()};
  define(id, {.type = &type, .leaves = std::move(leaves), .access = access});
}

std::span<Value* const> Reader::define_from(const Instruction& instruction, std::span<Value* const> values) {
  begin(instruction);
  const Type& type = result_type();
  if (type.leaf_count > values.size()) fail("nothing gives it a value");
  define(instruction.result, type, Values(values.begin(), values.begin() + type.leaf_count));
  return values.subspan(type.leaf_count);
}

void Reader::begin(const Instruction& instruction) {
  current = &instruction;
  b.location.word = instruction.position;
  b.exact = all_exact || module.decorations(instruction.result).has(spv::DecorationNoContraction);
  spend(0);
}

void Reader::spend(uint64_t steps) {
  steps_ += steps;
  const uint64_t limit = kBaseWork + kWorkPerWord * module.word_count();
  if (steps_ + shader.instruction_count() > limit) fail("the shader expands to more than {} operations", limit);
}

void Reader::spend_on(const Type& type) {
  if (type.part_count > kMaxObjectParts) {
    fail("a value of type %{} has no fixed size, or more than {} parts", type.id, kMaxObjectParts);
  }
  spend(type.part_count);
}

void Reader::require_workgroups() const {
  if (!compiler::has_workgroups(source.stage)) fail("it needs a compute shader, a task shader or a mesh shader");
}

void Reader::require_stage(ir::Stage stage) const {
  if (source.stage != stage) fail("it needs a {} shader", ir::name_of(stage));
}

}  // namespace tachylite::spirv

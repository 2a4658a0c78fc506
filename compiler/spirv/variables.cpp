// Variables: their storage, their attributes, and the checks that later passes rely on.
#include <utility>

#include "compiler/ir/builtin_shape.h"
#include "compiler/ir/names.h"
#include "compiler/ir/text.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/limits.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

using ir::Builtin;
using ir::Storage;
using Kind = Type::Kind;

void check_interface(const ir::DataType& type, const ir::Attributes& attributes, bool has_location) {
  if (attributes.has(Attribute::builtin)) {
    const auto builtin = attributes.get<Builtin>(Attribute::builtin);
    const ir::DataType* element = &type;
    while (element->element != nullptr) element = element->element;
    if (element->value != ir::shape_of(builtin).type) {
      fail("the built-in {} cannot be a {}", ir::name_of(builtin), ir::to_string(type));
    }
    return;
  }
  has_location |= attributes.has(Attribute::location);
  if (type.element != nullptr) return check_interface(*type.element, {}, has_location);
  for (const ir::Member& member : type.members) check_interface(*member.type, member.attributes, has_location);
  if (type.form != ir::DataType::Form::value) return;
  if (type.value.is_bool()) fail("an input or output cannot be a boolean");
  if (!has_location) fail("an input or output needs a Location");
}

void check_size(const Type& type) {
  if (type.part_count > kMaxObjectParts) fail("the variable has no fixed size, or more than {} parts", kMaxObjectParts);
}

ir::Attributes binding_attributes(const Decorations& decorations) {
  const std::optional<uint32_t> binding = decorations.find(spv::DecorationBinding);
  if (!binding) fail("a resource needs a Binding");
  ir::Attributes attributes = {{Attribute::set, decorations.find(spv::DecorationDescriptorSet).value_or(0)},
                               {Attribute::binding, *binding}};
  if (const auto index = decorations.find(spv::DecorationInputAttachmentIndex))
    attributes.set(Attribute::index, *index);
  return attributes;
}

/// Checks that the type suits the storage, and gives the variable's attributes.
ir::Attributes describe(Reader& r, const Type& pointer, const Decorations& decorations) {
  const Type& type = *pointer.element;
  switch (pointer.leaf.storage) {
    case Storage::input:
    case Storage::output: {
      if (!type.is_plain_data()) fail("an input or output cannot hold pointers, images or samplers");
      r.spend_on(type);
      ir::Attributes attributes = interface_attributes(decorations);
      check_interface(*pointer.leaf.pointee, attributes, false);
      // Only these meet a format. Between stages, bits are passed as they are.
      const ir::Stage formatted = pointer.leaf.storage == Storage::input ? ir::Stage::vertex : ir::Stage::fragment;
      if (r.source.stage == formatted && type.without_arrays().is_signed && !attributes.has(Attribute::builtin)) {
        attributes.set(Attribute::numeric, ir::Numeric::sint);
      }
      return attributes;
    }
    case Storage::uniform_buffer:
    case Storage::storage_buffer:
    case Storage::push_constant: {
      const bool is_bound = pointer.leaf.storage != Storage::push_constant;
      if ((is_bound ? type.without_arrays() : type).kind != Kind::structure) fail("a buffer must be a structure");
      if (!type.can_be_laid_out()) fail("type %{} cannot be in a buffer", type.id);
      return is_bound ? binding_attributes(decorations) : ir::Attributes();
    }
    case Storage::resource: {
      if (!type.has_handle || type.without_arrays().is_composite())
        fail("a resource must be an image, a sampler or an acceleration structure");
      const Type& handle = type.without_arrays();
      ir::Attributes attributes = binding_attributes(decorations);
      attributes.merge((handle.kind == Kind::sampled_image ? *handle.element : handle).declaration);
      return attributes;
    }
    case Storage::shared:
      r.require_workgroups();
      if (!type.is_plain_data()) fail("workgroup memory cannot hold pointers, images or samplers");
      check_size(type);
      return r.types.is_shared_block(type) ? ir::Attributes{{Attribute::offset, 0}} : ir::Attributes();
    case Storage::task_payload:
      if (r.source.stage != ir::Stage::task) r.require_stage(ir::Stage::mesh);
      if (!type.is_plain_data()) fail("a task's payload cannot hold pointers, images or samplers");
      [[fallthrough]];
    case Storage::global: check_size(type); return {};
    default:
      fail("the storage class {} is not supported here", name_of(Enumeration::storage_class, pointer.storage_class));
  }
}

const Type& pointer_type(const Reader& r, const Instruction& in) {
  const Type& type = r.result_type();
  if (type.kind != Kind::pointer || type.storage_class != in[0]) fail("its type is not a pointer to its storage class");
  return type;
}

}  // namespace

void declare_global_variable(Reader& r, const Instruction& in) {
  const Type& type = pointer_type(r, in);
  const Storage storage = type.leaf.storage;
  Access access;
  if (storage == Storage::storage_buffer || storage == Storage::resource) {
    access = access.with(r.module.decorations(in.result));
  }
  access.read_only |= storage == Storage::uniform_buffer || storage == Storage::push_constant ||
                      in[0] == spv::StorageClassShaderRecordBufferKHR;
  if (in.size() > 1) expect_same_shape(*r.object(in[1]).type, *type.element);
  r.define(in.result, {.type = &type, .variable = &in, .access = access});
}

ir::Variable& global_variable(Reader& r, const Instruction& declaration) {
  if (const auto known = r.variables.find(declaration.result); known != r.variables.end()) return *known->second;
  const Instruction* user = std::exchange(r.current, &declaration);
  const Type& type = r.result_type();
  ir::Variable variable{.name = r.module.name(declaration.result),
                        .storage = type.leaf.storage,
                        .type = type.leaf.pointee,
                        .attributes = describe(r, type, r.module.decorations(declaration.result))};
  if (declaration.size() > 1 && type.element->is_plain_data()) {
    const Constant* initializer = r.object(declaration[1]).constant;
    if (initializer == nullptr) fail("its initialiser is not a constant");
    if (variable.storage != Storage::global && variable.storage != Storage::output &&
        variable.storage != Storage::shared) {
      fail("a variable of this storage class cannot have an initialiser");
    }
    variable.initializer = constant_scalars(r, *initializer);
  }
  r.current = user;
  return *(r.variables[declaration.result] = &r.shader.add_variable(std::move(variable)));
}

Value* global_reference(Reader& r, const Instruction& declaration) {
  if (declaration[0] != spv::StorageClassShaderRecordBufferKHR) return r.b.deref_var(global_variable(r, declaration));
  const Type& type = r.types[declaration.type];
  if (!type.element->can_be_laid_out()) fail("type %{} cannot be in a shader record", type.element->id);
  return r.b.value(Op::deref_cast, type.leaf, {load_builtin_input(r, Builtin::shader_record)});
}

void read_local_variable(Reader& r, const Instruction& in) {
  const Type& type = pointer_type(r, in);
  if (type.leaf.storage != Storage::function) fail("a variable in a function must have the storage class Function");
  check_size(*type.element);
  r.define(r.b.deref_var(r.shader.add_variable({.name = r.module.name(in.result), .type = type.leaf.pointee})));
  if (in.size() > 1) store_object(r, r.pointer(in.result), r.object(in[1]));
}

// An IR initialiser holds only numbers, so pointers are stored.
void initialize_globals(Reader& r) {
  for (const Instruction& in : r.module.globals()) {
    if (in.opcode != spv::OpVariable || in.size() < 2 || r.types[in.type].element->is_plain_data()) continue;
    r.begin(in);
    store_object(r, r.pointer(in.result), r.object(in[1]));
  }
}

Value* load_builtin_input(Reader& r, Builtin builtin) {
  return r.b.load(r.shader.add_variable({.name = std::string(ir::name_of(builtin)),
                                         .storage = Storage::input,
                                         .type = r.shader.types().value(ir::shape_of(builtin).type),
                                         .attributes = {{Attribute::builtin, builtin}}}));
}

}  // namespace tachylite::spirv

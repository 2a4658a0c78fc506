// From resource variables to handles that say all that DXIL declares of a resource.
#include <algorithm>
#include <map>

#include "base/error.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/dxil/passes.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using Form = ir::DataType::Form;
using ir::Attribute;
using ir::Op;
using ir::Resource;
using ir::Storage;
using ir::Value;
using Path = std::vector<ir::Instruction*>;

constexpr uint32_t kMaxUniformBytes = 65536;

bool loads_handle(const ir::Instruction& instruction) {
  return instruction.op() == Op::load_deref && instruction.operand(0)->type().storage == Storage::resource;
}

Path path_to_handle(const ir::Instruction& load) {
  Path path = deref_path(*load.operand(0));
  if (path.empty()) fail("an image or a sampler is reached through a variable pointer");
  return path;
}

/// The same arrays, of something else.
const ir::DataType* with_form(ir::TypeTable& types, const ir::DataType& type, Form form) {
  return type.element != nullptr ? types.array(with_form(types, *type.element, form), type.length) : types.opaque(form);
}

Resource resource_of(const ir::Variable& variable, const ir::DataType& element) {
  if (element.form == Form::sampled_image) fail("lower_bindings needs split_combined_samplers to have run");
  if (element.form == Form::acceleration_structure) fail("DXIL before shader model 6.5 has no ray queries");
  switch (variable.storage) {
    case Storage::uniform_buffer: return Resource::uniform_buffer;
    case Storage::storage_buffer: return Resource::storage_buffer;
    case Storage::push_constant: return Resource::push_constants;
    default:
      return element.form == Form::sampler ? Resource::sampler : variable.attributes.get<Resource>(Attribute::resource);
  }
}

bool ends_in_open_array(const ir::DataType& type) {
  return type.members.empty() ? type.element != nullptr && type.length == 0
                              : ends_in_open_array(*type.members.back().type);
}

uint32_t uniform_bytes(const ir::Variable& variable, const ir::DataType& block) {
  const uint32_t bytes = ends_in_open_array(block) ? kMaxUniformBytes : extent_bytes(block);
  if (bytes > kMaxUniformBytes) {
    fail("the uniform buffer '{}' has {} bytes, and DXIL's limit is {}", variable.name, bytes, kMaxUniformBytes);
  }
  return bytes;
}

Value* make_handle(ir::Builder& b, const Path& path) {
  const ir::Variable& variable = *path.front()->variable;
  const ir::DataType& element = *path.back()->type().pointee;
  const Resource resource = resource_of(variable, element);
  ir::Attributes attributes = {{Attribute::resource, resource}};
  for (const Attribute key : {Attribute::set, Attribute::binding, Attribute::numeric, Attribute::channels}) {
    if (variable.attributes.has(key)) attributes.set(key, variable.attributes.get(key));
  }
  if (resource == Resource::uniform_buffer || resource == Resource::push_constants) {
    attributes.set(Attribute::size, uniform_bytes(variable, element));
  }

  Value* index = nullptr;
  uint32_t count = 1;
  for (const ir::Instruction* step : std::span(path).subspan(1)) {
    const uint32_t length = step->operand(0)->type().pointee->length;
    index = index == nullptr ? step->operand(1) : b.iadd(b.imul(index, length), step->operand(1));
    count = std::min<uint64_t>(uint64_t{count} * length, INT32_MAX);
    if (step->attributes.has(Attribute::non_uniform)) attributes.set(Attribute::non_uniform);
  }
  attributes.set(Attribute::extent, count);
  if (index == nullptr) index = b.u32(0);
  return b.value(Op::resource_handle, ir::kU64, {count != 0 ? b.umin(index, count - 1) : index}, attributes);
}

/// Empty unless the instruction picks one buffer, from an array of them or alone.
Path path_to_buffer(const ir::Instruction& deref) {
  constexpr StorageSet kBuffers = {Storage::uniform_buffer, Storage::storage_buffer, Storage::push_constant};
  if (!is_deref(deref) || !kBuffers.has(deref.type().storage) || deref.type().pointee->element != nullptr) return {};
  const Path path = deref_path(*deref.result());
  const auto is_member = [](const ir::Instruction* step) { return step->op() == Op::deref_member; };
  return std::ranges::any_of(path, is_member) ? Path() : path;
}

Value* bind(ir::Builder& b, const ir::Instruction& instruction) {
  if (is_deref(instruction) && instruction.type().storage == Storage::physical) {
    fail("DXIL has no buffer device addresses (PhysicalStorageBuffer pointers); one is used at word {}",
         instruction.location.word);
  }
  if (loads_handle(instruction)) return make_handle(b, path_to_handle(instruction));
  if (instruction.op() == Op::deref_length) {
    Value* start = b.value(Op::deref_address, ir::kU64, {instruction.operand(0)});
    Value* bytes = b.value(Op::buffer_size, ir::kU32, {start}, {{Attribute::reorderable}});
    return b.udiv(bytes, std::max(instruction.operand(0)->type().pointee->stride_bytes, 1U));
  }
  const Path path = path_to_buffer(instruction);
  return path.empty() ? nullptr : b.value(Op::deref_cast, instruction.type(), {make_handle(b, path)});
}

}  // namespace

bool split_combined_samplers(ir::Shader& shader) {
  std::map<std::pair<const ir::Variable*, Form>, ir::Variable*> parts;
  const auto load_part = [&](ir::Builder& b, const Path& path, Form form) {
    const ir::Variable& combined = *path.front()->variable;
    ir::Variable*& part = parts[{&combined, form}];
    if (part == nullptr) {
      part = &shader.add_variable({combined.name + (form == Form::image ? "_image" : "_sampler"), Storage::resource,
                                   with_form(shader.types(), *combined.type, form), combined.attributes});
      if (form == Form::sampler) part->attributes.erase(Attribute::numeric);
    }
    Value* ref = b.deref_var(*part);
    for (const ir::Instruction* step : std::span(path).subspan(1)) {
      ref = b.deref_array(ref, step->operand(1));
      ref->definition()->attributes = step->attributes;
    }
    return b.load(ref);
  };
  const bool progress = ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& load) -> Value* {
    if (!loads_handle(load) || load.operand(0)->type().pointee->form != Form::sampled_image) return nullptr;
    const Path path = path_to_handle(load);
    return b.vec({load_part(b, path, Form::image), load_part(b, path, Form::sampler)});
  });
  if (!progress) return false;
  remove_unused_derefs(shader);
  remove_unnamed_variables(shader, {Storage::resource});
  return true;
}

bool lower_bindings(ir::Shader& shader) {
  if (!ir::rewrite(shader, bind)) return false;
  change_storage(shader, Storage::push_constant, Storage::uniform_buffer);
  remove_unused_derefs(shader);
  remove_unnamed_variables(shader, {Storage::resource, Storage::uniform_buffer, Storage::storage_buffer});
  return true;
}

}  // namespace tachylite::passes

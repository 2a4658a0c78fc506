// Locations are read and written a component at a time, so that those which a shader does not use can go.
#include <algorithm>

#include "base/error.h"
#include "compiler/ir/builtin_shape.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/ir/text.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/io_locations.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Builtin;
using ir::Op;

/// The scalar or vector that an access reaches, or reaches a component of.
struct Element {
  /// With its own location.
  ir::Attributes decorations;
  ir::Type type;
  /// Of the array that it is in.
  uint32_t index = 0;
  uint32_t array_length = 0;
  std::optional<uint32_t> component;
  bool out_of_range = false;
};

Element find_element(const ir::Value& ref) {
  const std::vector<ir::Instruction*> path = deref_path(ref);
  if (path.empty()) fail("an input or output is reached through a variable pointer");
  Element element{path.front()->variable->attributes, path.front()->type().pointee->value};
  // Kept apart from the location, which a member's own replaces.
  uint64_t locations_skipped = 0;
  for (const ir::Instruction* step : std::span(path).subspan(1)) {
    const ir::DataType& parent = *step->operand(0)->type().pointee;
    if (step->op() == Op::deref_member) {
      element.decorations = member_decorations(parent, element.decorations, step->attributes.get(Attribute::index));
      element.type = step->type().pointee->value;
      continue;
    }
    const std::optional<uint64_t> index = step->operand(1)->constant();
    if (!index) fail("'{}' is indexed at run time, and is too large for that", path.front()->variable->name);
    element.out_of_range |= *index >= element_count(parent);
    if (parent.element == nullptr) {
      element.component = *index;
      continue;
    }
    element.type = parent.element->value;
    element.index = *index;
    element.array_length = parent.length;
    locations_skipped += *index * location_count(*parent.element);
  }
  const uint64_t location = element.decorations.get(Attribute::location) + locations_skipped;
  element.decorations.set(Attribute::location, std::min<uint64_t>(location, ir::kMaxLocations));
  return element;
}

ir::Attributes builtin_attributes(const Element& element) {
  const auto builtin = element.decorations.get<Builtin>(Attribute::builtin);
  const ir::BuiltinShape shape = ir::shape_of(builtin);
  if (element.type != shape.type || element.array_length > shape.max_length) {
    fail("the built-in {} is declared with the wrong type or length; it holds {}", ir::name_of(builtin),
         ir::to_string(shape.type));
  }
  ir::Attributes attributes = {{Attribute::builtin, builtin}};
  if (shape.max_length != 0) attributes.set(Attribute::index, element.index);
  return attributes;
}

/// The type of the 32-bit components that a value takes, and how many each of its scalars does.
std::pair<ir::Type, uint32_t> words_of(ir::Type type) {
  if (!type.is_float() && !type.is_uint()) fail("an input or output cannot be a {}", ir::to_string(type));
  return type.bits == 64 ? std::pair(ir::kU32, 2U) : std::pair(type.scalar(), 1U);
}

/// Of an access's `word`th 32-bit component.
ir::Attributes word_attributes(const Element& element, uint32_t word) {
  const uint64_t component = uint64_t{element.decorations.get(Attribute::component)} +
                             element.component.value_or(0) * words_of(element.type).second + word;
  const uint64_t location = element.decorations.get(Attribute::location) + component / 4;
  if (location >= ir::kMaxLocations) fail("an input or output lies past the {} locations", ir::kMaxLocations);
  ir::Attributes attributes = {{Attribute::location, location}, {Attribute::component, component % 4}};
  if (element.decorations.has(Attribute::numeric) && element.type.bits != 64) {
    attributes.set(Attribute::numeric, element.decorations.get(Attribute::numeric));
  }
  return attributes;
}

ir::Value* load_word(ir::Builder& b, const ir::Instruction& access, const Element& element, uint32_t word) {
  const ir::Type type = words_of(element.type).first;
  ir::Attributes attributes = word_attributes(element, word);
  const auto interpolation = element.decorations.get<ir::Interpolation>(Attribute::interpolation);
  if (b.shader().info.stage != ir::Stage::fragment || interpolation == ir::Interpolation::flat || !type.is_float()) {
    return b.value(Op::load_input, type, {}, attributes);
  }
  const ir::Attributes& sampled = access.op() == Op::interpolate_deref ? access.attributes : element.decorations;
  if (access.op() == Op::load_deref && sampled.get<ir::Sampling>(Attribute::sampling) >= ir::Sampling::at_sample) {
    fail("an input cannot be declared at_sample or at_offset; interpolate_deref takes those");
  }
  attributes.set(Attribute::interpolation, interpolation);
  attributes.set(Attribute::sampling, sampled.get(Attribute::sampling));
  return b.value(Op::load_interpolated, type, {access.operands().begin() + 1, access.operands().end()}, attributes);
}

ir::Value* load(ir::Builder& b, const ir::Instruction& access, const Element& element) {
  if (element.out_of_range) return b.zero(access.type());
  if (element.decorations.has(Attribute::builtin)) {
    ir::Value* whole = b.value(Op::load_builtin, element.type, {}, builtin_attributes(element));
    return element.component ? b.extract(whole, *element.component) : whole;
  }
  ir::Values scalars(access.type().components);
  uint32_t word = 0;
  for (ir::Value*& scalar : scalars) {
    ir::Values words(words_of(element.type).second);
    for (ir::Value*& each : words) each = load_word(b, access, element, word++);
    scalar = b.reinterpret(b.vec(words), element.type.scalar());
  }
  return b.vec(scalars);
}

bool is_undefined(const ir::Value* value) {
  const ir::Instruction* parts = value->defined_by(Op::vec);
  return parts != nullptr ? std::ranges::all_of(parts->operands(), is_undefined)
                          : value->defined_by(Op::undef) != nullptr;
}

/// What the shader never wrote is not stored: a stage does less for an output that is absent.
void store(ir::Builder& b, ir::Value* value, const Element& element) {
  if (element.out_of_range || is_undefined(value)) return;
  const auto build = [&](Op op, ir::Value* stored, ir::Attributes attributes) {
    attributes.set(Attribute::invariant, element.decorations.has(Attribute::invariant));
    b.instruction(op, {stored}, std::move(attributes));
  };
  if (element.decorations.has(Attribute::builtin)) {
    if (element.component) fail("a built-in is written in part; lower_io_to_temporaries mends that");
    build(Op::store_builtin, value, builtin_attributes(element));
    return;
  }
  const auto [word_type, word_count] = words_of(element.type);
  for (unsigned component = 0; component < value->type().components; ++component) {
    ir::Value* scalar = b.extract(value, component);
    if (is_undefined(scalar)) continue;
    ir::Value* words = b.reinterpret(scalar, word_type.vector(word_count));
    for (uint32_t word = 0; word < word_count; ++word) {
      ir::Attributes attributes = word_attributes(element, component * word_count + word);
      if (const uint32_t index = element.decorations.get(Attribute::index)) attributes.set(Attribute::index, index);
      build(Op::store_output, b.extract(words, word), std::move(attributes));
    }
  }
}

ir::Rewritten lower(ir::Builder& b, ir::Instruction& access) {
  const Op op = access.op();
  if (op != Op::load_deref && op != Op::store_deref && op != Op::interpolate_deref) return nullptr;
  const ir::Storage storage = access.operand(0)->type().storage;
  if (storage != ir::Storage::input && storage != ir::Storage::output) return nullptr;
  if ((op == Op::store_deref) != (storage == ir::Storage::output)) {
    fail("{} cannot be used on an {}", ir::name_of(op), ir::name_of(storage));
  }
  const Element element = find_element(*access.operand(0));
  if (op != Op::store_deref) return load(b, access, element);
  store(b, access.operand(1), element);
  return ir::Rewritten::removed();
}

}  // namespace

bool lower_io(ir::Shader& shader) {
  if (!ir::rewrite(shader, lower)) return false;
  remove_unused_derefs(shader);
  remove_unnamed_variables(shader, {ir::Storage::input, ir::Storage::output});
  return true;
}

}  // namespace tachylite::passes

#include "compiler/ir/builder.h"

#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/text.h"

namespace tachylite::ir {
namespace {

bool is_constant(const Value* value) { return value->defined_by(Op::const_) != nullptr; }

/// The type of an operation's typed source, from the first generic operand that is a value.
Type own_type(Op op, std::span<const Operand> sources) {
  const OpInfo& info = op_info(op);
  const TypeClass own_class = info.source_classes[typed_source(op)];
  const bool is_float =
      own_class == TypeClass::Float || own_class == TypeClass::F32 || std::ranges::any_of(sources, &Operand::is_real);
  Type type = is_float ? kF32 : kU32;
  unsigned components = 1;
  for (size_t index = sources.size(); index-- > 0;) {
    const Value* value = sources[index].value;
    if (value == nullptr) continue;
    components = std::max<unsigned>(components, value->type().components);
    if (info.source_classes[index] == own_class) type = value->type();
  }
  return type.vector(components);
}

const DataType& pointee_of(const Value* ref) {
  if (!ref->type().is_ref()) fail("a {} is used as a reference", to_string(ref->type()));
  return *ref->type().pointee;
}

}  // namespace

Builder Builder::before(Instruction& instruction) {
  Builder builder(*instruction.region(), &instruction);
  builder.location = instruction.location;
  builder.exact = instruction.attributes.has(Attribute::exact);
  return builder;
}

Builder Builder::after(Instruction& instruction) {
  Builder builder = before(instruction);
  builder.position_ = instruction.next();
  return builder;
}

void Builder::move_to(Region& region, Instruction* position) {
  region_ = &region;
  position_ = position;
}

Instruction& Builder::instruction(Op op, Values operands, Attributes attributes) {
  Instruction& made = shader().make_instruction(op);
  made.set_operands(std::move(operands));
  made.attributes = std::move(attributes);
  made.location = location;
  region_->insert(position_, made);
  return made;
}

Value* Builder::value(Op op, Type type, Values operands, Attributes attributes) {
  return instruction(op, std::move(operands), std::move(attributes)).add_result(type);
}

Value* Builder::constant_bits(Type type, const ConstantBits& bits) {
  Instruction& made = instruction(Op::const_);
  for (unsigned component = 0; component < type.components; ++component) {
    made.bits[component] = bits[component] & low_bits(type.bits);
  }
  return made.add_result(type);
}

Value* Builder::constant(Type type, Operand number) {
  if (number.is_real && !type.is_float()) fail("{} is not a {}", number.real, to_string(type));
  const uint64_t bits = type.is_float() ? float_to_bits(number.real, type) : number.integer;
  return constant_bits(type, {bits, bits, bits, bits});
}

Value* Builder::all_ones(Type type) { return constant_bits(type, {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}); }

Value* Builder::materialize(const Operand& operand, Type type) {
  if (operand.value == nullptr) return constant(type, operand);
  return operand.value->type().components == 1 ? splat(operand.value, type.components) : operand.value;
}

Value* Builder::fold_or_build(Op op, Type type, Values sources) {
  const Type own = sources[typed_source(op)]->type();
  if (op == Op::select && sources[0]->constant()) return sources[*sources[0]->constant() != 0 ? 1 : 2];
  if (!op_info(op).has(Property::Inexact) && std::ranges::all_of(sources, is_constant)) {
    std::array<ConstantBits, 3> bits{};
    std::ranges::transform(sources, bits.begin(), [](const Value* source) { return source->definition()->bits; });
    return constant_bits(type, evaluate_alu(op, own, type, bits));
  }
  Value* result = value(op, type, std::move(sources));
  if (exact && own.is_float()) result->definition()->attributes.set(Attribute::exact);
  return result;
}

Value* Builder::alu(Op op, std::span<const Operand> sources) {
  const OpInfo& info = op_info(op);
  if (!info.has(Property::Alu) || info.has(Property::Conversion) || std::ssize(sources) != info.operand_count) {
    fail("{} is not arithmetic on {} sources", info.name, sources.size());
  }
  const Type own = own_type(op, sources);
  Values values;
  for (unsigned index = 0; index < sources.size(); ++index) {
    const Type expected = alu_source_type(op, index, own);
    values.push_back(materialize(sources[index], expected));
    const Type given = values.back()->type();
    if (given != expected || !is_in_class(given, info.source_classes[index])) {
      fail("{} on {} cannot take a {} as source {}", info.name, to_string(own), to_string(given), index);
    }
  }
  return fold_or_build(op, alu_result_type(op, own), std::move(values));
}

Value* Builder::convert(Op op, Value* source, Type type) {
  const Type from = source->type();
  const Type to = type.vector(from.components);
  const bool sizes_fit = op != Op::bitcast || (from.bits == to.bits && !from.is_ref() && !to.is_ref());
  if (!op_info(op).has(Property::Conversion) || alu_function(op, from, to) == nullptr || !sizes_fit) {
    fail("{} cannot convert a {} to a {}", op_info(op).name, to_string(from), to_string(to));
  }
  return from == to ? source : fold_or_build(op, to, {source});
}

Value* Builder::vec(const Values& parts) {
  if (parts.size() == 1) return parts.front();
  Values scalars;
  for (Value* part : parts) {
    if (part->type().scalar() != parts.front()->type().scalar()) fail("a vector's parts differ in type");
    for (Value* scalar : components(part)) scalars.push_back(scalar);
  }
  if (scalars.empty() || scalars.size() > kMaxComponents) fail("a vector cannot have {} components", scalars.size());
  const Type type = scalars.front()->type().vector(scalars.size());
  if (!std::ranges::all_of(scalars, is_constant)) return value(Op::vec, type, std::move(scalars));
  ConstantBits bits{};
  std::ranges::transform(scalars, bits.begin(), [](const Value* scalar) { return *scalar->constant(); });
  return constant_bits(type, bits);
}

Value* Builder::extract(Value* vector, unsigned component) {
  const Type type = vector->type();
  if (component >= type.components) fail("a {} has no component {}", to_string(type), component);
  if (type.components == 1) return vector;
  if (const Instruction* parts = vector->defined_by(Op::vec)) return parts->operand(component);
  if (is_constant(vector)) return constant_bits(type.scalar(), {vector->definition()->bits[component]});
  return value(Op::extract, type.scalar(), {vector}, {{Attribute::index, component}});
}

Values Builder::components(Value* vector) {
  Values scalars(vector->type().components);
  for (unsigned component = 0; component < scalars.size(); ++component) scalars[component] = extract(vector, component);
  return scalars;
}

Value* Builder::slice(Value* vector, unsigned first, unsigned count) {
  if (first == 0 && count == vector->type().components) return vector;
  Values scalars(count);
  for (unsigned index = 0; index < count; ++index) scalars[index] = extract(vector, first + index);
  return vec(scalars);
}

Value* Builder::extract_dynamic(Value* vector, Value* index) {
  const Values scalars = components(vector);
  Value* chosen = scalars.front();
  for (unsigned component = 1; component < scalars.size(); ++component) {
    chosen = select(ieq(index, component), scalars[component], chosen);
  }
  return chosen;
}

Value* Builder::insert_dynamic(Value* vector, Value* index, Value* scalar) {
  Values scalars = components(vector);
  for (unsigned component = 0; component < scalars.size(); ++component) {
    scalars[component] = select(ieq(index, component), scalar, scalars[component]);
  }
  return vec(scalars);
}

Value* Builder::combine(Op op, Value* vector) {
  const Values scalars = components(vector);
  Value* combined = scalars.front();
  for (size_t index = 1; index < scalars.size(); ++index) combined = alu(op, {combined, scalars[index]});
  return combined;
}

Value* Builder::reinterpret(Value* source, Type type) {
  const Type from = source->type();
  if (from.bits * from.components != type.bits * type.components || from.is_bool() != type.is_bool()) {
    fail("a {} and a {} differ in size", to_string(from), to_string(type));
  }
  if (from.bits == type.bits) return bitcast(source, type);
  const Values pieces = components(bitcast(source, from.as_uint()));
  Values scalars;
  for (unsigned first_bit = 0; first_bit < unsigned{type.bits} * type.components; first_bit += type.bits) {
    Value* piece = pieces[first_bit / from.bits];
    Value* scalar = u2u(first_bit % from.bits != 0 ? ushr(piece, first_bit % from.bits) : piece, type.as_uint());
    for (unsigned bit = from.bits; bit < type.bits; bit += from.bits) {
      scalar = ior(scalar, ishl(u2u(pieces[(first_bit + bit) / from.bits], type.as_uint()), bit));
    }
    scalars.push_back(scalar);
  }
  return bitcast(vec(scalars), type);
}

bool Builder::is_terminated() const {
  const Instruction* previous = position_ != nullptr ? position_->previous() : region_->last();
  return previous != nullptr && previous->has(Property::Terminator);
}

void Builder::fill(Region& region, Op jump, const std::function<Values()>& body) {
  Region& outer = *region_;
  Instruction* outer_position = position_;
  move_to(region);
  Values values = body();
  if (!is_terminated()) instruction(jump, std::move(values)).set_target(region.owner());
  move_to(outer, outer_position);
}

void Builder::if_then(Value* condition, const std::function<void()>& on_true, const std::function<void()>& on_false) {
  const auto without_results = [](const std::function<void()>& side) {
    return [&side] {
      if (side) side();
      return Values{};
    };
  };
  if_else(condition, without_results(on_true), without_results(on_false));
}

Values Builder::if_else(Value* condition, const std::function<Values()>& on_true,
                        const std::function<Values()>& on_false) {
  if (condition->type() != kBool) fail("a condition cannot be a {}", to_string(condition->type()));
  // A block keeps a side's terminator from ending the region that the caller goes on building in.
  const std::optional<uint64_t> known = condition->constant();
  Instruction& construct = known ? instruction(Op::block) : instruction(Op::if_, {condition});
  fill(construct.body(0), Op::exit, known == 0 ? on_false : on_true);
  if (!known) fill(construct.body(1), Op::exit, on_false);
  if (!construct.jumps().empty()) {
    for (const Value* given : construct.jumps().front()->operands()) construct.add_result(given->type());
  }
  return construct.results();
}

Values Builder::block(const std::vector<Type>& result_types, const std::function<Values(Instruction&)>& body) {
  Instruction& construct = instruction(Op::block);
  for (const Type type : result_types) construct.add_result(type);
  fill(construct.body(), Op::exit, [&] { return body(construct); });
  return construct.results();
}

Values Builder::loop(const Values& initial, const std::vector<Type>& result_types,
                     const std::function<Values(Instruction&, const Values&)>& body) {
  Instruction& construct = instruction(Op::loop, initial);
  for (const Type type : result_types) construct.add_result(type);
  for (const Value* first : initial) construct.body().add_parameter(first->type());
  fill(construct.body(), Op::continue_, [&] { return body(construct, construct.body().parameters()); });
  return construct.results();
}

Values Builder::repeat(Operand count, const Values& initial, const std::function<Values(Value*, const Values&)>& body) {
  std::vector<Type> types(initial.size());
  std::ranges::transform(initial, types.begin(), &Value::type);
  Values first = initial;
  first.push_back(u32(0));
  return loop(first, types, [&](Instruction& label, const Values& parameters) {
    Value* index = parameters.back();
    const Values carried(parameters.begin(), parameters.end() - 1);
    exit_if(ule(count, index), label, carried);
    Values next = body(index, carried);
    next.push_back(iadd(index, 1));
    return next;
  });
}

void Builder::exit(Instruction& construct, Values results) {
  instruction(Op::exit, std::move(results)).set_target(&construct);
}

void Builder::exit_if(Value* condition, Instruction& construct, const Values& results) {
  if_then(condition, [&] { exit(construct, results); });
}

void Builder::continue_(Instruction& loop, Values parameters) {
  instruction(Op::continue_, std::move(parameters)).set_target(&loop);
}

Variable& Builder::local(Type type, std::string name) {
  return shader().add_variable({.name = std::move(name), .type = shader().types().value(type)});
}

Value* Builder::deref_var(Variable& variable) {
  Value* ref = value(Op::deref_var, ref_type(variable.storage, variable.type));
  ref->definition()->variable = &variable;
  return ref;
}

Value* Builder::deref_member(Value* structure, uint32_t index) {
  const DataType& type = pointee_of(structure);
  if (index >= type.members.size()) fail("{} has no member {}", to_string(type), index);
  const Type member = ref_type(structure->type().storage, type.members[index].type);
  return value(Op::deref_member, member, {structure}, {{Attribute::index, index}});
}

Value* Builder::deref_array(Value* array, Operand index) {
  const DataType& type = pointee_of(array);
  const bool is_vector = type.form == DataType::Form::value && type.value.components > 1;
  if (!is_vector && type.element == nullptr) fail("{} cannot be indexed", to_string(type));
  const DataType* element = is_vector ? shader().types().value(type.value.scalar()) : type.element;
  return value(Op::deref_array, ref_type(array->type().storage, element), {array, materialize(index, kU32)});
}

Value* Builder::load(Value* ref, Attributes attributes) {
  const DataType& type = pointee_of(ref);
  if (type.value == kVoid) fail("{} cannot be loaded whole", to_string(type));
  return value(Op::load_deref, type.value, {ref}, std::move(attributes));
}

void Builder::store(Value* ref, Value* stored, Attributes attributes) {
  const DataType& type = pointee_of(ref);
  if (type.value != stored->type()) fail("a {} cannot be stored to a {}", to_string(stored->type()), to_string(type));
  instruction(Op::store_deref, {ref, stored}, std::move(attributes));
}

Value* Builder::kernel_argument(KernelArgument argument) {
  return value(Op::kernel_argument, kU64, {}, {{Attribute::index, argument}});
}

Value* Builder::load_builtin(Builtin builtin, Type type) {
  return value(Op::load_builtin, type, {}, {{Attribute::builtin, builtin}});
}

Value* Builder::load_memory(Type type, Value* base, Operand offset, Attributes attributes) {
  return value(Op::load_memory, type, {base, materialize(offset, kU32)}, std::move(attributes));
}

void Builder::store_memory(Value* base, Operand offset, Value* stored, Attributes attributes) {
  instruction(Op::store_memory, {base, materialize(offset, kU32), stored}, std::move(attributes));
}

Value* Builder::load_invariant(Type type, Value* base, Operand offset) {
  return load_memory(type, base, offset, {{Attribute::reorderable}, {Attribute::any_lane}});
}

std::unique_ptr<Shader> build_kernel(const std::function<void(Builder&)>& body) {
  auto shader = std::make_unique<Shader>();
  Builder b(*shader->add_function("main").body);
  body(b);
  b.return_();
  return shader;
}

}  // namespace tachylite::ir

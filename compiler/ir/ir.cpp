#include "compiler/ir/ir.h"

#include <algorithm>

namespace tachylite::ir {
namespace {

Values unmarked(const Values& values, const std::vector<bool>& marked) {
  Values kept;
  for (size_t index = 0; index < values.size(); ++index) {
    if (!marked[index]) kept.push_back(values[index]);
  }
  return kept;
}

}  // namespace

Instruction* Value::defined_by(Op op) const {
  return definition_ != nullptr && definition_->op() == op ? definition_ : nullptr;
}

Region* Value::region() const { return definition_ != nullptr ? definition_->region() : parameter_of_; }

std::optional<uint64_t> Value::constant() const {
  if (defined_by(Op::const_) == nullptr) return std::nullopt;
  const ConstantBits& bits = definition_->bits;
  for (unsigned component = 1; component < type_.components; ++component) {
    if (bits[component] != bits[0]) return std::nullopt;
  }
  return bits[0];
}

void Value::replace_uses_with(Value* other) {
  if (other == this) return;
  while (!uses_.empty()) uses_.back().user->set_operand(uses_.back().operand, other);
}

void Instruction::link_operand(size_t index) {
  Uses& uses = operands_[index]->uses_;
  use_positions_[index] = static_cast<uint32_t>(uses.size());
  uses.push_back({this, static_cast<uint32_t>(index)});
}

void Instruction::unlink_operand(size_t index) {
  Uses& uses = operands_[index]->uses_;
  const Use moved = uses.back();
  uses[use_positions_[index]] = moved;
  moved.user->use_positions_[moved.operand] = use_positions_[index];
  uses.pop_back();
}

void Instruction::set_operand(size_t index, Value* value) {
  unlink_operand(index);
  operands_[index] = value;
  link_operand(index);
}

void Instruction::add_operand(Value* value) {
  operands_.push_back(value);
  use_positions_.push_back(0);
  link_operand(operands_.size() - 1);
}

void Instruction::set_operands(Values values) {
  for (size_t index = 0; index < operands_.size(); ++index) unlink_operand(index);
  operands_ = std::move(values);
  use_positions_.resize(operands_.size());
  for (size_t index = 0; index < operands_.size(); ++index) link_operand(index);
}

void Instruction::erase_operands(const std::vector<bool>& marked) { set_operands(unmarked(operands_, marked)); }

Value* Instruction::add_result(Type type) {
  Value& value = shader_.make_value(type);
  value.definition_ = this;
  value.position_ = static_cast<uint32_t>(results_.size());
  results_.push_back(&value);
  return &value;
}

void Instruction::erase_results(const std::vector<bool>& marked) {
  results_ = unmarked(results_, marked);
  for (uint32_t position = 0; position < results_.size(); ++position) results_[position]->position_ = position;
  for (Instruction* jump : jumps()) {
    if (jump->op_ == Op::exit) jump->erase_operands(marked);
  }
}

void Instruction::erase_parameters(const std::vector<bool>& marked) {
  Values& parameters = body().parameters_;
  parameters = unmarked(parameters, marked);
  for (uint32_t position = 0; position < parameters.size(); ++position) parameters[position]->position_ = position;
  erase_operands(marked);
  for (Instruction* jump : jumps()) {
    if (jump->op_ == Op::continue_) jump->erase_operands(marked);
  }
}

void Instruction::set_target(Instruction* construct) {
  if (target_ != nullptr) {
    Instruction* moved = target_->nest_->jumps.back();
    target_->nest_->jumps[jump_position_] = moved;
    moved->jump_position_ = jump_position_;
    target_->nest_->jumps.pop_back();
  }
  target_ = construct;
  if (construct == nullptr) return;
  jump_position_ = static_cast<uint32_t>(construct->nest_->jumps.size());
  construct->nest_->jumps.push_back(this);
}

Instruction* Instruction::parent() const { return region_->owner(); }

void Instruction::drop_references() {
  set_operands({});
  set_target(nullptr);
  for (const Region* inner : regions()) {
    for (Instruction& instruction : *inner) instruction.drop_references();
  }
}

void Instruction::remove() {
  drop_references();
  if (region_ != nullptr) region_->unlink(*this);
}

Value* Region::add_parameter(Type type) {
  Value& value = shader_.make_value(type);
  value.parameter_of_ = this;
  value.position_ = static_cast<uint32_t>(parameters_.size());
  parameters_.push_back(&value);
  return &value;
}

void Region::unlink(Instruction& instruction) {
  (instruction.previous_ != nullptr ? instruction.previous_->next_ : first_) = instruction.next_;
  (instruction.next_ != nullptr ? instruction.next_->previous_ : last_) = instruction.previous_;
  instruction.region_ = nullptr;
  instruction.previous_ = nullptr;
  instruction.next_ = nullptr;
}

void Region::insert(Instruction* position, Instruction& instruction) {
  if (position == &instruction) return;
  if (instruction.region_ != nullptr) instruction.region_->unlink(instruction);
  Instruction*& link_back = position != nullptr ? position->previous_ : last_;
  instruction.region_ = this;
  instruction.previous_ = link_back;
  instruction.next_ = position;
  (link_back != nullptr ? link_back->next_ : first_) = &instruction;
  link_back = &instruction;
}

bool Region::encloses(const Region& inner) const {
  const Region* region = &inner;
  while (region != nullptr && region != this) region = region->owner_ != nullptr ? region->owner_->region() : nullptr;
  return region == this;
}

Function& Shader::add_function(std::string name) {
  Region& body = regions_.make(*this, nullptr);
  functions.push_back(&function_storage_.make(Function{std::move(name), {}, &body}));
  return *functions.back();
}

Variable& Shader::add_variable(Variable variable) {
  variables.push_back(&variable_storage_.make(std::move(variable)));
  return *variables.back();
}

Instruction& Shader::make_instruction(Op op) {
  Instruction& instruction = instructions_.make(*this, op, instruction_count());
  if (!instruction.has(Property::Construct)) return instruction;
  instruction.nest_ = &nests_.make();
  instruction.region_count_ = op == Op::if_ ? 2 : 1;
  for (size_t index = 0; index < instruction.region_count_; ++index) {
    instruction.nest_->regions[index] = &regions_.make(*this, &instruction);
  }
  return instruction;
}

Value& Shader::make_value(Type type) { return values_.make(type, value_count()); }

bool has_side_effects(const Instruction& instruction) {
  return instruction.has(Property::Writes) || instruction.has(Property::Terminator) ||
         instruction.attributes.has(Attribute::coherent);
}

bool is_reorderable(const Instruction& instruction) {
  if (instruction.has(Property::CrossLane) || has_side_effects(instruction)) return false;
  return instruction.has(Property::Pure) || instruction.attributes.has(Attribute::reorderable);
}

bool is_speculatable(const Instruction& instruction) {
  if (!is_reorderable(instruction)) return false;
  if (instruction.op() == Op::load_memory) return instruction.attributes.has(Attribute::any_lane);
  // An image operation trusts its handle, which a branch may be guarding.
  if (instruction.attributes.has(Attribute::operands)) return false;
  return instruction.has(Property::Pure) || instruction.op() == Op::load_buffer;
}

}  // namespace tachylite::ir

#include "compiler/backends/dxil/module.h"

#include <algorithm>
#include <utility>

#include "base/bits.h"

namespace tachylite::dxil {
namespace {

using Kind = Value::Kind;

bool has_side_effects(const Value& instruction) {
  if (instruction.kind != Kind::call) return instruction.kind >= Kind::store;
  const Effect effect = instruction.operands.front()->effect;
  return effect == Effect::any || effect == Effect::synchronizes;
}

void mark_used(std::vector<Value*> pending) {
  while (!pending.empty()) {
    Value* value = pending.back();
    pending.pop_back();
    if (std::exchange(value->is_used, true)) continue;
    pending.insert(pending.end(), value->operands.begin(), value->operands.end());
  }
}

}  // namespace

Module::Module() {
  entry_point = function("main", type(Type::Kind::function, 0, {none()}), Effect::any);
  begin(make_block());
}

const Type* Module::type(Type::Kind kind, uint32_t size, std::vector<const Type*> parts, std::string name) {
  const Type*& known = known_types_[{kind, size, parts, name}];
  if (known != nullptr) return known;
  types.push_back({kind, size, std::move(parts), std::move(name), static_cast<uint32_t>(types.size())});
  return known = &types.back();
}

Value* Module::constant(Kind kind, const Type* type, uint64_t bits) {
  Value*& known = known_constants_[{kind, type, bits}];
  if (known == nullptr) known = &values_.emplace_back(Value{.kind = kind, .type = type, .bits = bits});
  return known;
}

Value* Module::literal(const Type* type, uint64_t bits) {
  return constant(Kind::literal, type, bits & low_bits(type->size));
}

Value* Module::words(std::vector<uint32_t> contents) {
  const Type* type = array(integer(32), contents.size());
  if (std::ranges::count(contents, 0U) == std::ssize(contents)) return literal(type, 0);
  return &values_.emplace_back(Value{.kind = Kind::words, .type = type, .words = std::move(contents)});
}

Value* Module::global(std::string name, Value* initializer, uint32_t space) {
  const Type* type = pointer(initializer->type, space);
  return &values_.emplace_back(
      Value{.kind = Kind::global, .type = type, .operands = {initializer}, .name = std::move(name)});
}

Value* Module::function(const std::string& name, const Type* type, Effect effect) {
  Value*& known = known_functions_[name];
  if (known != nullptr) return known;
  return known = &values_.emplace_back(
             Value{.kind = Kind::function, .type = pointer(type), .name = name, .effect = effect});
}

void Module::begin(Block* block) {
  block->number = blocks.size();
  blocks.push_back(block);
}

Value* Module::append_to(Block& block, Value instruction) {
  std::vector<Value*>& code = block.instructions;
  const bool is_closed = !code.empty() && code.back()->kind >= Kind::branch;
  return *code.insert(code.end() - (is_closed ? 1 : 0), &values_.emplace_back(std::move(instruction)));
}

const Metadata* Module::describe(Metadata node) {
  const Metadata*& known = known_nodes_[{node.kind, node.text, node.value, node.members}];
  if (known != nullptr) return known;
  node.number = metadata.size();
  return known = &metadata.emplace_back(std::move(node));
}

void Module::sweep() {
  std::vector<Value*> needed;
  for (const Block* block : blocks) {
    for (Value* instruction : block->instructions) {
      if (has_side_effects(*instruction)) needed.push_back(instruction);
    }
  }
  mark_used(std::move(needed));
  for (Block* block : blocks) std::erase_if(block->instructions, [](const Value* each) { return !each->is_used; });
}

void Module::finish() {
  std::vector<Value*> described = {entry_point};
  for (const Metadata& node : metadata) {
    if (node.value != nullptr) described.push_back(node.value);
  }
  mark_used(std::move(described));

  std::vector<Value*> outside;
  for (Value& value : values_) {
    if (!value.is_used || value.kind > Kind::function) continue;
    value.number = outside.size();
    outside.push_back(&value);
  }
  // Bitcode numbers globals, then functions, then constants, which it takes a type at a time.
  std::ranges::sort(outside, {}, [](const Value* value) {
    const uint32_t group = value->kind == Kind::global     ? 0
                           : value->kind == Kind::function ? 1
                                                           : 2 + value->type->number;
    return std::pair(group, value->number);
  });
  uint32_t next = 0;
  for (Value* value : outside) {
    value->number = next++;
    (value->kind == Kind::global ? globals : value->kind == Kind::function ? functions : constants).push_back(value);
  }
  for (const Block* block : blocks) {
    for (Value* instruction : block->instructions) {
      instruction->number = next;
      next += instruction->has_result() ? 1 : 0;
    }
  }
}

}  // namespace tachylite::dxil

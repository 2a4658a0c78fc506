#include "compiler/backends/dxil/emitter.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::dxil {
namespace {

using ir::Op;
using Kind = Value::Kind;

/// Packing and unpacking half floats does not, and so stays within shader model 6.0.
bool needs_16_bit_types(const ir::Shader& shader) {
  bool is_needed = false;
  ir::for_each_instruction(shader, [&](const ir::Instruction& each) {
    const bool computes = each.has(ir::Property::CrossLane) || (each.has(ir::Property::Alu) && each.op() > Op::select &&
                                                                !each.has(ir::Property::Conversion));
    if (computes && !each.operands().empty()) is_needed |= each.operand(0)->type() == ir::kF16;
    if (each.op() == Op::load_physical) is_needed |= each.type().bits == 16;
    if (each.op() == Op::store_physical) is_needed |= each.operands().back()->type().bits == 16;
  });
  return is_needed;
}

bool has_wave_operation(const ir::Region& region) {
  bool is_found = false;
  ir::for_each_instruction(region, [&](const ir::Instruction& each) {
    is_found |= each.op() >= Op::ballot && each.op() <= Op::exclusive_scan;
  });
  return is_found;
}

/// The innermost loop that an exit leaves, if wave operations lie on the way out of it.
const ir::Instruction* loop_left_after_waves(const ir::Instruction& jump) {
  if (jump.op() != Op::exit) return nullptr;
  const ir::Instruction* loop = jump.parent();
  while (loop != jump.target() && loop->op() != Op::loop) loop = loop->parent();
  return loop->op() == Op::loop && has_wave_operation(*jump.region()) ? loop : nullptr;
}

bool only_jumps(const ir::Region& region) { return region.first()->target() != nullptr; }

/// Of the loop whose latch is the current block. A block that has not begun has the number 0.
bool has_way_out(const Module& module, const Block& header) {
  return std::any_of(module.blocks.begin() + header.number, module.blocks.end() - 1, [&](const Block* block) {
    const Value& last = *block->instructions.back();
    return last.kind == Kind::leave ||
           std::ranges::any_of(last.blocks, [&](const Block* target) { return target->number < header.number; });
  });
}

}  // namespace

void emit_code(Program& program, const ir::Shader& shader, const compiler::CompilerOptions& options) {
  Emitter(program, shader, options).emit();
  program.module.sweep();
  program.resources.assign_spaces();
}

Emitter::Emitter(Program& program, const ir::Shader& shader, const compiler::CompilerOptions& options)
    : program_(program),
      m_(program.module),
      shader_(shader),
      divergence_(shader, options),
      has_16_bit_types_(needs_16_bit_types(shader)),
      values_(shader.value_count()) {}

// ---- Values

const Type* Emitter::type_of(ir::Type type) {
  if (type.is_bool()) return i1_;
  const bool is_real = type.is_float() && (type.bits != 16 || has_16_bit_types_);
  return is_real ? m_.real(type.bits) : m_.integer(std::max<uint32_t>(type.bits, 32));
}

Values Emitter::scalars(const ir::Values& values) const {
  Values all;
  for (const ir::Value* value : values) all.insert(all.end(), scalars(value).begin(), scalars(value).end());
  return all;
}

void Emitter::define(const ir::Values& values, const Values& scalars) {
  auto next = scalars.begin();
  for (const ir::Value* value : values) {
    if (scalars.end() - next < value->type().components) {
      fail("DXIL has no form of an operation that gives {} components", value->type().components);
    }
    values_[value->id()].assign(next, next + value->type().components);
    next += value->type().components;
  }
}

// ---- Instructions

Value* Emitter::binary(Code code, Value* x, Value* y) { return m_.append({Kind::binary, x->type, {x, y}, code}); }

Value* Emitter::compare(Code code, Value* x, Value* y) { return m_.append({Kind::compare, i1_, {x, y}, code}); }

Value* Emitter::cast(Code code, Value* x, const Type* to) {
  if (x->type == to) return x;
  const bool undoes = (code == kTrunc && x->code == kZExt) || (code == kBitCast && x->code == kBitCast);
  if (undoes && x->operands.front()->type == to) return x->operands.front();
  if (x->kind == Kind::literal && (code == kTrunc || code == kZExt || code == kBitCast)) return m_.literal(to, x->bits);
  return m_.append({Kind::cast, to, {x}, code});
}

Value* Emitter::select(Value* condition, Value* x, Value* y) {
  return m_.append({Kind::select, x->type, {condition, x, y}});
}

Values Emitter::extract(Value* structure, size_t count) {
  Values members;
  for (size_t index = 0; index < count; ++index) {
    members.push_back(m_.append({Kind::extract, structure->type->parts[index], {structure}, {}, index}));
  }
  return members;
}

std::string Emitter::overload_name(const Type* type) {
  return fmt::format(".{}{}", type->kind == Type::Kind::real ? 'f' : 'i', type->size);
}

Value Emitter::make_call(const Operation& operation, const Type* overload, const Type* result,
                         const Values& arguments) {
  Values operands = {nullptr, m_.i32(operation.opcode)};
  operands.insert(operands.end(), arguments.begin(), arguments.end());
  std::vector<const Type*> signature = {result, i32_};
  for (const Value* argument : arguments) signature.push_back(argument->type);
  operands.front() =
      m_.function(fmt::format("dx.op.{}{}", operation.function, overload != nullptr ? overload_name(overload) : ""),
                  m_.type(Type::Kind::function, 0, signature), operation.effect);
  return {Kind::call, result, operands};
}

Value* Emitter::call(const Operation& operation, const Type* overload, const Type* result, const Values& arguments) {
  return m_.append(make_call(operation, overload, result, arguments));
}

Value* Emitter::apply(const Operation& operation, const Values& arguments) {
  return call(operation, arguments.front()->type, arguments.front()->type, arguments);
}

const Type* Emitter::structure(std::string_view name, const Type* member, size_t count) {
  return m_.structure(fmt::format("dx.types.{}", name), std::vector(count, member));
}

/// Four components and a status.
const Type* Emitter::texel_structure(const Type* member) {
  return m_.structure("dx.types.ResRet" + overload_name(member), {member, member, member, member, i32_});
}

Values Emitter::emit_instruction(const ir::Instruction& instruction) {
  if (instruction.has(ir::Property::Conversion)) return {emit_conversion(instruction)};
  if (instruction.has(ir::Property::Alu)) return {emit_arithmetic(instruction)};
  if (instruction.attributes.has(ir::Attribute::operands)) return emit_image(instruction);
  if (const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction)) {
    return emit_memory(instruction, *access);
  }
  switch (instruction.op()) {
    // The validator takes a use of `undef` for a mistake.
    case Op::undef:
    case Op::const_: {
      Values literals;
      for (unsigned index = 0; index < instruction.type().components; ++index) {
        literals.push_back(m_.literal(type_of(instruction.type()), instruction.bits[index]));
      }
      return literals;
    }
    case Op::vec: return scalars(instruction.operands());
    case Op::extract: return {scalars(instruction.operand(0))[instruction.attributes.get(ir::Attribute::index)]};
    // Each user makes its own.
    case Op::resource_handle: return {nullptr};
    case Op::buffer_size: return dimensions(handle(instruction.operand(0), instruction), m_.undef(i32_));
    case Op::load_input:
    case Op::load_interpolated: return {emit_input(instruction)};
    case Op::load_builtin: return emit_builtin(instruction);
    case Op::ddx:
    case Op::ddy: return {emit_derivative(instruction)};
    case Op::store_output: emit_output(instruction); break;
    case Op::demote: call(op::kDiscard, nullptr, m_.none(), {m_.i1(true)}); break;
    case Op::memory_barrier:
    case Op::barrier: emit_barrier(instruction); break;
    default: return {emit_wave_operation(instruction)};
  }
  return {};
}

// ---- Control flow

void Emitter::emit_region(const ir::Region& region) {
  for (const ir::Instruction& instruction : region) {
    if (instruction.has(ir::Property::Terminator)) return emit_terminator(instruction);
    if (!instruction.has(ir::Property::Construct)) {
      define(instruction.results(), emit_instruction(instruction));
    } else if (!emit_construct(instruction)) {
      return;
    }
  }
}

void Emitter::branch(Values condition, std::vector<const Block*> targets) {
  m_.append({.kind = Kind::branch, .type = m_.none(), .operands = std::move(condition), .blocks = std::move(targets)});
}

const Block* Emitter::add_source(Join& join, Values values) {
  if (join.block == nullptr) join.block = m_.make_block();
  join.sources.push_back(m_.current());
  join.values.push_back(std::move(values));
  return join.block;
}

const Block* Emitter::jump_target(const ir::Instruction& jump) {
  return add_source((jump.op() == Op::exit ? exits_ : latches_)[jump.target()], scalars(jump.operands()));
}

bool Emitter::begin_at(Join& join, Values& values) {
  if (join.block == nullptr) return false;
  m_.begin(join.block);
  values = join.values.front();
  for (size_t index = 0; index < values.size() && join.sources.size() > 1; ++index) {
    Value phi{.kind = Kind::phi, .type = values[index]->type, .blocks = join.sources};
    for (const Values& given : join.values) phi.operands.push_back(given[index]);
    values[index] = m_.append(std::move(phi));
  }
  return true;
}

bool Emitter::emit_construct(const ir::Instruction& construct) {
  switch (construct.op()) {
    case Op::if_: emit_if(construct); break;
    case Op::loop: emit_loop(construct); break;
    default: emit_region(construct.body()); break;
  }
  Values results;
  if (!begin_at(exits_[&construct], results)) return false;
  define(construct.results(), results);
  return true;
}

void Emitter::emit_if(const ir::Instruction& choice) {
  // A side that only jumps needs no block. If both do, one has one all the same, so that a phi can tell them apart.
  const bool skips_else = only_jumps(choice.body(1));
  const std::array is_skipped = {!skips_else && only_jumps(choice.body(0)), skips_else};
  std::array<Block*, 2> sides{};
  std::vector<const Block*> targets;
  for (size_t side = 0; side < sides.size(); ++side) {
    if (!is_skipped[side]) sides[side] = m_.make_block();
    targets.push_back(is_skipped[side] ? jump_target(*choice.body(side).first()) : sides[side]);
  }
  branch({scalar(choice.operand(0))}, targets);
  for (size_t side = 0; side < sides.size(); ++side) {
    if (is_skipped[side]) continue;
    m_.begin(sides[side]);
    emit_region(choice.body(side));
  }
}

// Every `continue` goes through one latch, so that drivers see one loop and make its lanes meet there.
void Emitter::emit_loop(const ir::Instruction& loop) {
  const Block* before = m_.current();
  Block* header = m_.make_block();
  branch({}, {header});
  m_.begin(header);
  Values phis;
  for (Value* first : scalars(loop.operands())) {
    phis.push_back(m_.append({.kind = Kind::phi, .type = first->type, .operands = {first}, .blocks = {before}}));
  }
  define(loop.body().parameters(), phis);
  emit_region(loop.body());

  Values next;
  if (!begin_at(latches_[&loop], next)) return;
  for (size_t index = 0; index < phis.size(); ++index) {
    phis[index]->operands.push_back(next[index]);
    phis[index]->blocks.push_back(m_.current());
  }
  if (has_way_out(m_, *header)) return branch({}, {header});

  // The validator refuses an endless loop, so it gets a way out that is never taken.
  Block* end = m_.make_block();
  branch({break_condition()}, {header, end});
  m_.begin(end);
  m_.append({Kind::leave, m_.none()});
}

Value* Emitter::break_condition() {
  if (break_condition_ != nullptr) return break_condition_;
  Value* zero = m_.global("dx.break.cond", m_.words({0}), 0);
  Value* place = m_.append_to_entry({Kind::element, m_.pointer(i32_), {zero, m_.i32(0), m_.i32(0)}});
  Value* loaded = m_.append_to_entry({Kind::load, i32_, {place}});
  return break_condition_ = m_.append_to_entry({Kind::compare, i1_, {loaded, m_.i32(0)}, kEq});
}

void Emitter::emit_terminator(const ir::Instruction& terminator) {
  if (terminator.target() == nullptr) {
    if (terminator.op() == Op::terminate) call(op::kDiscard, nullptr, m_.none(), {m_.i1(true)});
    m_.append({Kind::leave, m_.none()});
    return;
  }
  const ir::Instruction* loop = loop_left_after_waves(terminator);
  if (loop == nullptr) return branch({}, {jump_target(terminator)});

  // Code that cannot go round again is no part of an LLVM loop, so its wave operations would see the lanes of all
  // rounds. DXIL's convention is a way back that is never taken.
  Value* is_taken = break_condition();
  branch({is_taken}, {jump_target(terminator), add_source(latches_[loop], scalars(loop->body().parameters()))});
}

}  // namespace tachylite::dxil

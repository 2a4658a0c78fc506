// Back ends vectorise across invocations, so the components of a vector are better off as values of their own.
#include <algorithm>

#include "compiler/passes/optimize.h"
#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::Op;

bool is_vector(const ir::Value* value) { return value->type().components > 1; }

bool works_on_each_component(const ir::Instruction& instruction) {
  constexpr std::array kOthers = {Op::undef,          Op::ddx,           Op::ddy,         Op::read_first,
                                  Op::shuffle,        Op::quad_swizzle,  Op::reduce,      Op::inclusive_scan,
                                  Op::exclusive_scan, Op::read_lane,     Op::shuffle_xor, Op::shuffle_up,
                                  Op::shuffle_down,   Op::quad_broadcast};
  return instruction.has(ir::Property::Alu) || std::ranges::count(kOthers, instruction.op()) != 0;
}

ir::Value* split(ir::Builder& b, const ir::Instruction& instruction, unsigned components) {
  ir::Values scalars(components);
  for (unsigned component = 0; component < components; ++component) {
    ir::Values sources = instruction.operands();
    for (ir::Value*& source : sources) source = is_vector(source) ? b.extract(source, component) : source;
    scalars[component] =
        b.value(instruction.op(), instruction.type().scalar(), std::move(sources), instruction.attributes);
  }
  return gather(b, scalars);
}

/// Appends the components of each vector that it hands on.
void append_components(ir::Instruction& source) {
  ir::Builder b = ir::Builder::before(source);
  for (ir::Value* operand : ir::Values(source.operands())) {
    if (!is_vector(operand)) continue;
    for (ir::Value* scalar : b.components(operand)) source.add_operand(scalar);
  }
}

/// Gives each vector's users a `vec` of new scalars, and marks the vectors for removal.
template <typename Add>
std::vector<bool> replace_vectors(ir::Builder b, const ir::Values& values, Add add) {
  for (ir::Value* value : ir::Values(values)) {
    if (!is_vector(value)) continue;
    ir::Values scalars(value->type().components);
    for (ir::Value*& scalar : scalars) scalar = add(value->type().scalar());
    value->replace_uses_with(gather(b, scalars));
  }
  std::vector<bool> vectors;
  for (const ir::Value* value : values) vectors.push_back(is_vector(value));
  return vectors;
}

bool split_results(ir::Instruction& construct) {
  if (std::ranges::none_of(construct.results(), is_vector)) return false;
  for (ir::Instruction* jump : construct.jumps()) {
    if (jump->op() == Op::exit) append_components(*jump);
  }
  const auto add = [&](ir::Type type) { return construct.add_result(type); };
  construct.erase_results(replace_vectors(ir::Builder::after(construct), construct.results(), add));
  return true;
}

bool split_parameters(ir::Instruction& loop) {
  ir::Region& body = loop.body();
  if (std::ranges::none_of(body.parameters(), is_vector)) return false;
  append_components(loop);
  for (ir::Instruction* jump : loop.jumps()) {
    if (jump->op() == Op::continue_) append_components(*jump);
  }
  const auto add = [&](ir::Type type) { return body.add_parameter(type); };
  loop.erase_parameters(replace_vectors(ir::Builder::at_start(body), body.parameters(), add));
  return true;
}

ir::Rewritten lower(ir::Builder& b, ir::Instruction& instruction) {
  if (instruction.has(ir::Property::Construct)) {
    const bool parameters_changed = split_parameters(instruction);
    if (split_results(instruction) || parameters_changed) return ir::Rewritten::changed();
  } else if (instruction.op() == Op::vote_equal && is_vector(instruction.operand(0))) {
    return b.combine(Op::iand, split(b, instruction, instruction.operand(0)->type().components));
  } else if (works_on_each_component(instruction) && is_vector(instruction.result())) {
    return split(b, instruction, instruction.type().components);
  }
  return nullptr;
}

}  // namespace

bool lower_alu_to_scalar(ir::Shader& shader) { return ir::rewrite(shader, lower); }

}  // namespace tachylite::passes

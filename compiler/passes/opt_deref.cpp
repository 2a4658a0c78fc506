#include <algorithm>

#include "compiler/ir/rewrite.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Op;

ir::Rewritten simplify_cast(ir::Instruction& cast) {
  ir::Value* source = cast.operand(0);
  // Going on from the first reference keeps its base, and a 32-bit offset from that.
  const ir::Instruction* address = source->defined_by(Op::deref_address);
  if (address != nullptr && address->operand(0)->type().storage == cast.type().storage) source = address->operand(0);
  if (source->type() == cast.type()) return source;
  if (source == cast.operand(0)) return nullptr;
  cast.set_operand(0, source);
  return ir::Rewritten::changed();
}

ir::Value* simplify_offset(ir::Builder& b, const ir::Instruction& offset) {
  const auto [base, count] = offset.sources<2>();
  if (count->constant() == 0) return base;
  const ir::Instruction* element = base->defined_by(Op::deref_array);
  // A physical pointer may step outside its array, and further than 32 bits reach.
  if (element == nullptr || base->type().storage == ir::Storage::physical) return nullptr;
  const ir::DataType& array = *element->operand(0)->type().pointee;
  if (array.element == nullptr) return nullptr;
  // A stride of zero is yet to be chosen, and will be the array's.
  const uint32_t stride_bytes = offset.attributes.get(ir::Attribute::offset);
  if (stride_bytes != 0 && array.stride_bytes != 0 && stride_bytes != array.stride_bytes) return nullptr;
  return b.deref_array(element->operand(0), b.iadd(element->operand(1), b.i2i(count, ir::kU32)));
}

/// An array of buffers is not memory, so no address stands for it. A choice between two becomes a choice between their
/// elements.
ir::Value* index_before_choosing(ir::Builder& b, const ir::Instruction& element) {
  const auto [array, index] = element.sources<2>();
  const ir::Instruction* choice = array->defined_by(Op::select);
  if (choice == nullptr || array->type().storage != ir::Storage::storage_buffer) return nullptr;
  const auto [condition, first, second] = choice->sources<3>();
  if (first->defined_by(Op::deref_var) == nullptr || second->defined_by(Op::deref_var) == nullptr) return nullptr;
  ir::Value* in_first = b.deref_array(first, index);
  return b.select(condition, in_first, b.deref_array(second, index));
}

ir::Rewritten simplify(ir::Builder& b, ir::Instruction& instruction) {
  switch (instruction.op()) {
    case Op::deref_cast: return simplify_cast(instruction);
    case Op::deref_array: return index_before_choosing(b, instruction);
    case Op::deref_offset: return simplify_offset(b, instruction);
    default: return nullptr;
  }
}

bool fold_constant_loads(ir::Shader& shader) {
  const auto is_constant = [](const ir::Variable* variable) { return variable->storage == ir::Storage::constant; };
  if (std::ranges::none_of(shader.variables, is_constant)) return false;
  const Places places(shader);
  return ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& load) -> ir::Value* {
    if (load.op() != Op::load_deref) return nullptr;
    const Place place = places.of(load.operand(0));
    if (!place.is_fixed() || !is_constant(place.variable) || !place.variable->initializer) return nullptr;
    if (load.type().is_ref()) return b.value(Op::deref_cast, load.type(), {b.u64(0)});
    const std::vector<uint64_t>& scalars = *place.variable->initializer;
    ir::ConstantBits bits{};
    for (unsigned component = 0; component < load.type().components; ++component) {
      if (place.first_scalar + component < scalars.size()) bits[component] = scalars[place.first_scalar + component];
    }
    return b.constant_bits(load.type(), bits);
  });
}

}  // namespace

bool opt_deref(ir::Shader& shader) {
  bool progress = ir::rewrite(shader, simplify);
  progress |= fold_constant_loads(shader);
  progress |= remove_unused_derefs(shader);
  return progress;
}

}  // namespace tachylite::passes

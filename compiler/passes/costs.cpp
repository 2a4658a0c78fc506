#include "compiler/passes/costs.h"

#include "compiler/ir/memory_access.h"

namespace tachylite::passes {

unsigned cost_of(const ir::Instruction& instruction) {
  using ir::Op;
  if (instruction.attributes.has(ir::Attribute::operands)) return 100;  // An image operation.
  if (const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction)) {
    const ir::Type type = moved_type(instruction, *access);
    return type.components * (access->offset->constant() ? 1 : 4);
  }
  const unsigned components = instruction.has(ir::Property::Alu) ? instruction.type().components : 1;
  if (instruction.has(ir::Property::Expands)) return 20 * components;
  switch (instruction.op()) {
    case Op::const_:
    case Op::undef:
    case Op::vec:
    case Op::extract:
    case Op::mov:
    case Op::bitcast:
    case Op::exit:
    case Op::continue_:
    case Op::deref_var:
    case Op::deref_member:
    case Op::kernel_argument: return 0;
    case Op::fdiv:
    case Op::fsqrt: return 6 * components;
    case Op::udiv:
    case Op::urem:
    case Op::idiv:
    case Op::irem: return (instruction.operand(1)->constant() ? 6 : 24) * components;
    case Op::if_:
    case Op::block: return 4;
    case Op::loop: return 32;
    case Op::call:
    case Op::call_unit: return 100;
    // Each copy of a shader call is another kernel, and so splits the rays that could have run together.
    case Op::trace_ray:
    case Op::execute_callable:
    case Op::report_intersection: return 2000;
    default: return instruction.has(ir::Property::CrossLane) ? 4 : components;
  }
}

}  // namespace tachylite::passes

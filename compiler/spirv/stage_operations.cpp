// The instructions that belong to one stage: derivatives, demotion, and the output of geometry and mesh shaders.
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

Value* derivative(Reader& r, const Instruction& in, Op op) {
  r.require_stage(ir::Stage::fragment);
  Value* value = r.value(in[0]);
  if (!value->type().is_float()) fail("%{} is not a float", in[0]);
  ir::Attributes attributes;
  if (in.opcode == spv::OpDPdxCoarse || in.opcode == spv::OpDPdyCoarse || in.opcode == spv::OpFwidthCoarse) {
    attributes.set(Attribute::coarse);
  }
  return r.b.value(op, value->type(), {value}, std::move(attributes));
}

void emit(Reader& r, const Instruction& in, Op op) {
  r.require_stage(ir::Stage::geometry);
  ir::Instruction& made = r.b.instruction(op);
  if (in.size() == 0) return;
  if (r.constant(in[0]) >= ir::kMaxStreams) fail("there is no stream {}", r.constant(in[0]));
  made.attributes.set(Attribute::stream, r.constant(in[0]));
}

}  // namespace

bool read_stage_operation(Reader& r, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpDPdx:
    case spv::OpDPdxFine:
    case spv::OpDPdxCoarse: r.define(derivative(r, in, Op::ddx)); break;
    case spv::OpDPdy:
    case spv::OpDPdyFine:
    case spv::OpDPdyCoarse: r.define(derivative(r, in, Op::ddy)); break;
    case spv::OpFwidth:
    case spv::OpFwidthFine:
    case spv::OpFwidthCoarse: {
      Value* across = r.b.fabs(derivative(r, in, Op::ddx));
      r.define(r.b.fadd(across, r.b.fabs(derivative(r, in, Op::ddy))));
      break;
    }
    case spv::OpDemoteToHelperInvocation:
      r.require_stage(ir::Stage::fragment);
      r.b.instruction(Op::demote);
      break;
    case spv::OpIsHelperInvocationEXT:
      r.require_stage(ir::Stage::fragment);
      r.define(r.b.value(Op::is_helper, ir::kBool));
      break;
    case spv::OpEmitVertex:
    case spv::OpEmitStreamVertex: emit(r, in, Op::emit_vertex); break;
    case spv::OpEndPrimitive:
    case spv::OpEndStreamPrimitive: emit(r, in, Op::end_primitive); break;
    case spv::OpSetMeshOutputsEXT:
      r.require_stage(ir::Stage::mesh);
      r.b.instruction(Op::set_mesh_outputs, {r.unsigned32(in[0]), r.unsigned32(in[1])});
      break;
    default: return false;
  }
  return true;
}

}  // namespace tachylite::spirv

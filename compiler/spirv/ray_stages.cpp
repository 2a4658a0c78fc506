// The instructions of ray pipelines. Payloads, callable data and hit attributes are private variables, which are copied
// from call data as a shader starts or a call returns, and to it as a shader ends or calls.
#include <algorithm>

#include "compiler/ir/names.h"
#include "compiler/library/call_data.h"
#include "compiler/spirv/reader.h"
#include "hw/abi/ray_frame.h"

namespace tachylite::spirv {
namespace {

using ir::Area;
using ir::Stage;

void require_stages(const Reader& r, std::initializer_list<Stage> stages) {
  if (std::ranges::count(stages, r.source.stage) == 0) fail("a {} shader cannot have it", ir::name_of(r.source.stage));
}

/// Visits each scalar and vector of a variable, with its offset as call data.
template <typename Visit>
void for_each_leaf(Reader& r, const Pointer& whole, uint32_t& offset_bytes, const Visit& visit) {
  if (!whole.pointee->is_composite()) {
    visit(whole.ref, offset_bytes);
    offset_bytes += library::call_data_bytes(whole.pointee->leaf);
    return;
  }
  for (uint32_t index = 0; index < whole.pointee->length; ++index) {
    for_each_leaf(r, pointer_to_part(r, whole, index), offset_bytes, visit);
  }
}

template <typename Visit>
void for_each_leaf(Reader& r, Id variable, Area area, const Visit& visit) {
  const Pointer whole = r.pointer(variable);
  if (whole.ref->type().storage != ir::Storage::global || !whole.pointee->is_plain_data()) {
    fail("%{} cannot be passed between shaders", variable);
  }
  r.spend_on(*whole.pointee);
  uint32_t bytes = 0;
  for_each_leaf(r, whole, bytes, visit);
  if (area == Area::attributes && bytes > abi::kHitAttributeWords * library::kWordBytes) {
    fail("the hit attributes %{} are larger than maxRayHitAttributeSize", variable);
  }
}

void copy_in(Reader& r, Id variable, Area area) {
  for_each_leaf(r, variable, area, [&](Value* ref, uint32_t offset_bytes) {
    r.b.store(ref, library::load_call_data(r.b, area, offset_bytes, ref->type().pointee->value));
  });
}

void copy_out(Reader& r, Id variable, Area area) {
  for_each_leaf(r, variable, area, [&](Value* ref, uint32_t offset_bytes) {
    library::store_call_data(r.b, area, offset_bytes, r.b.load(ref));
  });
}

void call_with(Reader& r, Op op, Values operands, Id payload) {
  copy_out(r, payload, Area::outgoing);
  r.b.instruction(op, std::move(operands));
  copy_in(r, payload, Area::outgoing);
}

/// A hit outside the ray is refused without leaving the shader.
Value* report_intersection(Reader& r, Value* t, Value* kind) {
  ir::Builder& b = r.b;
  Value* after_start = b.fle(load_builtin_input(r, ir::Builtin::ray_t_min), t);
  Value* before_end = b.fle(t, load_builtin_input(r, ir::Builtin::ray_t_max));
  const auto report = [&] {
    for (const Id variable : r.hit_attributes) copy_out(r, variable, Area::attributes);
    b.instruction(Op::report_intersection, {t, kind});
    Value* verdict = library::load_call_data(b, Area::verdict, 0, ir::kU32);
    return Values{b.ine(verdict, static_cast<uint32_t>(abi::Verdict::ignore))};
  };
  return b.if_else(b.iand(after_start, before_end), report, [&] { return Values{b.boolean(false)}; }).front();
}

}  // namespace

void note_ray_variable(Reader& r, const Instruction& variable) {
  const uint32_t storage_class = variable[0];
  if (storage_class == spv::StorageClassHitAttributeKHR) r.hit_attributes.push_back(variable.result);
  const Stage stage = r.source.stage;
  const bool is_hit_or_miss = stage == Stage::any_hit || stage == Stage::closest_hit || stage == Stage::miss;
  if ((storage_class == spv::StorageClassIncomingRayPayloadKHR && is_hit_or_miss) ||
      (storage_class == spv::StorageClassIncomingCallableDataKHR && stage == Stage::callable)) {
    r.incoming_data.push_back(variable.result);
  }
}

void begin_ray_shader(Reader& r) {
  for (const Id variable : r.incoming_data) copy_in(r, variable, Area::incoming);
  if (r.source.stage != Stage::any_hit && r.source.stage != Stage::closest_hit) return;
  for (const Id variable : r.hit_attributes) copy_in(r, variable, Area::attributes);
}

void end_ray_shader(Reader& r) {
  for (const Id variable : r.incoming_data) copy_out(r, variable, Area::incoming);
}

void read_verdict(Reader& r, const Instruction& in) {
  r.require_stage(Stage::any_hit);
  const auto verdict = in.opcode == spv::OpTerminateRayKHR ? abi::Verdict::accept_and_stop : abi::Verdict::ignore;
  end_ray_shader(r);
  library::store_call_data(r.b, Area::verdict, 0, r.b.u32(static_cast<uint32_t>(verdict)));
  r.b.instruction(Op::terminate);
}

bool read_shader_call(Reader& r, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpTraceRayKHR:
      require_stages(r, {Stage::ray_generation, Stage::closest_hit, Stage::miss});
      call_with(r, Op::trace_ray,
                {structure_operand(r, in[0]), r.unsigned32(in[1]), r.unsigned32(in[2]), r.unsigned32(in[3]),
                 r.unsigned32(in[4]), r.unsigned32(in[5]), r.float32(in[6], 3), r.float32(in[7]), r.float32(in[8], 3),
                 r.float32(in[9])},
                in[10]);
      break;
    case spv::OpExecuteCallableKHR:
      require_stages(r, {Stage::ray_generation, Stage::closest_hit, Stage::miss, Stage::callable});
      call_with(r, Op::execute_callable, {r.unsigned32(in[0])}, in[1]);
      break;
    case spv::OpReportIntersectionKHR: {
      r.require_stage(Stage::intersection);
      Value* t = r.float32(in[0]);
      r.define(report_intersection(r, t, r.unsigned32(in[1])));
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace tachylite::spirv

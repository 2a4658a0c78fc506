#include "compiler/library/ray_stage.h"

#include <algorithm>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"
#include "compiler/library/call_data.h"
#include "compiler/library/ray_instance.h"
#include "hw/abi/ray.h"
#include "hw/abi/ray_frame.h"

namespace tachylite::library {
namespace {

using abi::FrameHeader;
using abi::FrameHit;
using abi::InstanceRecord;
using abi::TracingFrame;
using ir::Area;
using ir::Attribute;
using ir::Builder;
using ir::Builtin;
using ir::KernelArgument;
using ir::kF32;
using ir::kU32;
using ir::kU64;
using ir::Op;
using ir::Stage;
using ir::Value;
using ir::Values;
using Call = RayShaderPart::Call;

constexpr uint32_t kPayloadAlignment = 16;
constexpr ir::Type kPoint = kF32.vector(3);

/// A place in the arena.
struct Place {
  Value* frame;
  uint32_t offset_bytes;
};

class RayStage {
 public:
  RayStage(ir::Shader& shader, const RayStageState& state)
      : shader_(shader), state_(state), stage_(shader.info.stage) {}

  void lower() {
    ir::Region& body = *shader_.entry().body;
    Builder b = Builder::at_start(body);
    Value* place_in_list = b.imul(b.invocation_index(), kWordBytes);
    arena_ = b.kernel_argument(KernelArgument::word0);
    frame_ = b.load_invariant(kU32, b.kernel_argument(KernelArgument::word1), place_in_list);
    next_part_ = &b.local(kU32, "next_part");
    b.store(*next_part_, b.u32(0));

    ir::rewrite(shader_, [&](Builder& at, ir::Instruction& instruction) { return lower(at, instruction); });
    if (state_.is_split != 0) {
      move_scratch_memory(shader_,
                          [&](Builder& at) { return std::array{arena_, at.iadd(frame_, state_.stack_offset_bytes)}; });
      shader_.info.scratch_bytes = 0;
    }
    if (suspends_) {
      b.move_to(body, body.last());
      Value* next_part = b.load(*next_part_);
      b.store_memory(b.kernel_argument(KernelArgument::word2), place_in_list, next_part,
                     {{Attribute::align, kWordBytes}});
    }
    shader_.info.stage = Stage::kernel;
  }

 private:
  /// Idle lanes have the frame of zeros, so any lane may load.
  Value* load(Builder& b, ir::Type type, Place place, bool is_constant = true) const {
    return b.load_memory(
        type, arena_, b.iadd(place.frame, place.offset_bytes),
        {{Attribute::align, kWordBytes}, {Attribute::reorderable, is_constant}, {Attribute::any_lane}});
  }

  void store(Builder& b, Place place, const Values& values) const {
    Values words;
    for (Value* value : values) {
      for (Value* word : b.components(b.reinterpret(value, kU32.vector(value->type().bytes() / kWordBytes))))
        words.push_back(word);
    }
    for (size_t first = 0; first < words.size(); first += ir::kMaxComponents) {
      const auto start = words.begin() + static_cast<ptrdiff_t>(first);
      Value* run = b.vec({start, start + std::min<ptrdiff_t>(ir::kMaxComponents, words.end() - start)});
      b.store_memory(arena_, b.iadd(place.frame, place.offset_bytes + first * kWordBytes), run,
                     {{Attribute::align, kWordBytes}});
    }
  }

  Value* header(Builder& b, ir::Type type, uint32_t offset_bytes) const {
    return load(b, type, {frame_, offset_bytes});
  }
  Place in_caller(Builder& b, uint32_t offset_bytes) const {
    return {header(b, kU32, offsetof(FrameHeader, caller)), offset_bytes};
  }
  /// In the hit that the shader runs for.
  Place in_hit(Builder& b, uint32_t offset_bytes) const {
    const uint32_t hit =
        stage_ == Stage::closest_hit ? offsetof(TracingFrame, trace.closest) : offsetof(TracingFrame, trace.candidate);
    return in_caller(b, hit + offset_bytes);
  }

  Place place_of(Builder& b, const ir::Instruction& access) const {
    const uint32_t offset_bytes = access.attributes.get(Attribute::offset);
    switch (access.attributes.get<Area>(Attribute::area)) {
      case Area::incoming: return {header(b, kU32, offsetof(FrameHeader, payload)), offset_bytes};
      case Area::outgoing: return {frame_, state_.payload_offset_bytes + offset_bytes};
      case Area::attributes: return in_hit(b, offsetof(FrameHit, attributes) + offset_bytes);
      case Area::verdict: return in_caller(b, offsetof(TracingFrame, trace.verdict));
      case Area::t_max: return in_caller(b, offsetof(TracingFrame, trace.ray.t_max));
      default: return {frame_, state_.stack_offset_bytes + offset_bytes};
    }
  }

  Value* ray_builtin(Builder& b, Builtin builtin) const {
    const auto from_caller = [&](ir::Type type, uint32_t offset_bytes) {
      return load(b, type, in_caller(b, offset_bytes));
    };
    switch (builtin) {
      case Builtin::world_ray_origin: return from_caller(kPoint, offsetof(TracingFrame, trace.ray.origin));
      case Builtin::world_ray_direction: return from_caller(kPoint, offsetof(TracingFrame, trace.ray.direction));
      case Builtin::ray_t_min: return from_caller(kF32, offsetof(TracingFrame, trace.ray.t_min));
      case Builtin::ray_t_max:
        return from_caller(kF32, stage_ == Stage::any_hit ? offsetof(TracingFrame, trace.candidate.t)
                                                          : offsetof(TracingFrame, trace.ray.t_max));
      case Builtin::ray_flags: return from_caller(kU32, offsetof(TracingFrame, trace.ray.flags));
      case Builtin::cull_mask: return b.iand(from_caller(kU32, offsetof(TracingFrame, trace.ray.cull_mask)), 0xff);
      default: return nullptr;
    }
  }

  Value* hit_builtin(Builder& b, Builtin builtin, uint32_t column) const {
    const InstanceLoader instance = [&](ir::Type type, uint32_t offset_bytes) {
      Value* address = load(b, kU64, in_hit(b, offsetof(FrameHit, instance)));
      return b.load_memory(type, address, offset_bytes, {{Attribute::align, kWordBytes}, {Attribute::reorderable}});
    };
    switch (builtin) {
      case Builtin::hit_kind: return load(b, kU32, in_hit(b, offsetof(FrameHit, kind)));
      case Builtin::primitive_id: return load(b, kU32, in_hit(b, offsetof(FrameHit, primitive)));
      case Builtin::geometry_index: return load(b, kU32, in_hit(b, offsetof(FrameHit, geometry)));
      case Builtin::instance_id: return instance(kU32, offsetof(InstanceRecord, index));
      case Builtin::instance_custom_index: return instance(kU32, offsetof(InstanceRecord, custom_index));
      case Builtin::object_to_world:
        return instance_matrix(b, instance, offsetof(InstanceRecord, object_to_world)).at(column);
      case Builtin::world_to_object:
        return instance_matrix(b, instance, offsetof(InstanceRecord, world_to_object)).at(column);
      case Builtin::object_ray_origin:
        return point_in_object_space(b, instance, ray_builtin(b, Builtin::world_ray_origin));
      case Builtin::object_ray_direction:
        return direction_in_object_space(b, instance, ray_builtin(b, Builtin::world_ray_direction));
      default: return nullptr;
    }
  }

  /// Null for one that the stage lacks.
  Value* builtin(Builder& b, const ir::Instruction& read) const {
    const auto builtin = read.attributes.get<Builtin>(Attribute::builtin);
    switch (builtin) {
      case Builtin::launch_id: return header(b, kU32.vector(3), offsetof(FrameHeader, launch_id));
      case Builtin::launch_size:
        return b.load_invariant(kU32.vector(3), b.kernel_argument(KernelArgument::parameters),
                                offsetof(abi::LaunchParameters, size));
      case Builtin::shader_record: return header(b, kU64, offsetof(FrameHeader, shader_record));
      default: break;
    }
    if (stage_ == Stage::ray_generation || stage_ == Stage::callable) return nullptr;
    if (Value* of_ray = ray_builtin(b, builtin)) return of_ray;
    return stage_ != Stage::miss ? hit_builtin(b, builtin, read.attributes.get(Attribute::index)) : nullptr;
  }

  ir::Rewritten suspend(Builder& b, const ir::Instruction& call, Place request, const Values& values) {
    store(b, request, values);
    b.store(*next_part_, b.u32(call.attributes.get(Attribute::index)));
    suspends_ = true;
    return ir::Rewritten::removed();
  }

  ir::Rewritten lower(Builder& b, ir::Instruction& instruction) {
    switch (instruction.op()) {
      case Op::load_builtin: return builtin(b, instruction);
      case Op::invocation_index: instruction.attributes.erase(Attribute::coherent); return ir::Rewritten::changed();
      case Op::stack_address: return b.iadd(arena_, b.u2u(b.iadd(frame_, state_.stack_offset_bytes), kU64));
      case Op::load_call_data: return load(b, instruction.type(), place_of(b, instruction), false);
      case Op::store_call_data:
        store(b, place_of(b, instruction), instruction.operands());
        return ir::Rewritten::removed();
      case Op::trace_ray: {
        const auto [structure, flags, cull_mask, offset, stride, miss, origin, t_min, direction, t_max] =
            instruction.sources<10>();
        return suspend(b, instruction, {frame_, offsetof(TracingFrame, trace)},
                       {structure, flags, cull_mask, origin, direction, t_min, t_max, offset, stride, miss});
      }
      case Op::execute_callable:
        return suspend(b, instruction, {frame_, offsetof(FrameHeader, callable_index)}, instruction.operands());
      case Op::report_intersection:
        return suspend(b, instruction, in_hit(b, offsetof(FrameHit, t)), instruction.operands());
      default: return nullptr;
    }
  }

  ir::Shader& shader_;
  const RayStageState& state_;
  const Stage stage_;
  Value* arena_ = nullptr;
  Value* frame_ = nullptr;
  ir::Variable* next_part_ = nullptr;
  bool suspends_ = false;
};

}  // namespace

RayShaderLayout ray_shader_layout(const ir::Shader& shader) {
  RayShaderLayout layout;
  for (const ir::Function* function : shader.functions) {
    layout.parts.push_back({.is_empty = function->body->first() == function->body->last()});
  }
  bool traces = false;
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) {
    const Op op = instruction.op();
    if (is_shader_call(op)) {
      const uint32_t part = instruction.attributes.get(Attribute::index);
      if (part == 0 || part >= layout.parts.size()) fail("{} has no function to resume at", ir::name_of(op));
      layout.parts[part].call = op == Op::trace_ray          ? Call::trace
                                : op == Op::execute_callable ? Call::callable
                                                             : Call::report;
      traces |= op == Op::trace_ray;
    }
    if (instruction.attributes.has(Attribute::area) &&
        instruction.attributes.get<Area>(Attribute::area) <= Area::outgoing) {
      const ir::Type type = op == Op::load_call_data ? instruction.type() : instruction.operand(0)->type();
      layout.payload_bytes =
          std::max(layout.payload_bytes, instruction.attributes.get(Attribute::offset) + type.bytes());
    }
  });
  RayStageState& state = layout.state;
  state.is_split = layout.parts.size() > 1 ? 1 : 0;
  state.stack_offset_bytes = traces ? sizeof(TracingFrame) : sizeof(FrameHeader);
  state.payload_offset_bytes =
      state.stack_offset_bytes + state.is_split * align_up(shader.info.scratch_bytes, kPayloadAlignment);
  return layout;
}

void lower_ray_stage(ir::Shader& shader, const RayStageState& state) { RayStage(shader, state).lower(); }

}  // namespace tachylite::library

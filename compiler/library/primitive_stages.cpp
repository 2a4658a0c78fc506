#include "compiler/library/primitive_stages.h"

#include <algorithm>
#include <bit>

#include "compiler/ir/rewrite.h"
#include "compiler/library/compute_stage.h"
#include "compiler/library/stage_values.h"
#include "compiler/library/vertex_outputs.h"
#include "compiler/passes/io_locations.h"
#include "hw/abi/raster_stages.h"

namespace tachylite::library {
namespace {

using abi::StageBatch;
using abi::VertexBatch;
using ir::Attribute;
using ir::Builtin;
using ir::kF32;
using ir::kU32;
using ir::kU64;
using ir::Op;
using ir::Value;

static_assert(offsetof(StageBatch, vertex) == 0, "vertex outputs are written as a vertex kernel writes them");

Value* address_parameter(ir::Builder& b, size_t offset_bytes) { return load_parameter(b, kU64, offset_bytes); }

/// Counted from the batch's first.
Value* invocation_number(ir::Builder& b) {
  Value* first = b.u2u(b.kernel_argument(ir::KernelArgument::word0), kU32);
  return b.iadd(first, b.invocation_index());
}

/// Turns what an invocation reads of its input primitive, and the records that it writes, into accesses to memory.
class StageMemory {
 public:
  /// `primitive` is its number in the batch, and `instance` the invocation's among those that share it.
  StageMemory(const ir::ShaderInfo& info, const StageState& state, Value* primitive, Value* instance)
      : info_(info), state_(state), primitive_(primitive), instance_(instance) {}

  ir::Rewritten lower(ir::Builder& b, const ir::Instruction& instruction) const {
    if (instruction.op() == Op::load_builtin) return builtin(b, instruction);
    if (instruction.op() != Op::load_record && instruction.op() != Op::store_record) return nullptr;

    const auto kind = instruction.attributes.get<ir::Record>(Attribute::record);
    const Place place = find_record(b, kind, instruction.operand(0));
    Value* offset = b.imul(place.number, place.layout.size_bytes());
    offset = b.iadd(offset, b.imul(instruction.operand(1), 4));
    offset = b.iadd(offset, place.layout.offset_bytes(instruction.attributes.get(Attribute::index)));
    Value* base = address_parameter(b, place.parameter_offset_bytes);
    if (instruction.op() == Op::load_record) {
      return b.load_memory(instruction.type(), base, offset, access(kind <= ir::Record::patch_input));
    }
    b.store_memory(base, offset, instruction.operand(2), access(false));
    return ir::Rewritten::removed();
  }

  Value* primitive_id(ir::Builder& b) const { return list_entry(b, offsetof(StageBatch, primitive_ids), primitive_); }

 private:
  struct Place {
    const RecordLayout& layout;
    size_t parameter_offset_bytes;
    Value* number;
  };

  ir::Attributes access(bool is_input) const {
    // A padded batch has no idle lane, whose primitive would lie past the last.
    const bool any_lane = is_input && info_.invocation_multiple > 1;
    return {{Attribute::align, 4}, {Attribute::reorderable, is_input}, {Attribute::any_lane, any_lane}};
  }

  Value* list_entry(ir::Builder& b, size_t parameter_offset_bytes, Value* index) const {
    Value* list = address_parameter(b, parameter_offset_bytes);
    return b.load_memory(kU32, list, b.imul(index, 4), access(true));
  }

  /// An index past the primitive's last vertex means the last.
  Value* corner(ir::Builder& b, Value* index, Value* count) const {
    Value* clamped = b.umin(index, b.isub(count, 1));
    return b.iadd(b.imul(primitive_, count), clamped);
  }

  Place find_record(ir::Builder& b, ir::Record kind, Value* index) const {
    switch (kind) {
      case ir::Record::input: {
        Value* number = corner(b, index, load_parameter(b, kU32, offsetof(StageBatch, input_vertices)));
        if (info_.stage != ir::Stage::tess_evaluation) number = list_entry(b, offsetof(StageBatch, corners), number);
        return {state_.input, offsetof(StageBatch, inputs), number};
      }
      case ir::Record::patch_input: return {state_.patch_input, offsetof(StageBatch, patch_inputs), primitive_};
      case ir::Record::output:
        return {state_.outputs.record, offsetof(VertexBatch, records),
                corner(b, index, b.u32(std::max(info_.output_vertices, 1U)))};
      default:
        return {state_.patch_output, offsetof(StageBatch, patch_outputs),
                corner(b, index, b.u32(std::max(info_.output_primitives, 1U)))};
    }
  }

  Value* builtin(ir::Builder& b, const ir::Instruction& load) const {
    switch (load.attributes.get<Builtin>(Attribute::builtin)) {
      case Builtin::primitive_id: return info_.stage < ir::Stage::task ? primitive_id(b) : nullptr;
      case Builtin::invocation_id: return instance_;
      case Builtin::patch_vertices: return load_parameter(b, kU32, offsetof(StageBatch, input_vertices));
      case Builtin::view_index: return load_parameter(b, kU32, offsetof(VertexBatch, view_index));
      case Builtin::draw_index: return load_parameter(b, kU32, offsetof(VertexBatch, draw_index));
      case Builtin::workgroup_count: return load_parameter(b, load.type(), offsetof(StageBatch, workgroup_count));
      default: return nullptr;
    }
  }

  const ir::ShaderInfo& info_;
  const StageState& state_;
  Value* primitive_;
  Value* instance_;
};

/// For a stage that runs `per_primitive` invocations on each primitive. Returns the invocation's number.
Value* lower_shared_primitives(ir::Shader& shader, const StageState& state, uint32_t per_primitive) {
  ir::Builder start = ir::Builder::at_start(*shader.entry().body);
  Value* number = invocation_number(start);
  Value* primitive = start.udiv(number, per_primitive);
  Value* instance = start.urem(number, per_primitive);
  if (shader.info.invocation_count != 0) {
    // The call is one primitive, and the back end gains from seeing so.
    primitive = start.udiv(start.u2u(start.kernel_argument(ir::KernelArgument::word0), kU32), per_primitive);
    instance = start.invocation_index();
  }
  const StageMemory memory(shader.info, state, primitive, instance);
  ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& instruction) { return memory.lower(b, instruction); });
  return number;
}

/// A geometry shader's output. `lower_gs_intrinsics` has counted the vertices of each stream.
class Emitter {
 public:
  Emitter(const ir::ShaderInfo& info, const RecordLayout& layout, Value* invocation)
      : info_(info), layout_(layout), invocation_(invocation) {}

  ir::Rewritten lower(ir::Builder& b, const ir::Instruction& instruction) {
    if (outputs_.take(b, instruction)) return ir::Rewritten::removed();
    if (instruction.op() != Op::emit_vertex && instruction.op() != Op::end_primitive) return nullptr;
    const uint32_t bit = 1 << instruction.attributes.get(Attribute::stream) % ir::kMaxStreams;
    if ((info_.streams_used & bit) == 0) return ir::Rewritten::removed();

    Value* run =
        b.iadd(b.imul(invocation_, std::popcount(info_.streams_used)), std::popcount(info_.streams_used & (bit - 1)));
    Value* first_record = b.imul(run, info_.output_vertices);
    Value* count = instruction.operand(0);
    if (instruction.op() == Op::emit_vertex) {
      b.if_then(b.ult(count, info_.output_vertices),
                [&] { outputs_.write_record(b, layout_, b.iadd(first_record, count)); });
      outputs_ = {};
    } else {
      end_strip(b, run, first_record, b.umin(count, info_.output_vertices));
    }
    return ir::Rewritten::removed();
  }

 private:
  void end_strip(ir::Builder& b, Value* run, Value* first_record, Value* count) const {
    Value* counts = address_parameter(b, offsetof(StageBatch, counts));
    b.store_memory(counts, b.imul(run, 4), count, {{Attribute::align, 4}});
    if (!layout_.has(passes::kEndsStripWord)) return;
    b.if_then(b.ine(count, 0), [&] {
      Value* last = b.imul(b.iadd(first_record, b.isub(count, 1)), layout_.size_bytes());
      Value* offset = b.iadd(last, layout_.offset_bytes(passes::kEndsStripWord));
      Value* records = address_parameter(b, offsetof(VertexBatch, records));
      b.store_memory(records, offset, b.u32(1), {{Attribute::align, 4}});
    });
  }

  const ir::ShaderInfo& info_;
  const RecordLayout& layout_;
  Value* invocation_;
  /// What was stored since the last vertex.
  VertexOutputs outputs_;
};

}  // namespace

void lower_control_stage(ir::Shader& shader, const StageState& state) {
  if (state.control_vertices != 0) shader.info.output_vertices = state.control_vertices;
  const uint32_t vertices = std::max(shader.info.output_vertices, 1U);
  if (shader.info.has_barrier) shader.info.invocation_count = vertices;
  lower_shared_primitives(shader, state, vertices);
  shader.info.stage = ir::Stage::kernel;
}

void lower_evaluation_stage(ir::Shader& shader, const StageState& state) {
  using abi::DomainPoints;
  const bool is_padded = !shader.info.writes_memory;
  shader.info.invocation_multiple = is_padded ? abi::kVertexPadding : 1;

  ir::Builder start = ir::Builder::at_start(*shader.entry().body);
  Value* points = address_parameter(start, offsetof(StageBatch, corners));
  const auto column = [&](ir::Type type, size_t offset_bytes, Value* index) {
    return start.load_invariant(type, points, start.iadd(start.imul(index, 4), offset_bytes));
  };
  Value* index = start.invocation_index();
  Value* group = is_padded ? start.ushr(index, std::countr_zero(abi::kPointsPerGroup)) : index;
  Value* patch = column(kU32, offsetof(DomainPoints, patch), group);
  Value* u = column(kF32, offsetof(DomainPoints, u), index);
  Value* v = column(kF32, offsetof(DomainPoints, v), index);
  // Either stage may name the domain, so it is known only at run time.
  Value* third = start.fsub(start.fsub(1.0f, u), v);
  Value* has_third = start.ine(start.kernel_argument(ir::KernelArgument::word0), 0);
  Value* coordinates = start.vec({u, v, start.select(has_third, third, 0.0f)});

  const StageMemory memory(shader.info, state, patch, start.u32(0));
  VertexOutputs outputs;
  outputs.set(passes::builtin_words(Builtin::primitive_id).first, memory.primitive_id(start));
  ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& instruction) -> ir::Rewritten {
    if (instruction.attributes.get<Builtin>(Attribute::builtin) == Builtin::tess_coord) return coordinates;
    return memory.lower(b, instruction);
  });
  outputs.take_and_write(shader, state.outputs);
  shader.info.stage = ir::Stage::kernel;
}

void lower_geometry_stage(ir::Shader& shader, const StageState& state) {
  Emitter emitter(shader.info, state.outputs.record, ir::Builder::at_start(*shader.entry().body).invocation_index());
  lower_shared_primitives(shader, state, shader.info.geometry_invocations);
  ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& instruction) { return emitter.lower(b, instruction); });
  shader.info.stage = ir::Stage::kernel;
}

void lower_mesh_stage(ir::Shader& shader, const StageState& state) {
  Value* zero = ir::Builder::at_start(*shader.entry().body).u32(0);
  const StageMemory memory(shader.info, state, zero, zero);
  ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& instruction) {
    if (instruction.op() != Op::set_mesh_outputs && instruction.op() != Op::launch_mesh) {
      return memory.lower(b, instruction);
    }
    // Every invocation says the same, or else the first one counts.
    b.if_then(b.ieq(b.invocation_index(), 0), [&] {
      Value* counts = address_parameter(b, offsetof(StageBatch, counts));
      b.store_memory(counts, 0, b.vec(instruction.operands()), {{Attribute::align, 4}});
    });
    return ir::Rewritten::removed();
  });
  lower_compute_stage(shader, {});
}

std::unique_ptr<ir::Shader> build_projection_stage(const StageState& state) {
  std::unique_ptr<ir::Shader> shader = ir::build_kernel([&](ir::Builder& b) {
    VertexOutputs outputs;
    const auto load = [&](const RecordLayout& layout, size_t parameter_offset_bytes, size_t column_offset_bytes) {
      Value* offset = b.imul(load_column(b, column_offset_bytes), layout.size_bytes());
      outputs.load_record(b, layout, address_parameter(b, parameter_offset_bytes), offset);
    };
    load(state.input, offsetof(StageBatch, inputs), offsetof(abi::VertexColumns, vertex_index));
    load(state.patch_input, offsetof(StageBatch, patch_inputs), offsetof(abi::VertexColumns, instance_index));
    outputs.write(b, state.outputs);
  });
  shader->info.invocation_multiple = abi::kVertexPadding;
  return shader;
}

}  // namespace tachylite::library

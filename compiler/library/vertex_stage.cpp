#include "compiler/library/vertex_stage.h"

#include "compiler/ir/rewrite.h"
#include "compiler/library/format_codec.h"
#include "compiler/library/stage_values.h"
#include "compiler/library/vertex_outputs.h"

namespace tachylite::library {
namespace {

using abi::VertexBatch;
using abi::VertexColumns;
using ir::Attribute;
using ir::Builtin;
using ir::kU32;
using ir::kU64;
using ir::Value;

static_assert(abi::kMaxVaryingLocations == ir::kMaxLocations && abi::kMaxVertexAttributes == ir::kMaxLocations);

/// Built-ins and attributes, all made at the start of the kernel.
class VertexInputs {
 public:
  VertexInputs(ir::Shader& shader, const VertexState& state) : b_(ir::Builder::at_start(*shader.entry().body)) {
    vertex_index_ = load_column(b_, offsetof(VertexColumns, vertex_index));
    instance_index_ = state.mixed_instances ? load_column(b_, offsetof(VertexColumns, instance_index))
                                            : parameter(offsetof(VertexBatch, instance_index));
    uint32_t streams = 0;
    for (uint32_t location = 0; location < abi::kMaxVertexAttributes; ++location) {
      if (state.attributes[location].format != 0) attributes_[location] = fetch(state.attributes[location], streams++);
    }
  }

  Value* attribute(ir::Builder& b, const ir::Instruction& load) const {
    Value* texel = attributes_.at(load.attributes.get(Attribute::location));
    return gather_input(b, load,
                        [&](uint32_t component) { return texel != nullptr ? b.extract(texel, component) : b.u32(0); });
  }

  Value* builtin(ir::Builder& b, const ir::Instruction& load) const {
    const auto field = [&](size_t offset_bytes) { return load_parameter(b, kU32, offset_bytes); };
    switch (load.attributes.get<Builtin>(Attribute::builtin)) {
      case Builtin::vertex_index: return vertex_index_;
      case Builtin::vertex_index_zero_based: return b.isub(vertex_index_, field(offsetof(VertexBatch, base_vertex)));
      case Builtin::instance_index: return instance_index_;
      case Builtin::base_vertex: return field(offsetof(VertexBatch, base_vertex));
      case Builtin::base_instance: return field(offsetof(VertexBatch, base_instance));
      case Builtin::draw_index: return field(offsetof(VertexBatch, draw_index));
      case Builtin::view_index: return field(offsetof(VertexBatch, view_index));
      default: return b.zero(load.type());
    }
  }

 private:
  Value* parameter(size_t offset_bytes) { return load_parameter(b_, kU32, offset_bytes); }

  Value* element_index(AttributeRate rate, Value* divisor) {
    if (rate == AttributeRate::vertex) return vertex_index_;
    if (rate == AttributeRate::instance) return instance_index_;
    Value* first = parameter(offsetof(VertexBatch, base_instance));
    Value* steps = b_.udiv(b_.isub(instance_index_, first), divisor);
    return b_.iadd(first, b_.select(b_.ieq(divisor, 0), 0, steps));
  }

  Value* fetch(const AttributeState& attribute, uint32_t stream) {
    using abi::AttributeStream;
    const abi::Format& format = abi::all_formats()[attribute.format];
    Value* streams = load_parameter(b_, kU64, offsetof(VertexBatch, streams));
    const auto field = [&](ir::Type type, size_t offset_bytes) {
      return b_.load_invariant(type, streams, stream * sizeof(AttributeStream) + offset_bytes);
    };
    Value* index = element_index(attribute.rate, field(kU32, offsetof(AttributeStream, divisor)));
    Value* present = b_.ult(index, field(kU32, offsetof(AttributeStream, element_count)));
    Value* offset = b_.select(present, b_.imul(index, field(kU32, offsetof(AttributeStream, stride_bytes))), 0);

    // Whole words are the cheapest to load; the bytes past the element are in the slack, and ignored.
    const ir::Type words_type = kU32.vector((format.block_bytes + 3) / 4);
    Value* words = b_.load_invariant(words_type, field(kU64, offsetof(AttributeStream, address)), offset);
    if (format.channels[0].bits < 32) words->definition()->attributes.set(ir::Attribute::align, 1);
    return unpack_texel(b_, format, b_.components(b_.select(present, words, 0)));
  }

  ir::Builder b_;
  Value* vertex_index_;
  Value* instance_index_;
  std::array<Value*, abi::kMaxVertexAttributes> attributes_{};
};

}  // namespace

void lower_vertex_stage(ir::Shader& shader, const VertexState& state) {
  const VertexInputs inputs(shader, state);
  ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& instruction) -> ir::Rewritten {
    if (instruction.op() == ir::Op::load_input) return inputs.attribute(b, instruction);
    return instruction.op() == ir::Op::load_builtin ? inputs.builtin(b, instruction) : nullptr;
  });

  VertexOutputs().take_and_write(shader, state.outputs);

  shader.info.invocation_multiple = shader.info.writes_memory ? 1 : abi::kVertexPadding;
  shader.info.stage = ir::Stage::kernel;
}

}  // namespace tachylite::library

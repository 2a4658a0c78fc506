#include "compiler/library/vertex_stage.h"

#include <algorithm>
#include <map>

#include "compiler/ir/rewrite.h"
#include "compiler/library/format_codec.h"
#include "compiler/library/stage_values.h"

namespace tachylite::library {
namespace {

using abi::VertexBatch;
using abi::VertexColumns;
using ir::Attribute;
using ir::Builtin;
using ir::kF32;
using ir::kU32;
using ir::kU64;
using ir::Value;

static_assert(abi::kMaxVaryingLocations == ir::kMaxLocations && abi::kMaxVertexAttributes == ir::kMaxLocations);

/// The address of the invocation's element in one of the VertexColumns.
std::pair<Value*, Value*> column_element(ir::Builder& b, size_t column_offset_bytes) {
  Value* column = b.iadd(load_parameter(b, kU64, offsetof(VertexBatch, columns)), column_offset_bytes);
  return {column, b.imul(b.invocation_index(), 4)};
}

Value* load_column(ir::Builder& b, size_t column_offset_bytes) {
  const auto [base, offset] = column_element(b, column_offset_bytes);
  return b.load_memory(kU32, base, offset, {{Attribute::reorderable}, {Attribute::any_lane}, {Attribute::align, 4}});
}

void store_column(ir::Builder& b, size_t column_offset_bytes, Value* value) {
  const auto [base, offset] = column_element(b, column_offset_bytes);
  b.store_memory(base, offset, value, {{Attribute::align, 4}});
}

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
    return unpack_texel(b_, format, b_.components(b_.select(present, words, 0)));
  }

  ir::Builder b_;
  Value* vertex_index_;
  Value* instance_index_;
  std::array<Value*, abi::kMaxVertexAttributes> attributes_{};
};

/// Collects the shader's outputs, and writes what the rasteriser needs of them.
class VertexOutputs {
 public:
  explicit VertexOutputs(const VertexState& state) : state_(state), record_(state.varyings.record_bytes() / 4) {}

  void take_output(ir::Builder& b, const ir::Instruction& store) {
    const uint32_t location = store.attributes.get(Attribute::location);
    uint32_t component = store.attributes.get(Attribute::component);
    for (Value* scalar : b.components(store.operand(0))) {
      if ((state_.varyings.components.at(location) >> component & 1) != 0) {
        record_[state_.varyings.offset_bytes(location, component) / 4] = to_word(b, scalar);
      }
      ++component;
    }
  }

  void take_builtin(const ir::Instruction& store) {
    builtins_[{store.attributes.get<Builtin>(Attribute::builtin), store.attributes.get(Attribute::index)}] =
        store.operand(0);
  }

  void write(ir::Builder& b, const ir::ShaderInfo& info) {
    Value* written_position = builtin(Builtin::position);
    const ir::Values position = b.components(written_position != nullptr ? written_position : b.zero(kF32.vector(4)));
    for (size_t i = 0; i < position.size(); ++i) {
      store_column(b, offsetof(VertexColumns, position) + i * sizeof(VertexColumns::Column<float>), position[i]);
    }
    write_optional_columns(b, info);

    code_ = b.u32(0);
    classify(b, position);
    project(b, position, info);
    add_distances(b, info);
    store_column(b, offsetof(VertexColumns, clip_code), code_);
    write_record(b);
  }

 private:
  Value* builtin(Builtin name, uint32_t index = 0) const {
    const auto found = builtins_.find({name, index});
    return found != builtins_.end() ? found->second : nullptr;
  }
  Value* builtin_or_zero(ir::Builder& b, Builtin name, ir::Type type, uint32_t index = 0) const {
    Value* value = builtin(name, index);
    return value != nullptr ? value : b.zero(type);
  }

  Value* viewport_index(ir::Builder& b) const {
    Value* last = load_parameter(b, kU32, offsetof(VertexBatch, last_viewport));
    return b.umin(builtin_or_zero(b, Builtin::viewport_index, kU32), last);
  }

  void write_optional_columns(ir::Builder& b, const ir::ShaderInfo& info) const {
    if (state_.point_size)
      store_column(b, offsetof(VertexColumns, point_size), builtin_or_zero(b, Builtin::point_size, kF32));
    if (info.builtins_written.has(Builtin::layer)) {
      store_column(b, offsetof(VertexColumns, layer), builtin_or_zero(b, Builtin::layer, kU32));
    }
    if (info.builtins_written.has(Builtin::viewport_index)) {
      store_column(b, offsetof(VertexColumns, viewport_index), viewport_index(b));
    }
  }

  void add_code(ir::Builder& b, Value* outside, uint32_t bit) { code_ = b.ior(code_, b.select(outside, bit, 0)); }

  void classify(ir::Builder& b, const ir::Values& position) {
    Value* w = position[3];
    Value* minus_w = b.fneg(w);
    add_code(b, b.flt(position[0], minus_w), abi::kClipLeft);
    add_code(b, b.flt(w, position[0]), abi::kClipRight);
    add_code(b, b.flt(position[1], minus_w), abi::kClipTop);
    add_code(b, b.flt(w, position[1]), abi::kClipBottom);
    add_code(b, b.flt(position[2], state_.negative_one_to_one ? minus_w : b.f32(0)), abi::kClipNear);
    add_code(b, b.flt(w, position[2]), abi::kClipFar);
  }

  void project(ir::Builder& b, const ir::Values& position, const ir::ShaderInfo& info) {
    using abi::ViewportTransform;
    Value* viewports = load_parameter(b, kU64, offsetof(VertexBatch, viewports));
    Value* viewport = info.builtins_written.has(Builtin::viewport_index)
                          ? b.imul(viewport_index(b), sizeof(ViewportTransform))
                          : b.u32(0);
    const auto transform = [&](Value* coordinate, size_t axis) {
      Value* scale = b.load_invariant(kF32, viewports, b.iadd(viewport, offsetof(ViewportTransform, scale) + axis * 4));
      Value* offset =
          b.load_invariant(kF32, viewports, b.iadd(viewport, offsetof(ViewportTransform, offset) + axis * 4));
      return b.ffma(coordinate, scale, offset);
    };

    Value* inverse_w = b.fdiv(1.0f, position[3]);
    Value* usable = b.flt(0.0f, position[3]);
    for (size_t axis = 0; axis < 2; ++axis) {
      Value* pixels = transform(b.fmul(position[axis], inverse_w), axis);
      usable = b.iand(usable, b.fle(abi::kGuardBandMin, pixels));
      usable = b.iand(usable, b.fle(pixels, abi::kGuardBandMax));
      record_[axis] = b.f2i_round(b.fmul(pixels, 1 << abi::kSubpixelBits));
    }
    add_code(b, b.inot(usable), abi::kClipGuardBand);
    // A true division, so that z = w lies exactly on the far plane, as a sky box needs.
    record_[offsetof(abi::ScreenVertex, z) / 4] = to_word(b, transform(b.fdiv(position[2], position[3]), 2));
    record_[offsetof(abi::ScreenVertex, inverse_w) / 4] = to_word(b, inverse_w);
  }

  void add_distances(ir::Builder& b, const ir::ShaderInfo& info) {
    const abi::Varyings& varyings = state_.varyings;
    uint32_t bit = abi::kClipFirstDistance;
    const auto add = [&](Builtin name, uint32_t count, uint32_t carried, uint32_t offset_bytes) {
      for (uint32_t i = 0; i < std::min(count, abi::kMaxClipCullDistances); ++i, bit <<= 1) {
        Value* distance = builtin_or_zero(b, name, kF32, i);
        add_code(b, b.flt(distance, 0.0f), bit);
        if (i < carried) record_[offset_bytes / 4 + i] = to_word(b, distance);
      }
    };
    add(Builtin::clip_distance, info.clip_distance_count, varyings.clip_distances, varyings.clip_offset_bytes());
    add(Builtin::cull_distance, info.cull_distance_count, varyings.cull_distances, varyings.cull_offset_bytes());
  }

  void write_record(ir::Builder& b) {
    std::ranges::replace(record_, static_cast<Value*>(nullptr), b.u32(0));
    Value* records = load_parameter(b, kU64, offsetof(VertexBatch, records));
    Value* record = b.imul(b.invocation_index(), record_.size() * 4);
    for (auto words = record_.begin(); words != record_.end(); words += 4) {
      Value* offset = b.iadd(record, (words - record_.begin()) * 4);
      b.store_memory(records, offset, b.vec({words, words + 4}), {{Attribute::align, 16}});
    }
  }

  const VertexState& state_;
  /// Each word, or null until it is known.
  ir::Values record_;
  std::map<std::pair<Builtin, uint32_t>, Value*> builtins_;
  Value* code_ = nullptr;
};

}  // namespace

void lower_vertex_stage(ir::Shader& shader, const VertexState& state) {
  const VertexInputs inputs(shader, state);
  ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& instruction) -> ir::Rewritten {
    if (instruction.op() == ir::Op::load_input) return inputs.attribute(b, instruction);
    return instruction.op() == ir::Op::load_builtin ? inputs.builtin(b, instruction) : nullptr;
  });

  VertexOutputs outputs(state);
  ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& instruction) -> ir::Rewritten {
    if (instruction.op() == ir::Op::store_output) {
      outputs.take_output(b, instruction);
    } else if (instruction.op() == ir::Op::store_builtin) {
      outputs.take_builtin(instruction);
    } else {
      return nullptr;
    }
    return ir::Rewritten::removed();
  });
  if (state.rasterize) {
    ir::Builder b = ir::Builder::before(*shader.entry().body->last());
    outputs.write(b, shader.info);
  }

  shader.info.invocation_multiple = shader.info.writes_memory ? 1 : abi::kVertexPadding;
  shader.info.stage = ir::Stage::kernel;
}

}  // namespace tachylite::library

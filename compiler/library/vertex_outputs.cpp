#include "compiler/library/vertex_outputs.h"

#include <algorithm>

#include "compiler/ir/rewrite.h"
#include "compiler/library/stage_values.h"
#include "compiler/passes/io_locations.h"
#include "compiler/passes/optimize.h"
#include "compiler/passes/passes.h"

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

/// The address of the invocation's element in one of the VertexColumns.
std::pair<Value*, Value*> column_element(ir::Builder& b, size_t column_offset_bytes) {
  Value* column = b.iadd(load_parameter(b, kU64, offsetof(VertexBatch, columns)), column_offset_bytes);
  return {column, b.imul(b.invocation_index(), 4)};
}

void store_column(ir::Builder& b, size_t column_offset_bytes, Value* value) {
  const auto [base, offset] = column_element(b, column_offset_bytes);
  b.store_memory(base, offset, value, {{Attribute::align, 4}});
}

/// The words are a multiple of four, and those that are null become zero.
void store_record(ir::Builder& b, ir::Values words, Value* number) {
  std::ranges::replace(words, static_cast<Value*>(nullptr), b.u32(0));
  Value* records = load_parameter(b, kU64, offsetof(VertexBatch, records));
  Value* record = b.imul(number, words.size() * 4);
  for (auto four = words.begin(); four != words.end(); four += 4) {
    Value* offset = b.iadd(record, (four - words.begin()) * 4);
    b.store_memory(records, offset, b.vec({four, four + 4}), {{Attribute::align, 16}});
  }
}

/// Finds a vertex's clip code and its place on the screen, and writes what the rasteriser needs.
class Projection {
 public:
  Projection(const VertexOutputs& outputs, const RasterOutputs& state)
      : outputs_(outputs), state_(state), record_(state.varyings.record_bytes() / 4) {}

  void write(ir::Builder& b) {
    ir::Values position(4);
    for (uint32_t i = 0; i < position.size(); ++i) {
      position[i] = b.bitcast(builtin(b, Builtin::position, i), kF32);
      store_column(b, offsetof(VertexColumns, position) + i * sizeof(VertexColumns::Column<float>), position[i]);
    }
    if (state_.point_size) store_column(b, offsetof(VertexColumns, point_size), builtin(b, Builtin::point_size));
    if (state_.layer) store_column(b, offsetof(VertexColumns, layer), builtin(b, Builtin::layer));
    if (state_.viewport_index) store_column(b, offsetof(VertexColumns, viewport_index), viewport_index(b));

    code_ = b.u32(0);
    classify(b, position);
    project(b, position);
    add_distances(b);
    store_column(b, offsetof(VertexColumns, clip_code), code_);
    add_varyings(b);
    store_record(b, record_, b.invocation_index());
  }

 private:
  Value* builtin(ir::Builder& b, Builtin name, uint32_t index = 0) const {
    return outputs_.word(b, passes::builtin_words(name).first + index);
  }

  Value* viewport_index(ir::Builder& b) const {
    Value* last = load_parameter(b, kU32, offsetof(VertexBatch, last_viewport));
    return b.umin(builtin(b, Builtin::viewport_index), last);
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

  void project(ir::Builder& b, const ir::Values& position) {
    using abi::ViewportTransform;
    Value* viewports = load_parameter(b, kU64, offsetof(VertexBatch, viewports));
    Value* viewport = state_.viewport_index ? b.imul(viewport_index(b), sizeof(ViewportTransform)) : b.u32(0);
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

  void add_distances(ir::Builder& b) {
    const abi::Varyings& varyings = state_.varyings;
    uint32_t bit = abi::kClipFirstDistance;
    const auto add = [&](Builtin name, uint32_t count, uint32_t carried, uint32_t offset_bytes) {
      for (uint32_t i = 0; i < count; ++i, bit <<= 1) {
        Value* distance = builtin(b, name, i);
        add_code(b, b.flt(b.bitcast(distance, kF32), 0.0f), bit);
        if (i < carried) record_[offset_bytes / 4 + i] = distance;
      }
    };
    add(Builtin::clip_distance, state_.clip_distances, varyings.clip_distances, varyings.clip_offset_bytes());
    add(Builtin::cull_distance, state_.cull_distances, varyings.cull_distances, varyings.cull_offset_bytes());
  }

  void add_varyings(ir::Builder& b) {
    const abi::Varyings& varyings = state_.varyings;
    size_t next = sizeof(abi::ScreenVertex) / 4;
    for (uint32_t word = 0; word < abi::kMaxVaryingLocations * 4; ++word) {
      if ((varyings.components[word / 4] >> word % 4 & 1) != 0) record_[next++] = outputs_.word(b, word);
    }
    if (varyings.primitive_id) record_[varyings.primitive_id_offset_bytes() / 4] = builtin(b, Builtin::primitive_id);
  }

  const VertexOutputs& outputs_;
  const RasterOutputs& state_;
  /// Each word, or null until it is known.
  ir::Values record_;
  Value* code_ = nullptr;
};

}  // namespace

Value* load_column(ir::Builder& b, size_t column_offset_bytes) {
  const auto [base, offset] = column_element(b, column_offset_bytes);
  return b.load_memory(kU32, base, offset, {{Attribute::reorderable}, {Attribute::any_lane}, {Attribute::align, 4}});
}

bool VertexOutputs::take(ir::Builder& b, const ir::Instruction& instruction) {
  passes::WordRange range{0, ir::kMaxLocations * 4};
  uint32_t word = passes::first_word(instruction.attributes);
  if (instruction.op() == ir::Op::store_builtin) {
    range = passes::builtin_words(instruction.attributes.get<Builtin>(Attribute::builtin));
    word = instruction.attributes.get(Attribute::index);
  } else if (instruction.op() != ir::Op::store_output) {
    return false;
  }
  for (Value* scalar : b.components(instruction.operand(0))) {
    if (word < range.count) set(range.first + word++, to_word(b, scalar));
  }
  return true;
}

void VertexOutputs::take_and_write(ir::Shader& shader, const OutputState& state) {
  ir::ShaderInfo next_stage{.inputs_read = state.raster.varyings.components};
  if (!state.to_rasterizer) std::copy_n(state.record.masks.begin(), ir::kMaxLocations, next_stage.inputs_read.begin());
  const bool has_unused = passes::remove_unused_varyings(shader, next_stage);
  ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& instruction) {
    return take(b, instruction) ? ir::Rewritten::removed() : nullptr;
  });
  ir::Builder end = ir::Builder::before(*shader.entry().body->last());
  write(end, state);
  // Before images are lowered, so that a fetch which only an unused output needs is never expanded.
  if (has_unused) passes::opt_dead_code(shader);
}

void VertexOutputs::load_record(ir::Builder& b, const RecordLayout& layout, Value* base, Value* offset) {
  Value* four = nullptr;
  for (uint32_t word = 0, kept = 0; word < ir::kRecordWords; ++word) {
    if (!layout.has(word)) continue;
    if (kept % 4 == 0) four = b.load_invariant(kU32.vector(4), base, b.iadd(offset, kept * 4));
    words_[word] = b.extract(four, kept++ % 4);
  }
}

void VertexOutputs::write_record(ir::Builder& b, const RecordLayout& layout, Value* number) const {
  ir::Values kept(layout.size_bytes() / 4);
  for (uint32_t word = 0, next = 0; word < ir::kRecordWords; ++word) {
    if (layout.has(word)) kept[next++] = words_[word];
  }
  store_record(b, kept, number);
}

void VertexOutputs::write(ir::Builder& b, const OutputState& state) const {
  if (state.to_rasterizer) {
    Projection(*this, state.raster).write(b);
  } else {
    write_record(b, state.record, b.invocation_index());
  }
}

Value* VertexOutputs::word(ir::Builder& b, uint32_t number) const {
  return words_.at(number) != nullptr ? words_[number] : b.u32(0);
}

}  // namespace tachylite::library

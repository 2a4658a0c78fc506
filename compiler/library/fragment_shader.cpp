#include "compiler/library/fragment_shader.h"

#include "compiler/ir/memory_access.h"
#include "compiler/ir/rewrite.h"
#include "compiler/library/stage_values.h"
#include "hw/abi/format.h"

namespace tachylite::library {
namespace {

using abi::FragmentBatch;
using ir::Attribute;
using ir::Builtin;
using ir::kF32;
using ir::kU32;
using ir::Op;
using ir::Value;

/// A shader writes the driver's own memory only to call a unit, which helpers do too.
bool writes_shared_state(const ir::Instruction& instruction) {
  if (instruction.op() == Op::image_store || instruction.op() == Op::image_atomic) return true;
  const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction);
  return access && access->action != ir::MemoryAccess::Action::load && access->space != ir::Space::scratch &&
         access->space != ir::Space::memory;
}

bool takes_derivatives(Op op) {
  return op == Op::ddx || op == Op::ddy || op == Op::image_sample || op == Op::image_lod;
}

/// What a helper gets from an atomic. The value is free, and this one lets it out of a compare-and-swap loop.
Value* helper_result(ir::Builder& b, const ir::Instruction& atomic) {
  const bool compares = atomic.attributes.get<ir::Atomic>(Attribute::atomic) == ir::Atomic::compare_exchange;
  Value* comparator = atomic.operands().back();
  return compares && comparator->type() == atomic.type() ? comparator : b.zero(atomic.type());
}

}  // namespace

FragmentShader::FragmentShader(ir::Shader& shader, const FragmentState& state)
    : state_(state), code_(shader.make_instruction(Op::block)) {
  for (ir::Instruction& instruction : *shader.entry().body) code_.body().insert(nullptr, instruction);
  survey();
}

void FragmentShader::survey() {
  ir::for_each_instruction(code_.body(), [&](const ir::Instruction& instruction) {
    const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction);
    has_loops_ |= instruction.op() == Op::loop;
    has_physical_addresses_ |= access && access->space == ir::Space::physical;
    if (instruction.has(ir::Property::CrossLane) && instruction.op() != Op::load_interpolated &&
        instruction.op() != Op::probe) {
      has_cross_lane_operations_ = true;
      has_subgroup_operations_ |= !takes_derivatives(instruction.op());
    }
  });
}

void FragmentShader::place(ir::Builder& b, const Fragment& fragment, Value* covered, Value* runs) {
  fragment_ = &fragment;
  weights_ = fragment.perspective_weights(b, fragment.shading_location(b));
  alive_ = &b.local(ir::kBool, "alive");
  b.store(*alive_, covered);
  b.if_then(runs, [&] { b.region().insert(nullptr, code_); });
  ir::for_each_instruction(code_.body(), [&](ir::Instruction& instruction) {
    ir::Builder before = ir::Builder::before(instruction);
    lower(before, instruction);
  });
}

void FragmentShader::lower(ir::Builder& b, ir::Instruction& instruction) {
  const auto replace = [&](Value* value) { ir::Rewritten(value).apply_to(instruction); };
  switch (instruction.op()) {
    case Op::load_input: {
      const uint32_t location = instruction.attributes.get(Attribute::location);
      return replace(gather_input(b, instruction, [&](uint32_t component) {
        return fragment_->flat(b, state_.varyings.offset_bytes(location, component));
      }));
    }
    case Op::load_interpolated: return replace(interpolated_input(b, instruction));
    case Op::load_builtin: return replace(builtin_input(b, instruction));
    case Op::is_helper: return replace(b.inot(b.load(*alive_)));
    case Op::store_output: store_output(b, instruction); break;
    case Op::store_builtin: {
      // Only the sample mask is an array, and its first word covers every sample.
      if (instruction.attributes.get(Attribute::index) != 0) break;
      ir::Variable*& variable = builtin_outputs_[instruction.attributes.get<Builtin>(Attribute::builtin)];
      if (variable == nullptr) variable = &b.local(instruction.operand(0)->type());
      b.store(*variable, instruction.operand(0));
      break;
    }
    case Op::demote: b.store(*alive_, b.boolean(false)); break;
    case Op::terminate: {
      b.store(*alive_, b.boolean(false));
      // Where nothing could tell, the lane goes on as a helper: the code after it then needs no mask, and its quad
      // keeps the derivatives that many programs take after a discard.
      ir::Instruction& around = *instruction.parent();
      if (minds_idle_lanes() || has_subgroup_operations_) {
        b.exit(code_);
      } else {
        ir::Values results;
        for (const Value* result : around.results()) results.push_back(b.undef(result->type()));
        b.exit(around, results);
      }
      break;
    }
    case Op::return_: b.exit(code_); break;
    default:
      if (writes_shared_state(instruction)) guard(b, instruction);
      return;
  }
  instruction.remove();
}

Value* FragmentShader::interpolated_input(ir::Builder& b, const ir::Instruction& load) const {
  const auto sampling = load.attributes.get<ir::Sampling>(Attribute::sampling);
  Fragment::Point point = fragment_->shading_location(b);
  if (sampling == ir::Sampling::centroid) point = fragment_->centroid(b);
  if (sampling == ir::Sampling::at_sample) point = fragment_->sample_location(b, load.operand(0));
  if (sampling == ir::Sampling::at_offset) {
    Value* from_corner = b.fadd(b.f2f(load.operand(0), kF32), 0.5f);
    point = {b.extract(from_corner, 0), b.extract(from_corner, 1)};
  }

  const auto interpolation = load.attributes.get<ir::Interpolation>(Attribute::interpolation);
  Fragment::Weights weights = weights_;
  if (interpolation == ir::Interpolation::noperspective) {
    weights = fragment_->linear_weights(b, point);
  } else if (sampling != ir::Sampling::center && sampling != ir::Sampling::sample) {
    weights = fragment_->perspective_weights(b, point);
  }
  return gather_input(b, load, [&](uint32_t component) {
    const uint32_t offset_bytes = state_.varyings.offset_bytes(load.attributes.get(Attribute::location), component);
    return interpolation == ir::Interpolation::flat ? fragment_->flat(b, offset_bytes)
                                                    : fragment_->interpolate(b, offset_bytes, weights);
  });
}

Value* FragmentShader::builtin_input(ir::Builder& b, const ir::Instruction& load) const {
  const Fragment& fragment = *fragment_;
  const abi::Varyings& varyings = state_.varyings;
  const uint32_t index = load.attributes.get(Attribute::index);
  const auto distance = [&](uint32_t count, uint32_t offset_bytes) {
    return index < count ? fragment.interpolate(b, offset_bytes + index * 4, weights_) : b.f32(0);
  };
  switch (load.attributes.get<Builtin>(Attribute::builtin)) {
    case Builtin::frag_coord: {
      const Fragment::Point point = fragment.shading_location(b);
      return b.vec({b.fadd(fragment.pixel().x, point.x), b.fadd(fragment.pixel().y, point.y),
                    fragment.evaluate(b, abi::kPlaneDepth, point), fragment.evaluate(b, abi::kPlaneInverseW, point)});
    }
    case Builtin::point_coord: return b.vec({weights_.second, weights_.third});
    case Builtin::front_facing:
      return b.ieq(fragment.primitive_field(b, kU32, offsetof(abi::Primitives, back_facing)), 0);
    case Builtin::primitive_id:
      if (varyings.primitive_id) return fragment.flat(b, varyings.primitive_id_offset_bytes());
      return fragment.primitive_field(b, kU32, offsetof(abi::Primitives, id));
    case Builtin::sample_id: return fragment.sample_id(b, 0);
    case Builtin::sample_position: {
      const Fragment::Point point = fragment.shading_location(b);
      return b.vec({point.x, point.y});
    }
    case Builtin::sample_mask: return index == 0 ? coverage_mask(b) : b.u32(0);
    case Builtin::helper_invocation: return b.inot(b.load(*alive_));
    case Builtin::layer: return load_parameter(b, kU32, offsetof(FragmentBatch, layer));
    case Builtin::view_index: return load_parameter(b, kU32, offsetof(FragmentBatch, view_index));
    case Builtin::viewport_index: return load_parameter(b, kU32, offsetof(FragmentBatch, viewport_index));
    case Builtin::clip_distance: return distance(varyings.clip_distances, varyings.clip_offset_bytes());
    case Builtin::cull_distance: return distance(varyings.cull_distances, varyings.cull_offset_bytes());
    default: return b.zero(load.type());
  }
}

Value* FragmentShader::coverage_mask(ir::Builder& b) const {
  Value* mask = b.u32(0);
  for (uint32_t sample = 0; sample < fragment_->sample_count(); ++sample) {
    mask = b.ior(mask, b.select(fragment_->coverage()[sample], b.ishl(1, fragment_->sample_id(b, sample)), 0));
  }
  return mask;
}

void FragmentShader::store_output(ir::Builder& b, const ir::Instruction& store) {
  const uint32_t location = store.attributes.get(Attribute::location);
  const uint32_t index = store.attributes.get(Attribute::index);
  if (location >= abi::kMaxColorAttachments) return;
  const bool is_signed = abi::all_formats()[state_.colors[location].format].numeric == abi::Numeric::sint;
  uint32_t component = store.attributes.get(Attribute::component);
  for (Value* scalar : b.components(store.operand(0))) {
    const OutputKey key{location, index, component++};
    if (key == OutputKey{0, 0, 3}) has_float_alpha_ = scalar->type().is_float();
    ir::Variable*& variable = outputs_[key];
    if (variable == nullptr) variable = &b.local(kU32);
    b.store(*variable, to_word(b, scalar, is_signed));
  }
}

void FragmentShader::guard(ir::Builder& b, ir::Instruction& write) const {
  const bool has_result = !write.results().empty();
  const ir::Uses uses = has_result ? write.result()->uses() : ir::Uses{};
  b.move_to(*write.region(), write.next());
  const ir::Values results = b.if_else(
      b.load(*alive_),
      [&] {
        b.region().insert(nullptr, write);
        return write.results();
      },
      [&] { return has_result ? ir::Values{helper_result(b, write)} : ir::Values{}; });
  for (const ir::Use& use : uses) use.user->set_operand(use.operand, results.front());
}

ir::Values FragmentShader::color(ir::Builder& b, uint32_t location, uint32_t index) const {
  ir::Values words;
  for (uint32_t component = 0; component < 4; ++component) {
    const auto found = outputs_.find({location, index, component});
    words.push_back(found != outputs_.end() ? b.load(*found->second) : b.u32(0));
  }
  return words;
}

Value* FragmentShader::alpha(ir::Builder& b) const {
  return has_float_alpha_ ? b.bitcast(color(b, 0, 0).back(), kF32) : nullptr;
}

Value* FragmentShader::builtin_output(ir::Builder& b, Builtin builtin) const {
  const auto found = builtin_outputs_.find(builtin);
  return found != builtin_outputs_.end() ? b.load(*found->second) : nullptr;
}

}  // namespace tachylite::library

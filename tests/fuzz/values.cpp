// Arithmetic and subgroup operations.
#include "compiler/ir/alu.h"
#include "tests/fuzz/generator.h"
#include "tests/passes/edge_values.h"

namespace tachylite::fuzz {
namespace {

using ir::Attribute;
using ir::Op;
using ir::Type;

/// Whether the operation can give `type` when its typed source is an `own`.
bool can_give(Op op, Type own, Type type) {
  const ir::OpInfo& info = ir::op_info(op);
  if (info.has(ir::Property::Inexact) || ir::alu_function(op, own, type) == nullptr) return false;
  if (op == Op::bitcast) return own.bits == type.bits;
  return info.has(ir::Property::Conversion) || ir::alu_result_type(op, own) == type;
}

}  // namespace

Type Generator::any_scalar() { return random_.among(scalars_); }

Type Generator::any_type() {
  const Type scalar = any_scalar();
  return random_.one_in(6) ? scalar.vector(2 + random_.below(3)) : scalar;
}

Type Generator::any_number() {
  const Type type = any_type();
  return type.is_bool() ? ir::kU32.vector(type.components) : type;
}

ir::Value* Generator::constant(Type type) {
  const std::vector<uint64_t> edges = tests::edge_values(type.scalar());
  ir::ConstantBits bits{};
  for (uint64_t& component : bits)
    component = type.is_uint() && random_.one_in(3) ? random_.below(17) : random_.among(edges);
  if (random_.one_in(2)) bits.fill(bits[0]);
  return b_.constant_bits(type, bits);
}

ir::Value* Generator::keep(ir::Value* value, Lanes lanes) {
  known_.push_back({value, lanes});
  return value;
}

ir::Value* Generator::value(Type type, Lanes lanes, unsigned depth) {
  if (depth > 0 && !random_.one_in(4)) return keep(arithmetic(type, lanes, depth - 1), lanes);
  if (random_.one_in(5)) return constant(type);
  if (type == ir::kU32 && random_.one_in(6)) {
    return lanes == Lanes::any ? b_.invocation_index() : b_.u2u(b_.kernel_argument(ir::KernelArgument::word2), type);
  }
  for (size_t index = known_.size(); index-- > 0;) {
    const Known& known = known_[index];
    if (known.value->type().scalar() != type.scalar() || known.lanes < lanes || !random_.one_in(3)) continue;
    if (known.value->type() == type) return known.value;
    if (type.components == 1) return b_.extract(known.value, random_.below(known.value->type().components));
  }
  if (!type.is_bool()) return keep(load_input(type, lanes), lanes);
  return b_.ilt(load_input(ir::kU32.vector(type.components), lanes), 0);
}

ir::Value* Generator::arithmetic(Type type, Lanes lanes, unsigned depth) {
  ir::Values sources;
  if (type.components > 1 && random_.one_in(3)) {
    while (sources.size() < type.components) sources.push_back(value(type.scalar(), lanes, depth));
    return b_.vec(sources);
  }
  Op op = Op::mov;
  Type own = ir::kVoid;
  do {
    op = random_.one_in(2) ? random_.among(favourites_)
                           : static_cast<Op>(random_.below(static_cast<size_t>(Op::const_)));
    own = any_scalar().vector(type.components);
    if (random_.one_in(2)) own = type;
  } while (!can_give(op, own, type));
  for (int index = 0; index < ir::op_info(op).operand_count; ++index) {
    const Type source = ir::alu_source_type(op, index, own);
    sources.push_back(index > 0 && random_.one_in(3) ? constant(source) : value(source, lanes, depth));
  }
  if (ir::op_info(op).has(ir::Property::Conversion))
    return b_.convert(op, op == Op::bitcast ? without_nan(sources[0]) : sources[0], type);
  return b_.alu(op, std::vector<ir::Operand>(sources.begin(), sources.end()));
}

/// Most random booleans are nearly always the same, and would leave branches untested.
ir::Value* Generator::condition(Lanes lanes) {
  if (random_.one_in(3)) return value(ir::kBool, lanes);
  if (lanes == Lanes::any && random_.one_in(3))
    return keep(b_.ult(b_.invocation_index(), random_.below(invocation_count_ + 1)));
  ir::Value* mixed = b_.ixor(value(ir::kU32, lanes, 1), 1);
  return keep(b_.ine(b_.iand(mixed, random_.among({1, 1, 2, 3, 8})), 0), lanes);
}

ir::Values Generator::values(const std::vector<Slot>& slots) {
  ir::Values made;
  for (const Slot& slot : slots)
    made.push_back(value(slot.type, slot.lanes == Lanes::uniform ? slot.lanes : any_lanes(), random_.below(2)));
  return made;
}

/// A NaN's bits are not defined, so none is ever looked at.
ir::Value* Generator::without_nan(ir::Value* value) {
  return value->type().is_float() ? b_.select(b_.feq(value, value), value, 7.0) : value;
}

void Generator::observe(ir::Value* value) {
  ir::Value* hash = b_.load(*hash_);
  for (ir::Value* scalar : b_.components(without_nan(value))) {
    ir::Value* bits = scalar->type().is_float() ? b_.bitcast(scalar, scalar->type().as_uint()) : scalar;
    if (bits->type().bits == 64) bits = b_.iadd(b_.imul(b_.ushr(bits, 32), 3), bits);
    ir::Value* word = b_.u2u(bits, ir::kU32);
    hash = b_.iadd(b_.imul(hash, 31), word);
  }
  b_.store(*hash_, hash);
}

/// What comes from an inactive lane is any value, so it is replaced with zero.
ir::Value* Generator::lane_exchange(Type type) {
  const Op op = random_.among({Op::shuffle, Op::shuffle, Op::quad_swizzle, Op::read_lane, Op::shuffle_xor,
                               Op::shuffle_up, Op::shuffle_down, Op::quad_broadcast});
  const uint32_t pattern = random_.below(256);
  ir::Value* source = value(type, any_lanes());
  ir::Value* own = b_.iand(b_.invocation_index(), subgroup_size_ - 1);
  ir::Value* other = op == Op::shuffle ? value(ir::kU32, any_lanes())
                                       : b_.u32(pattern % (op == Op::quad_broadcast ? 4 : subgroup_size_));
  ir::Value* lane = op == Op::shuffle ? b_.iand(other, subgroup_size_ - 1) : other;
  if (op == Op::shuffle_xor) lane = b_.ixor(own, other);
  if (op == Op::shuffle_up) lane = b_.isub(own, other);
  if (op == Op::shuffle_down) lane = b_.iadd(own, other);
  if (op == Op::quad_swizzle) lane = b_.iand(b_.ushr(pattern, b_.imul(b_.iand(own, 3), 2)), 3);
  if (op == Op::quad_swizzle || op == Op::quad_broadcast) lane = b_.iadd(b_.iand(own, ~3U), lane);
  ir::Value* read = op == Op::quad_swizzle ? b_.value(op, type, {source}, {{Attribute::pattern, pattern}})
                                           : b_.value(op, type, {source, other});
  ir::Value* active = b_.value(Op::ballot, ir::kU64, {b_.boolean(true)});
  ir::Value* is_active = b_.ine(b_.iand(b_.ushr(active, lane), 1), 0);
  return b_.select(is_active, read, b_.zero(type));
}

ir::Value* Generator::subgroup_operation() {
  const Type type = any_type();
  const Op op =
      random_.among({Op::ballot, Op::vote_any, Op::vote_all, Op::vote_equal, Op::elect, Op::read_first, Op::shuffle,
                     Op::shuffle, Op::reduce, Op::reduce, Op::inclusive_scan, Op::exclusive_scan, Op::any_in_batch});
  if (op == Op::shuffle) return keep(lane_exchange(type));
  if (op == Op::elect) return keep(b_.value(op, ir::kBool));
  if (op <= Op::vote_all || op == Op::any_in_batch) {
    ir::Value* truth = condition(any_lanes());
    ir::Value* result = b_.value(op, op == Op::ballot ? ir::kU64 : ir::kBool, {truth});
    return keep(op == Op::any_in_batch ? b_.iand(result, truth) : result);
  }
  ir::Value* source = value(type, any_lanes());
  if (op == Op::vote_equal || op == Op::read_first)
    return keep(b_.value(op, op == Op::vote_equal ? ir::kBool : type, {source}));
  ir::Attributes attributes;
  attributes.set(Attribute::operation,
                 type.is_float() ? random_.among({Op::fadd, Op::fmul, Op::fmin, Op::fmax})
                 : type.is_bool() || random_.one_in(4)
                     ? random_.among({Op::iand, Op::ior, Op::ixor})
                     : random_.among({Op::iadd, Op::imul, Op::umin, Op::umax, Op::imin, Op::imax}));
  if (op == Op::reduce && random_.one_in(2)) attributes.set(Attribute::cluster, 1 << random_.below(4));
  ir::Value* combined = b_.value(op, type, {source}, attributes);
  // The sign of a zero depends on the order of each pair, which is left open.
  return keep(type.is_float() ? b_.fadd(combined, 0.0) : combined);
}

}  // namespace tachylite::fuzz

// Leaves the few subgroup operations that back ends have, each on a scalar.
#include "base/bits.h"
#include "compiler/ir/rewrite.h"
#include "compiler/options.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/quads.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Builtin;
using ir::kBool;
using ir::kU32;
using ir::kU64;
using ir::Op;
using ir::Value;

class Lowering {
 public:
  Lowering(ir::Builder& b, uint32_t size, const compiler::SubgroupLowering& options)
      : b_(b), size_(size), options_(options) {}

  Value* lower(const ir::Instruction& instruction) {
    switch (instruction.op()) {
      case Op::load_builtin: return builtin(instruction.attributes.get<Builtin>(Attribute::builtin));
      case Op::elect: return elect();
      case Op::vote_any:
      case Op::vote_all: return options_.votes ? vote(instruction.op(), instruction.operand(0)) : nullptr;
      case Op::vote_equal: return vote_equal(instruction.operand(0));
      default: break;
    }
    if (!needs_work(instruction)) return nullptr;
    ir::Values scalars = b_.components(instruction.operand(0));
    for (Value*& scalar : scalars) scalar = lower_scalar(instruction, scalar);
    return b_.vec(scalars);
  }

 private:
  bool is_size_known() const { return size_ != 0; }
  Value* lane() {
    if (!is_size_known()) return b_.load_builtin(Builtin::subgroup_invocation, kU32);
    return b_.urem(b_.invocation_index(), size_);
  }
  /// A bit for each of the subgroup's lanes.
  Value* all_lanes(ir::Type type) {
    if (is_size_known()) return b_.constant(type, low_bits(size_));
    Value* unused = b_.isub(type.bits, b_.load_builtin(Builtin::subgroup_size, kU32));
    return b_.ushr(b_.all_ones(type), unused);
  }
  Value* ballot(Value* condition) { return b_.value(Op::ballot, kU64, {condition}); }

  Value* builtin(Builtin builtin) {
    switch (builtin) {
      case Builtin::subgroup_size: return is_size_known() ? b_.u32(size_) : nullptr;
      case Builtin::subgroup_invocation: return is_size_known() ? lane() : nullptr;
      case Builtin::subgroup_eq_mask: return mask(1, false);
      case Builtin::subgroup_ge_mask: return mask(~uint64_t{0}, false);
      case Builtin::subgroup_gt_mask: return mask(~uint64_t{1}, false);
      case Builtin::subgroup_le_mask: return mask(~uint64_t{1}, true);
      case Builtin::subgroup_lt_mask: return mask(~uint64_t{0}, true);
      default: return nullptr;
    }
  }

  /// Lane 0's mask, moved up to this lane.
  Value* mask(uint64_t first, bool inverted) {
    const ir::Type type = size_ > 32 || !is_size_known() ? kU64 : kU32;
    Value* shift = lane();
    Value* moved = b_.ishl(b_.constant(type, first), shift);
    Value* lanes = inverted ? b_.inot(moved) : moved;
    Value* words = b_.reinterpret(b_.iand(lanes, all_lanes(type)), kU32.vector(type.bits / 32));
    return b_.vec({words, b_.zero(kU32.vector(4 - words->type().components))});
  }

  Value* elect() {
    Value* own = lane();
    return b_.ieq(own, read_first(own));
  }

  Value* vote(Op op, Value* condition) {
    if (!options_.votes) return b_.value(op, kBool, {condition});
    return op == Op::vote_any ? b_.ine(ballot(condition), 0) : b_.ieq(ballot(b_.inot(condition)), 0);
  }

  Value* vote_equal(Value* value) {
    ir::Values scalars = b_.components(value);
    for (Value*& scalar : scalars)
      scalar = b_.alu(value->type().is_float() ? Op::feq : Op::ieq, {scalar, read_first(scalar)});
    return vote(Op::vote_all, b_.combine(Op::iand, b_.vec(scalars)));
  }

  bool is_awkward(ir::Type type) const {
    return (type.is_bool() && options_.boolean_shuffles) || (type.bits == 64 && options_.wide_shuffles);
  }

  bool spans_subgroup(uint32_t cluster) const { return is_size_known() && cluster >= size_; }

  /// Of the operations that work on each component alike.
  bool needs_work(const ir::Instruction& instruction) const {
    const uint32_t cluster = instruction.attributes.get(Attribute::cluster);
    switch (instruction.op()) {
      case Op::quad_swizzle:
        if (options_.quads) return true;
        [[fallthrough]];
      case Op::read_first:
      case Op::shuffle: return instruction.type().components > 1 || is_awkward(instruction.type());
      case Op::reduce:
      case Op::inclusive_scan:
      case Op::exclusive_scan: return instruction.type().components > 1 || cluster == 1 || spans_subgroup(cluster);
      case Op::read_lane:
      case Op::shuffle_xor:
      case Op::shuffle_up:
      case Op::shuffle_down:
      case Op::quad_broadcast: return true;
      default: return false;
    }
  }

  Value* lower_scalar(const ir::Instruction& instruction, Value* scalar) {
    switch (instruction.op()) {
      case Op::read_first: return read_first(scalar);
      case Op::shuffle: return shuffle(scalar, instruction.operand(1));
      // The lanes agree, though no analysis may be able to tell.
      case Op::read_lane: return shuffle(scalar, read_first(instruction.operand(1)));
      case Op::shuffle_xor: return shuffle(scalar, b_.ixor(lane(), instruction.operand(1)));
      case Op::shuffle_up: return shuffle(scalar, b_.isub(lane(), instruction.operand(1)));
      case Op::shuffle_down: return shuffle(scalar, b_.iadd(lane(), instruction.operand(1)));
      case Op::quad_broadcast: return quad_broadcast(scalar, instruction.operand(1));
      case Op::quad_swizzle: return swizzle(scalar, instruction.attributes);
      default: return reduce(instruction, scalar);
    }
  }

  Value* reduce(const ir::Instruction& instruction, Value* scalar) {
    ir::Attributes attributes = instruction.attributes;
    if (attributes.get(Attribute::cluster) == 1) return scalar;
    if (spans_subgroup(attributes.get(Attribute::cluster))) attributes.erase(Attribute::cluster);
    return b_.value(instruction.op(), scalar->type(), {scalar}, attributes);
  }

  Value* in_halves(Value* wide, const std::function<Value*(Value*)>& read) {
    ir::Values halves = b_.components(b_.reinterpret(wide, kU32.vector(2)));
    for (Value*& half : halves) half = read(half);
    return b_.reinterpret(b_.vec(halves), wide->type());
  }

  Value* read_first(Value* scalar) {
    if (scalar->constant()) return scalar;
    if (!is_awkward(scalar->type())) return b_.value(Op::read_first, scalar->type(), {scalar});
    if (scalar->type().is_bool()) return shuffle(scalar, b_.find_lsb(ballot(b_.boolean(true))));
    return in_halves(scalar, [&](Value* half) { return read_first(half); });
  }

  Value* shuffle(Value* scalar, Value* source) {
    if (!is_awkward(scalar->type())) return b_.value(Op::shuffle, scalar->type(), {scalar, source});
    if (!scalar->type().is_bool()) return in_halves(scalar, [&](Value* half) { return shuffle(half, source); });
    Value* votes = ballot(scalar);
    return b_.ine(b_.iand(b_.ushr(votes, is_size_known() ? b_.urem(source, size_) : source), 1), 0);
  }

  Value* shuffle_in_quad(Value* scalar, Value* quad_lane) {
    Value* first = b_.iand(lane(), ~3U);
    return shuffle(scalar, b_.ior(first, b_.iand(quad_lane, 3)));
  }

  Value* swizzle(Value* scalar, const ir::Attributes& attributes) {
    if (!options_.quads && !is_awkward(scalar->type())) {
      return b_.value(Op::quad_swizzle, scalar->type(), {scalar}, attributes);
    }
    Value* shift = b_.imul(b_.iand(lane(), 3), 2);
    return shuffle_in_quad(scalar, b_.ushr(attributes.get(Attribute::pattern), shift));
  }

  Value* quad_broadcast(Value* scalar, Value* quad_lane) {
    const std::optional<uint64_t> known = quad_lane->constant();
    if (!known || options_.quads || is_awkward(scalar->type())) return shuffle_in_quad(scalar, quad_lane);
    const uint32_t source = *known % 4;
    return quad_swizzle(b_, scalar, {source, source, source, source});
  }

  ir::Builder& b_;
  uint32_t size_;
  const compiler::SubgroupLowering& options_;
};

}  // namespace

bool lower_subgroups(ir::Shader& shader, uint32_t subgroup_size, const compiler::SubgroupLowering& options) {
  return ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& instruction) {
    return Lowering(b, subgroup_size, options).lower(instruction);
  });
}

}  // namespace tachylite::passes

// OpenCL's ids, sizes and pointers have 64 bits, of which an access needs the low 32. This computes in 32 bits what is
// known to fit them, and whatever only has its low half used.
#include "compiler/passes/constructs.h"
#include "compiler/passes/optimize.h"
#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::kU32;
using ir::kU64;
using ir::Op;
using ir::Value;
using ir::Values;

Value* low_half(ir::Builder& b, Value* value) { return b.u2u(value, kU32); }

bool fits_unsigned(const Value* value) { return upper_bound(value) <= UINT32_MAX; }

bool fits_signed(const Value* value) {
  const Value* extended = source_of(value, Op::i2i);
  if (extended != nullptr && extended->type().bits <= 32) return true;
  const std::optional<uint64_t> known = value->constant();
  return known ? sign_extend(*known, 32) == static_cast<int64_t>(*known) : upper_bound(value) <= INT32_MAX;
}

/// The high half of a value whose low half is plainly zero, or else null. LLVM extends a sign by shifting up and down.
Value* high_half(ir::Builder& b, Value* value) {
  const auto is_high = [](uint64_t bits) { return (bits & UINT32_MAX) == 0; };
  if (const WithConstant shift = with_constant(value, Op::ishl); shift && shift.k % 64 >= 32) {
    return b.ishl(low_half(b, shift.x), shift.k % 32);
  }
  if (const WithConstant product = with_constant(value, Op::imul); product && is_high(product.k)) {
    return b.imul(low_half(b, product.x), product.k >> 32);
  }
  const WithConstant sum = with_constant(value, Op::iadd);
  Value* rest = sum && is_high(sum.k) && sum.x->defined_by(Op::iadd) == nullptr ? high_half(b, sum.x) : nullptr;
  return rest != nullptr ? b.iadd(rest, sum.k >> 32) : nullptr;
}

Value* narrow_fitting(ir::Builder& b, const ir::Instruction& alu) {
  if (!alu.has(ir::Property::Alu) || alu.operand(0)->type() != kU64) return nullptr;
  const Op op = alu.op();
  Value* x = alu.operand(0);
  if (op == Op::u2f && fits_unsigned(x)) return b.u2f(low_half(b, x), alu.type());
  if (op == Op::i2f && fits_signed(x)) return b.i2f(low_half(b, x), alu.type());
  if (alu.operands().size() != 2) return nullptr;
  Value* y = alu.operand(1);
  const auto on_halves = [&](Op narrow) {
    Value* first = low_half(b, x);
    return b.alu(narrow, {first, low_half(b, y)});
  };
  const bool are_unsigned = fits_unsigned(x) && fits_unsigned(y);
  const bool are_signed = fits_signed(x) && fits_signed(y);
  const uint64_t count = y->constant().value_or(64);
  switch (op) {
    // Extending a sign keeps the unsigned order too.
    case Op::ieq:
    case Op::ine:
    case Op::ult:
    case Op::ule: return are_unsigned || are_signed ? on_halves(op) : nullptr;
    case Op::ilt:
    case Op::ile:
      return are_signed ? on_halves(op) : are_unsigned ? on_halves(op == Op::ilt ? Op::ult : Op::ule) : nullptr;
    case Op::umin:
    case Op::umax: return are_unsigned ? b.u2u(on_halves(op), kU64) : nullptr;
    // A quotient by zero is all ones.
    case Op::udiv:
    case Op::urem: return are_unsigned && y->constant().value_or(0) != 0 ? b.u2u(on_halves(op), kU64) : nullptr;
    case Op::ushr:
      // A pointer's tag, which is a constant on each side.
      if (const ir::Instruction* choice = x->defined_by(Op::select); choice != nullptr && count == 32) {
        Value* first = b.ushr(choice->operand(1), y);
        return b.select(choice->operand(0), first, b.ushr(choice->operand(2), y));
      }
      return count < 32 && are_unsigned ? b.u2u(on_halves(op), kU64) : nullptr;
    case Op::ishr: {
      Value* high = count <= 32 ? high_half(b, x) : nullptr;
      return high != nullptr ? b.ishl(b.i2i(high, kU64), 32 - count) : nullptr;
    }
    default: return nullptr;
  }
}

/// Whether the low half of its result follows from those of its operands.
bool keeps_halves_apart(const ir::Instruction& instruction) {
  switch (instruction.op()) {
    case Op::ishl: return instruction.operand(1)->constant().has_value();
    case Op::iadd:
    case Op::isub:
    case Op::imul:
    case Op::ineg:
    case Op::iand:
    case Op::ior:
    case Op::ixor:
    case Op::inot:
    case Op::select: return true;
    default: return instruction.has(ir::Property::Construct);
  }
}

class Narrower {
 public:
  explicit Narrower(ir::Shader& shader) : shader_(shader), is_narrow_(shader.value_count()) {}

  bool run() {
    ir::for_each_instruction(shader_, [&](const ir::Instruction& instruction) {
      if (!keeps_halves_apart(instruction)) return;
      add_candidates(instruction.results());
      if (instruction.op() == Op::loop) add_candidates(instruction.body().parameters());
    });
    ir::for_each_instruction(shader_, [&](const ir::Instruction& user) {
      if (!needs_high_halves(user)) return;
      for (Value* operand : user.operands()) keep_wide(operand);
    });
    std::erase_if(candidates_, [&](const Value* value) { return !is_narrow_[value->id()]; });
    for (Value* value : candidates_) value->set_type(kU32);
    if (candidates_.empty()) return false;
    ir::rewrite(shader_, [&](ir::Builder& b, ir::Instruction& user) { return narrow_operands(b, user); });
    return true;
  }

 private:
  void add_candidates(const Values& values) {
    for (Value* value : values) {
      if (value->type() != kU64) continue;
      is_narrow_[value->id()] = true;
      candidates_.push_back(value);
    }
  }

  static bool is_jump(const ir::Instruction& user) { return user.op() == Op::exit || user.op() == Op::continue_; }

  /// Whatever becomes of its results.
  static bool needs_high_halves(const ir::Instruction& user) {
    if (is_jump(user) || user.has(ir::Property::Construct)) return false;
    if (user.op() == Op::u2u || user.op() == Op::i2i) return user.type().bits > 32;
    return !keeps_halves_apart(user);
  }

  void keep_wide(Value* first) {
    for (Values pending = {first}; !pending.empty();) {
      const Value* value = pending.back();
      pending.pop_back();
      if (!is_narrow_[value->id()]) continue;
      is_narrow_[value->id()] = false;
      const ir::Instruction* definition = value->definition();
      const bool is_merged = definition == nullptr || definition->has(ir::Property::Construct);
      for (Value* source : is_merged ? merged_values(*value) : definition->operands()) pending.push_back(source);
    }
  }

  /// What an operand flows into.
  static const Value* destination(const ir::Instruction& user, size_t operand) {
    if (user.op() == Op::exit) return user.target()->results()[operand];
    if (user.op() == Op::continue_) return user.target()->body().parameters()[operand];
    if (user.op() == Op::loop) return user.body().parameters()[operand];
    return user.has(ir::Property::Alu) && keeps_halves_apart(user) ? user.result() : nullptr;
  }

  ir::Rewritten narrow_operands(ir::Builder& b, ir::Instruction& user) const {
    for (size_t index = 0; index < user.operands().size(); ++index) {
      const Value* to = destination(user, index);
      if (to == nullptr || !is_narrow_[to->id()]) continue;
      if (user.operand(index)->type() == kU64) user.set_operand(index, low_half(b, user.operand(index)));
      if (user.op() == Op::ishl && *user.operand(1)->constant() % 64 >= 32) return b.u32(0);
    }
    return nullptr;
  }

  ir::Shader& shader_;
  std::vector<bool> is_narrow_;
  std::vector<Value*> candidates_;
};

}  // namespace

bool opt_narrow_integers(ir::Shader& shader) {
  bool progress = ir::rewrite(shader, narrow_fitting);
  // What those rewrites left unused would keep its operands wide.
  if (progress) opt_dead_code(shader);
  progress |= Narrower(shader).run();
  return progress;
}

}  // namespace tachylite::passes

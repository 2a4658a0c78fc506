#include "compiler/backends/libresoc/builder.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "base/bits.h"
#include "compiler/ir/alu.h"

namespace tachylite::libresoc::backend {
namespace {

using machine::definition;
using machine::literal;
using machine::use;

/// Unprefixed instructions reach the first 32 registers of a file. Shaders need fewer floats than that to be scalars.
constexpr uint16_t kScalarGprs = 32;
constexpr uint16_t kScalarFprs = 16;

// A run moves as one, so each class has a file of its own in which a place counts as one register.
void describe_registers(machine::Function& function, uint32_t lanes) {
  using machine::places_between;
  // Only the last three can be predicates. r0 and r12 are the encoder's; r1, r2 and r31 are base addresses.
  std::vector<uint16_t> gprs = {4, 5, 6, 7, 8, 9, 11};
  std::ranges::copy(places_between(13, 30, 1, 1), std::back_inserter(gprs));
  gprs.insert(gprs.end(), {30, 10, 3});
  function.files = {{8, 0}, {8 * lanes}, {8}, {8 * lanes}, {8}};
  function.classes = {{gpr, 1, gprs, 3},
                      {gpr_run, 1, places_between(kScalarGprs, kRegisterCount, lanes, lanes)},
                      {fpr, 1, places_between(0, kScalarFprs, 1, 1)},
                      {fpr_run, 1, places_between(kScalarFprs, kRegisterCount, lanes, lanes)},
                      {condition, 1, {0}}};
}

Class class_of(const Value& value) {
  if (value.is_in_fpr()) return value.is_vector() ? fpr_run : fpr;
  return value.is_vector() ? gpr_run : gpr;
}

}  // namespace

machine::Operand Condition::operand() const {
  machine::Operand operand = use(reg);
  operand.value = bit + (varies ? kFieldPerLane : 0);
  return operand;
}

Value as(Value value, ir::Type type) {
  if (type.bits < value.type.bits) value.is_extended = false;
  // A constant's register holds all of the bits that it had.
  if (value.bits) *value.bits &= low_bits(type.bits);
  value.type = type;
  return value;
}

Builder::Builder(MachineCode& code) : code_(code) {
  describe_registers(code.function, code.lanes);
  start(new_block());
}

void Builder::start(machine::BlockId block, bool is_cold) {
  current_ = block;
  recent_.clear();
  code_.function.order.push_back(block);
  code_.function.blocks[block].is_cold = is_cold;
}

void Builder::jump(machine::BlockId target) { code_.function.blocks[current_].successors = {target}; }

void Builder::branch(const Condition& condition, machine::BlockId taken, machine::BlockId otherwise) {
  add(Kind::effect, Opcode::bc, {literal(condition.is_negated ? kIfClear : kIfSet), condition.operand()});
  code_.function.blocks[current_].successors = {taken, otherwise};
}

void Builder::branch_if(const Condition& condition, machine::BlockId taken) {
  const machine::BlockId otherwise = new_block();
  branch(condition, taken, otherwise);
  start(otherwise);
}

Value Builder::new_value(ir::Type type, bool varies) {
  Value value{.type = type.scalar(), .varies = varies};
  value.reg = code_.function.add_register(class_of(value));
  return value;
}

Condition Builder::new_condition(bool varies) {
  return {.reg = code_.function.add_register(condition), .varies = varies};
}

Value Builder::intern(ir::Type type, bool varies, std::vector<uint64_t> bits) {
  Value value{.type = type.scalar(), .varies = varies, .is_extended = true};
  std::vector<uint64_t> key = bits;
  key.push_back(class_of(value));
  machine::Reg& reg = constants_[std::move(key)];
  if (reg == machine::Reg::none) {
    reg = code_.function.add_register(class_of(value), static_cast<uint32_t>(code_.constants.size()));
    code_.constants.push_back(std::move(bits));
  }
  value.reg = reg;
  return value;
}

Value Builder::constant(ir::Type type, uint64_t bits) {
  bits &= low_bits(type.bits);
  uint64_t held = type.is_bool() ? 0 - bits : bits;
  if (type.scalar() == ir::kF32) {
    // As `lfs` widens it: a signalling NaN stays one.
    const bool is_special = (bits & 0x7f800000) == 0x7f800000;
    held = is_special ? (bits >> 31) << 63 | uint64_t{0x7ff} << 52 | (bits & low_bits(23)) << 29
                      : std::bit_cast<uint64_t>(ir::float_from_bits(bits, ir::kF32));
  }
  Value value = intern(type, false, {held});
  value.bits = bits;
  return value;
}

Value Builder::real(double number) { return constant(ir::kF64, std::bit_cast<uint64_t>(number)); }

Value Builder::lane_constants(const std::function<uint32_t(uint32_t lane)>& of_lane) {
  std::vector<uint64_t> bits(lanes());
  for (uint32_t lane = 0; lane < lanes(); ++lane) bits[lane] = of_lane(lane);
  return intern(ir::kU32, true, std::move(bits));
}

Value Builder::lanes_where(const std::function<bool(uint32_t lane)>& holds) {
  uint64_t bits = 0;
  for (uint32_t lane = 0; lane < lanes(); ++lane) bits |= uint64_t{holds(lane)} << lane;
  return intern(ir::kBool, true, {bits});
}

Value Builder::all_lanes() { return intern(ir::kBool, true, {low_bits(lanes())}); }

void Builder::add(Kind kind, Opcode opcode, std::initializer_list<machine::Operand> operands,
                  const Predicate& predicate, unsigned modifiers) {
  machine::Instruction instruction{.kind = kind, .modifiers = modifiers, .opcode = static_cast<uint16_t>(opcode)};
  for (const machine::Operand& operand : operands) instruction.add(operand);
  if (predicate) instruction.add({.role = machine::Operand::Role::use, .special = true, .reg = predicate->reg});
  code_.function.blocks[current_].instructions.push_back(instruction);
}

const Builder::Computed* Builder::made_by(const Value& value, Opcode opcode) const {
  const auto found = std::ranges::find(recent_, value.reg, &Computed::result);
  return found != recent_.end() && found->opcode == opcode ? &*found : nullptr;
}

Value Builder::compute(Opcode opcode, ir::Type type, std::initializer_list<Source> sources) {
  constexpr size_t kRemembered = 32;
  Value result{.type = type.scalar(), .varies = std::ranges::any_of(sources, &Source::varies)};
  const Predicate lanes = result.is_vector() ? arithmetic_lanes : std::nullopt;
  const machine::Reg mask = lanes ? lanes->reg : machine::Reg::none;
  const auto same = std::ranges::find_if(recent_, [&](const Computed& each) {
    return each.opcode == opcode && each.mask == mask && std::ranges::equal(each.sources, sources);
  });
  if (same != recent_.end()) {
    result.reg = same->result;
    return result;
  }

  result = new_value(type, result.varies);
  add(Kind::pure, opcode, {definition(result.reg)}, lanes);
  machine::Instruction& instruction = code_.function.blocks[current_].instructions.back();
  for (const Source& source : sources) instruction.add(source.operand);
  if (recent_.size() == kRemembered) recent_.pop_front();
  recent_.push_back({opcode, result.reg, mask, sources});
  return result;
}

Value Builder::compute_extended(Opcode opcode, ir::Type type, std::initializer_list<Source> sources) {
  Value result = compute(opcode, type, sources);
  result.is_extended = true;
  return result;
}

void Builder::undefine(const Value& variable) { add(Kind::undefined, {}, {definition(variable.reg)}); }

void Builder::forget(const Value& variable) {
  std::erase_if(recent_, [&](const Computed& each) {
    return each.mask == variable.reg ||
           std::ranges::any_of(each.sources, [&](const Source& source) { return source.operand.reg == variable.reg; });
  });
}

void Builder::assign(const Value& variable, const Value& source) {
  forget(variable);
  if (variable.is_vector() == source.is_vector()) {
    add(Kind::copy, {}, {definition(variable.reg), use(source.reg)});
  } else if (variable.is_in_fpr()) {
    add(Kind::pure, Opcode::fmr, {definition(variable.reg), use(source.reg)});
  } else if (source.bits && *source.bits <= INT16_MAX) {
    add(Kind::pure, Opcode::addi, {definition(variable.reg), literal(0), literal(*source.bits)});
  } else {
    add(Kind::pure, Opcode::or_, {definition(variable.reg), use(source.reg), use(source.reg)});
  }
}

void Builder::assign_in(const Value& variable, const Value& source, const Value& mask, bool is_inverted) {
  if (variable.type.is_bool()) {
    return assign(variable, is_inverted ? select(mask, variable, source) : select(mask, source, variable));
  }
  forget(variable);
  // These moves have a single predicate, so with a scalar destination they are conditional moves.
  add(Kind::pure, variable.is_in_fpr() ? Opcode::fcpsgn : Opcode::or_,
      {machine::update(variable.reg), use(source.reg), use(source.reg)}, mask, is_inverted ? inverted_mask : 0);
}

Value Builder::copy(const Value& source) {
  const Value result = new_value(source.type, source.varies);
  assign(result, source);
  return result;
}

Value Builder::spread(const Value& source) {
  if (source.varies || source.type.is_bool()) return source;
  Value result = new_value(source.type, true);
  assign(result, source);
  result.is_extended = source.is_extended;
  return result;
}

}  // namespace tachylite::libresoc::backend

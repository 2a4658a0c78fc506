#include "compiler/backends/intel/builder.h"

#include <algorithm>
#include <bit>

#include "base/bits.h"

namespace tachylite::intel::backend {
namespace {

using machine::Reg;
using Kind = machine::Instruction::Kind;

constexpr size_t kRemembered = 24;

Type hardware_type(ir::Type type, bool is_signed) {
  constexpr Type kIntegers[2][4] = {{Type::ub, Type::uw, Type::ud, Type::uq}, {Type::b, Type::w, Type::d, Type::q}};
  if (type.is_bool()) return Type::uw;
  if (type.is_float()) return type.bits == 16 ? Type::hf : type.bits == 32 ? Type::f : Type::df;
  return kIntegers[is_signed ? 1 : 0][std::countr_zero(type.scalar_bytes())];
}

unsigned element_bytes(ir::Type type) { return type.bits == 64 ? 8 : 4; }

/// The whole of each lane's element, for an instruction that only moves it.
Source raw(const Value& value) {
  if (value.has_modifier() || value.type.is_bool()) return value;
  return {value, value.type.bits == 64 ? Type::uq : Type::ud};
}

Operand region_of(const Source& source) {
  const Value& value = source.value;
  return {.file = File::general,
          .type = source.type,
          .number = static_cast<uint8_t>(value.offset_bytes / kRegisterBytes),
          .offset_bytes = static_cast<uint8_t>(value.offset_bytes % kRegisterBytes),
          .region = strided(value.stride_bytes / size_of(source.type)),
          .negate = value.negate,
          .absolute = value.absolute};
}

/// There are no immediate bytes, and only a move has room for a qword.
std::optional<Operand> as_immediate(Opcode opcode, const Source& source) {
  const uint64_t bits = *source.value.bits;
  const unsigned size = size_of(source.type);
  if (source.value.type.is_bool()) return immediate(Type::uw, bits != 0 ? 0xffff : 0);
  if (is_float(source.type)) {
    return size < 8 || opcode == Opcode::mov ? std::optional(immediate(source.type, bits)) : std::nullopt;
  }
  const bool is_negative = is_signed(source.type) && sign_extend(bits, 8 * size) < 0;
  const uint64_t number = is_negative ? sign_extend(bits, 8 * size) : bits;
  if (is_negative && sign_extend(number, 32) == static_cast<int64_t>(number)) return immediate(Type::d, number);
  if (number <= INT32_MAX && is_signed(source.type)) return immediate(Type::d, number);
  if (number <= UINT32_MAX && !is_signed(source.type)) return immediate(Type::ud, number);
  return opcode == Opcode::mov ? std::optional(immediate(source.type, number)) : std::nullopt;
}

machine::Operand in_field(machine::Operand operand, int32_t field) {
  operand.value = field;
  return operand;
}

}  // namespace

Value constant(ir::Type type, uint64_t bits) { return {.type = type.scalar(), .bits = bits & low_bits(type.bits)}; }

Value as(Value value, ir::Type type, unsigned offset_bytes) {
  if (value.bits) return constant(type, *value.bits >> 8 * offset_bytes);
  value.type = type;
  value.offset_bytes += offset_bytes;
  return value;
}

Value negated(Value value) {
  if (!value.bits) {
    value.negate = !value.negate;
    return value;
  }
  if (value.type.is_uint()) return constant(value.type, 0 - *value.bits);
  return constant(value.type, *value.bits ^ uint64_t{1} << (value.type.bits - 1));
}

Source::Source(const Value& value) : value(value), type(hardware_type(value.type, false)) {}

Source signed_if(bool is_signed, const Value& value) { return {value, hardware_type(value.type, is_signed)}; }

Builder::Builder(MachineCode& code) : code_(code) {
  machine::Function& function = code.function;
  function.files = {{.spill_bytes = kRegisterBytes}, {.spill_bytes = kRegisterBytes}, {.spill_bytes = kRegisterBytes}};
  for (uint8_t size = 1; size <= scalar; ++size) function.classes.push_back({.file = vectors, .size = size});
  function.classes.insert(function.classes.end(), {{.file = scalars}, {.file = scalars, .size = 2}, {.file = flags}});
  start(new_block());
}

void Builder::start(machine::BlockId block) {
  current_ = block;
  code_.function.order.push_back(block);
  recent_.clear();
  active_lanes_.reset();
}

void Builder::finish(std::vector<machine::BlockId> successors) {
  code_.function.blocks[current_].successors = std::move(successors);
}

void Builder::branch(Opcode opcode, std::vector<machine::BlockId> successors, const std::optional<Value>& predicate,
                     machine::BlockId uip) {
  Instruction instruction = opcode == Opcode::jmpi ? unmasked(opcode, 1) : masked(opcode);
  instruction.uip = static_cast<int32_t>(uip);
  Operands operands{.predicate = predicate, .has_effect = true};
  // As with an `if`, the channels that a forward `goto` takes are those that fail its predicate.
  if (opcode == Opcode::goto_) operands.predicate = negated(predicate.value_or(constant(ir::kBool, 1)));
  add(instruction, std::move(operands), Action::branch);
  finish(std::move(successors));
}

unsigned Builder::registers_for(unsigned element_bytes, bool varies) const {
  // A message has room for at least eight channels.
  return element_bytes * (varies ? lanes() : 8) / kRegisterBytes;
}

Value Builder::new_run(unsigned registers, ir::Type type, bool varies) {
  return {.reg = code_.function.add_register(static_cast<uint8_t>(registers - 1)),
          .type = type.scalar(),
          .varies = varies,
          .stride_bytes = static_cast<uint8_t>(varies ? element_bytes(type) : 0)};
}

Value Builder::new_value(ir::Type type, bool varies) {
  if (type.is_bool()) return {.reg = code_.function.add_register(flag), .type = ir::kBool, .varies = varies};
  return new_variable(type, varies);
}

Value Builder::new_variable(ir::Type type, bool varies) {
  if (varies && !type.is_bool()) return new_run(registers_for(element_bytes(type), true), type, true);
  const Reg reg = code_.function.add_register(type.bits == 64 ? wide_scalar : scalar);
  return {.reg = reg, .type = type.scalar(), .varies = varies};
}

void Builder::undefine(const Value& variable) {
  instructions().push_back(machine::Instruction{.kind = Kind::undefined}.add(machine::definition(variable.reg)));
}

void Builder::assign(const Value& variable, const Value& source) {
  const auto class_of = [&](const Value& value) { return code_.function[value.reg].register_class; };
  if (source.reg != Reg::none && class_of(source) == class_of(variable) && source.offset_bytes == 0 &&
      source.stride_bytes == variable.stride_bytes && !source.has_modifier()) {
    instructions().push_back(
        machine::Instruction{.kind = Kind::copy}.add(machine::definition(variable.reg)).add(machine::use(source.reg)));
  } else if (source.type.is_bool()) {
    add(unmasked(source.negate ? Opcode::not_ : Opcode::mov, 1),
        {.destination = variable, .sources = {source.negate ? negated(source) : source}});
  } else {
    add(form(Opcode::mov, variable.varies),
        {.destination = Source(variable, raw(source).type), .sources = {raw(source)}});
  }
}

void Builder::assign_masked(const Value& variable, const Value& source, const std::optional<Value>& predicate) {
  add(masked(Opcode::mov), {.destination = Source(variable, raw(source).type),
                            .sources = {raw(source)},
                            .predicate = predicate,
                            .keeps = true});
}

bool Builder::retarget(const Value& variable, const Value& source) {
  if (!fills_its_place(source) || source.stride_bytes != variable.stride_bytes) return false;
  for (auto instruction = instructions().rbegin(); instruction != instructions().rend(); ++instruction) {
    for (machine::Operand& operand : instruction->operands()) {
      if (operand.reg == variable.reg) return false;
      if (operand.reg != source.reg) continue;
      if (operand.reads() || instruction->is_renaming() || code_.forms[instruction->modifiers].no_mask) return false;
      operand = in_field(machine::update(variable.reg), operand.value);
      std::erase_if(recent_, [&](const Computed& computed) { return computed.result.reg == source.reg; });
      return true;
    }
  }
  return false;
}

Value Builder::lasting(const Value& boolean) {
  if (boolean.reg == Reg::none || bank_of(boolean) != flags) return boolean;
  const Value kept = new_variable(ir::kBool, boolean.varies);
  assign(kept, boolean);
  // The rest of this block still finds it in its flag.
  if (!boolean.negate) remember({unmasked(Opcode::mov, 1), {kept}, {}, boolean});
  return kept;
}

Value Builder::in_flag(const Value& boolean) {
  if (boolean.reg != Reg::none && bank_of(boolean) == flags) return boolean;
  if (boolean.negate) return negated(in_flag(negated(boolean)));
  return compute(Opcode::mov, ir::kBool, {boolean});
}

Value Builder::without_modifiers(const Value& source) {
  if (!source.has_modifier()) return source;
  if (source.type.is_bool()) return compute(Opcode::not_, ir::kBool, {negated(source)});
  return compute(Opcode::mov, source.type, {source});
}

Value Builder::packed(const Value& source) {
  if (!source.varies || source.stride_bytes == element_bytes(source.type)) return source;
  return compute(Opcode::mov, source.type, {source});
}

bool Builder::fills_its_place(const Value& value) const {
  const unsigned bytes = element_bytes(value.type);
  return value.reg != Reg::none &&
         code_.function[value.reg].register_class + 1u == registers_for(bytes, value.varies) &&
         value.offset_bytes == 0 && value.stride_bytes == (value.varies ? bytes : 0) && !value.has_modifier();
}

Value Builder::in_registers(const Value& source, bool varies) {
  if (source.varies == varies && fills_its_place(source)) return source;
  const Value run = new_run(registers_for(element_bytes(source.type), varies), source.type, varies);
  assign(run, source);
  return run;
}

Value Builder::apart_from(const Value& other, const Value& run) {
  if (run.reg != other.reg) return run;
  // A copy would be coalesced.
  const Value moved = new_value(run.type, true);
  add(masked(Opcode::mov), {.destination = raw(moved), .sources = {raw(run)}});
  return moved;
}

Value Builder::collect(std::span<const Value> parts, bool varies) {
  if (parts.size() == 1) return in_registers(parts[0], varies);
  unsigned registers = 0;
  for (const Value& part : parts) registers += registers_for(element_bytes(part.type), varies);
  const Value run = new_run(registers, parts[0].type, varies);
  machine::Instruction instruction{.kind = Kind::collect};
  instruction.add(machine::definition(run.reg));
  for (const Value& part : parts) instruction.add(machine::use(in_registers(part, varies).reg));
  instructions().push_back(instruction);
  return run;
}

std::vector<Value> Builder::split(const Value& run, unsigned count) {
  if (count == 1) return {run};
  std::vector<Value> parts;
  machine::Instruction instruction{.kind = Kind::split};
  for (unsigned part = 0; part < count; ++part) {
    parts.push_back(new_run(registers_for(element_bytes(run.type), run.varies), run.type, run.varies));
    instruction.add(machine::definition(parts.back().reg));
  }
  instructions().push_back(instruction.add(machine::use(run.reg)));
  return parts;
}

Instruction Builder::masked(Opcode opcode) const { return {.opcode = opcode, .size = static_cast<uint8_t>(lanes())}; }

Instruction Builder::unmasked(Opcode opcode, unsigned size) {
  return {.opcode = opcode, .size = static_cast<uint8_t>(size), .no_mask = true};
}

Instruction Builder::form(Opcode opcode, bool varies) const {
  return varies && masks_arithmetic ? masked(opcode) : unmasked(opcode, varies ? lanes() : 1);
}

Value Builder::constant_in_register(const Value& constant) {
  const bool is_wide = constant.type.bits == 64;
  const uint64_t bits = constant.type.is_bool() ? 0xffff * *constant.bits : *constant.bits;
  Reg& reg = constants_[{bits, is_wide}];
  if (reg == Reg::none) {
    reg = code_.function.add_register(is_wide ? wide_scalar : scalar, static_cast<uint32_t>(code_.constants.size()));
    code_.constants.push_back(bits);
  }
  return {.reg = reg, .type = constant.type};
}

/// Only the last of one or two sources can be an immediate.
Operand Builder::source_operand(const Instruction& instruction, Source& source, size_t sources_after) {
  if (source.value.bits) {
    const std::optional<Operand> literal = as_immediate(instruction.opcode, source);
    if (literal && sources_after == 0 && instruction.format() != Format::ternary) return *literal;
    source.value = constant_in_register(source.value);
  }
  return region_of(source);
}

void Builder::add(Instruction instruction, Operands operands, Action action) {
  machine::Instruction made{.kind = operands.has_effect ? Kind::effect : Kind::pure, .opcode = action};
  const bool is_send = info(instruction.opcode).pipe == Pipe::send;
  // An instruction of two registers runs as two halves, and the first must not write what the second reads.
  bool is_early = is_send || action == gather;
  for (size_t index = 0; index < operands.sources.size(); ++index) {
    Source& source = operands.sources[index];
    const Operand operand = source_operand(instruction, source, operands.sources.size() - 1 - index);
    // A message's operands are only the numbers of registers.
    if (is_send) instruction.src[index].number = operand.number;
    if (!is_send) instruction.src[index] = operand;
    if (source.value.reg == Reg::none) continue;
    made.add(in_field(machine::use(source.value.reg), static_cast<int32_t>(index)));
    is_early |= operands.destination && bank_of(source.value) == vectors &&
                source.value.stride_bytes != operands.destination->value.stride_bytes;
  }
  if (operands.predicate) {
    const Value predicate = in_flag(*operands.predicate);
    instruction.predicate = Predicate::normal;
    instruction.invert_predicate = predicate.negate;
    if (!operands.flag) made.add(in_field(machine::use(predicate.reg), flag_field));
  }
  const auto written = [&](Reg reg, bool early) {
    return operands.keeps ? machine::update(reg) : early ? machine::early_definition(reg) : machine::definition(reg);
  };
  if (operands.flag) made.add(in_field(written(operands.flag->reg, false), flag_field));
  if (operands.destination) {
    Operand operand = region_of(*operands.destination);
    operand.region = {0, 1, std::max<uint8_t>(operand.region.vertical, 1)};
    // A result that is narrower than its sources keeps their alignment.
    if (!is_send && instruction.size == 1) {
      operand.region.horizontal = std::max(size_of(execution_type(instruction)) / size_of(operand.type), 1u);
    }
    if (is_send) instruction.dst.number = operand.number;
    if (!is_send) instruction.dst = operand;
    made.add(in_field(written(operands.destination->value.reg, is_early), destination_field));
  }
  made.modifiers = static_cast<uint32_t>(code_.forms.size());
  code_.forms.push_back(instruction);
  instructions().push_back(made);
}

void Builder::remember(Computed computed) {
  recent_.push_front(std::move(computed));
  if (recent_.size() > kRemembered) recent_.pop_back();
}

const Builder::Computed* Builder::made(const Value& value) const {
  const auto found = std::ranges::find(recent_, value.reg, [](const Computed& each) { return each.result.reg; });
  return found != recent_.end() ? &*found : nullptr;
}

Value Builder::compute(Instruction instruction, ir::Type type, std::vector<Source> sources,
                       const std::optional<Value>& predicate, bool is_signed) {
  const bool varies = (predicate && predicate->varies) ||
                      std::ranges::any_of(sources, [](const Source& source) { return source.value.varies; });
  const bool compares = instruction.opcode == Opcode::cmp;
  const Instruction shape = form(instruction.opcode, varies && (compares || !type.is_bool()));
  instruction.size = compares ? lanes() : shape.size;
  instruction.no_mask = shape.no_mask;
  if (compares) instruction.dst = null(size_of(sources[0].type) > 1 ? sources[0].type : Type::uw);
  for (const Computed& computed : recent_) {
    if (computed.sources == sources && computed.instruction == instruction && computed.predicate == predicate &&
        computed.result.type == type) {
      return computed.result;
    }
  }

  const bool reads_qwords = !type.is_bool() && size_of(sources[0].type) == 8;
  const Value result = as(new_value(reads_qwords ? ir::kU64 : type, varies), type);
  Operands operands{.sources = sources, .predicate = predicate};
  if (compares) {
    operands.flag = result;
  } else {
    // Narrow integers are written as dwords, which have fewer rules.
    operands.destination = signed_if(is_signed, type.is_uint() && type.bits < 32 ? as(result, ir::kU32) : result);
  }
  add(instruction, std::move(operands));
  remember({instruction, std::move(sources), predicate, result});
  return result;
}

Value Builder::gather_lanes(const Value& source, const Value& byte_offsets) {
  const Value whole = in_registers(source, true);
  const Value result = new_value(source.type, byte_offsets.varies);
  if (byte_offsets.bits) {
    Value lane = as(whole, source.type, static_cast<unsigned>(*byte_offsets.bits));
    lane.varies = false;
    lane.stride_bytes = 0;
    assign(result, lane);
    return result;
  }
  add(form(Opcode::mov, result.varies),
      {.destination = raw(result), .sources = {raw(whole), Source(byte_offsets, Type::uw)}}, gather);
  return result;
}

Value Builder::repeat_lanes(const Value& source, unsigned first, uint8_t run) {
  const Value whole = in_registers(source, true);
  const Value result = new_value(source.type, true);
  add(form(Opcode::mov, true), {.destination = raw(result), .sources = {raw(as(whole, source.type, 4 * first))}});
  code_.forms.back().src[0].region = {run, run, 0};
  return result;
}

// A comparison writes only the bits of the active channels.
Value Builder::active_lanes() {
  if (active_lanes_) return *active_lanes_;
  const Value mask = new_value(ir::kBool, true);
  assign(mask, constant(ir::kBool, 0));
  Instruction instruction = masked(Opcode::cmp);
  instruction.condition = Condition::eq;
  instruction.dst = null(Type::uw);
  const Value r0{.type = ir::kU16};
  add(instruction, {.sources = {r0, r0}, .flag = mask, .keeps = true});
  return active_lanes_.emplace(mask);
}

}  // namespace tachylite::intel::backend

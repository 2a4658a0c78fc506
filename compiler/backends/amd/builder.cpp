#include "compiler/backends/amd/builder.h"

#include <algorithm>
#include <utility>

#include "base/bits.h"

namespace tachylite::amd::backend {
namespace {

using machine::definition;
using machine::places_between;
using machine::Reg;
using machine::use;

/// The lane file's places are listed later, when it is known how many VGPRs it may have.
void describe_registers(machine::Function& function, uint32_t lanes) {
  const auto mask_size = static_cast<uint8_t>(lanes / 32);
  const auto sgprs = [](uint8_t size) {
    return machine::RegisterClass{scalar_file, size,
                                  places_between(0, kTemporarySgpr, size, std::min<unsigned>(size, 4))};
  };
  // A mask in VCC lets its instructions have the short encoding.
  machine::RegisterClass masks = sgprs(mask_size);
  masks.places.insert(masks.places.begin(), kVcc.code);
  function.files = {{4, kSpareSgpr}, {4, {}, machine::Flow::lane}, {4, kWaveVgprCount - 1}, {4}};
  function.classes = {sgprs(1),
                      sgprs(2),
                      sgprs(4),
                      sgprs(8),
                      masks,
                      {scalar_file, mask_size, {kVcc.code}},
                      {flag_file, 1, {0}},
                      {lane_file, 1},
                      {lane_file, 2},
                      {lane_file, 3},
                      {lane_file, 4},
                      {wave_file, 1, places_between(0, kWaveVgprCount - 1, 1, 1)},
                      {wave_file, 2, places_between(0, kWaveVgprCount - 1, 2, 1)}};
}

machine::Instruction to_instruction(Builder::Kind kind, const Parts& parts) {
  machine::Instruction instruction{.kind = kind,
                                   .modifiers = std::bit_cast<uint32_t>(parts.modifiers),
                                   .opcode = static_cast<uint16_t>(parts.opcode)};
  instruction.add(parts.destination);
  for (const machine::Operand& source : parts.sources) instruction.add(source);
  return instruction.add(parts.carry).add(machine::literal(parts.immediate)).add(parts.flag);
}

bool is_literal(const machine::Operand& operand) {
  return operand.reg == Reg::none && operand.number == fixed(literal(0)).number;
}

/// The opcode that does the same with its first two sources exchanged.
std::optional<Opcode> commuted(Opcode opcode) {
  using enum Opcode;
  constexpr Opcode kSymmetric[] = {v_add_nc_u32, v_and_b32, v_or_b32,      v_xor_b32, v_min_i32, v_max_i32,
                                   v_min_u32,    v_max_u32, v_mul_u32_u24, v_add_f32, v_mul_f32, v_min_f32,
                                   v_max_f32,    v_fma_f32, v_add_f16,     v_mul_f16};
  if (std::ranges::find(kSymmetric, opcode) != std::end(kSymmetric)) return opcode;
  if (opcode == v_sub_nc_u32) return v_subrev_nc_u32;
  return opcode == v_sub_f32 ? std::optional(v_subrev_f32) : std::nullopt;
}

}  // namespace

Builder::Builder(MachineCode& code) : code_(code) { describe_registers(code.function, code.lanes); }

void Builder::start(machine::BlockId block) {
  current_ = block;
  first_reusable_ = 0;
  code_.function.order.push_back(block);
}

void Builder::branch(Opcode opcode, machine::BlockId taken, machine::BlockId otherwise, Reg flag) {
  add(Kind::effect, {.opcode = opcode, .flag = flag != Reg::none ? use(flag) : machine::Operand{}});
  block().successors = {taken, otherwise};
}

Reg Builder::new_register(Bank bank, unsigned size) {
  if (bank == Bank::scalar) return new_register(static_cast<Class>(sgpr1 + std::countr_zero(size)));
  return new_register(static_cast<Class>((is_in_whole_wave ? wave1 : vgpr1) + size - 1));
}

Value Builder::in_register(ir::Type type, Reg reg) const {
  const Bank bank = code_.function.class_of(reg).file == scalar_file ? Bank::scalar : Bank::vector;
  return {type, {bank, 0, reg}, is_wide(type) ? Word{bank, 1, reg} : Word{}};
}

Value Builder::new_value(ir::Type type, Bank bank) {
  return in_register(type, new_register(bank, is_wide(type) ? 2 : 1));
}

Value Builder::constant(ir::Type type, uint64_t bits) const {
  if (type.is_bool()) bits = bits != 0 ? low_bits(lanes()) : 0;
  return {.type = type,
          .low = {.bits = static_cast<uint32_t>(bits)},
          .high = {.bits = static_cast<uint32_t>(bits >> 32)},
          .is_extended = true,
          .is_uniform = true};
}

Value Builder::plain(const Value& value) {
  if (!value.is_negated && !value.is_absolute) return value;
  Value result{value.type, value.low, value.high};
  Word& top = value.type.bits == 64 ? result.high : result.low;
  const uint32_t sign = 1u << (value.type.bits - 1) % 32;
  const ir::Op op = !value.is_absolute ? ir::Op::ixor : value.is_negated ? ir::Op::ior : ir::Op::iand;
  top = integer(op, {ir::kU32, top}, u32(op == ir::Op::iand ? ~sign : sign)).low;
  return result;
}

Word Builder::move(const Word& word, Bank bank) {
  if (word.bank == bank) return word;
  const Opcode opcode = bank == Bank::vector        ? Opcode::v_mov_b32
                        : word.bank == Bank::vector ? Opcode::v_readfirstlane_b32
                                                    : Opcode::s_mov_b32;
  return compute(ir::kU32, bank, {.opcode = opcode, .sources = {source({ir::kU32, word}, Type::U32)}}).low;
}

Value Builder::to_vector(const Value& value) {
  Value result = value;
  result.low = move(value.low, Bank::vector);
  if (is_wide(value.type)) result.high = move(value.high, Bank::vector);
  return result;
}

Value Builder::to_scalar(const Value& value) {
  Value result = value;
  for (Word* word : {&result.low, &result.high}) {
    if (word->bank == Bank::vector) *word = move(*word, Bank::scalar);
  }
  return result;
}

const machine::Instruction* Builder::find_recent(const machine::Instruction& wanted) const {
  constexpr size_t kRemembered = 32;
  const std::vector<machine::Instruction>& made = code_.function.blocks[current_].instructions;
  const size_t first = std::max(first_reusable_, made.size() - std::min(made.size(), kRemembered));
  const uint8_t kind = code_.function[wanted.operands()[0].reg].register_class;
  for (size_t index = made.size(); index-- > first;) {
    const machine::Instruction& each = made[index];
    if (each.opcode == wanted.opcode && each.kind == wanted.kind && each.modifiers == wanted.modifiers &&
        std::ranges::equal(each.operands().subspan(1), wanted.operands().subspan(1)) &&
        code_.function[each.operands()[0].reg].register_class == kind) {
      return &each;
    }
  }
  return nullptr;
}

Reg Builder::rename(Kind kind, Reg to, std::span<const machine::Operand> sources) {
  machine::Instruction instruction = machine::Instruction{.kind = kind}.add(definition(to));
  for (const machine::Operand& operand : sources) instruction.add(operand);
  if (const machine::Instruction* same = find_recent(instruction)) return same->operands()[0].reg;
  block().instructions.push_back(instruction);
  return to;
}

machine::Operand Builder::run(std::span<const Word> words, Bank bank) {
  const auto size_of = [&](const Word& word) { return size_t{code_.function.class_of(word.reg).size}; };
  const auto starts_whole = [&](size_t first) {
    const Word& word = words[first];
    if (word.bank != bank || word.part != 0 || first + size_of(word) > words.size()) return false;
    for (size_t part = 1; part < size_of(word); ++part) {
      if (words[first + part] != Word{bank, static_cast<uint8_t>(part), word.reg}) return false;
    }
    return true;
  };
  if (words.size() == 1) {
    const Word word = move(words[0], bank);
    return use(word.reg, word.part);
  }
  std::vector<machine::Operand> parts;
  for (size_t index = 0; index < words.size(); index += code_.function.class_of(parts.back().reg).size) {
    const Word& word = words[index];
    if (word.bank == Bank::constant) {
      const Class kind = bank == Bank::scalar ? sgpr1 : is_in_whole_wave ? wave1 : vgpr1;
      Reg& reg = constants_[uint64_t{kind} << 32 | word.bits];
      if (reg == Reg::none) reg = code_.function.add_register(kind, word.bits);
      parts.push_back(use(reg));
    } else if (word.bank != bank || starts_whole(index)) {
      parts.push_back(use(move(word, bank).reg));
    } else {
      parts.push_back(use(rename(Kind::copy, new_register(bank, 1), std::array{use(word.reg, word.part)})));
    }
  }
  return parts.size() == 1 ? parts[0] : use(rename(Kind::collect, new_register(bank, words.size()), parts));
}

machine::Operand Builder::held_in(const Value& value, Bank bank) {
  const std::array words = {value.low, value.high};
  return run(std::span(words).first(is_wide(value.type) ? 2 : 1), bank);
}

std::vector<Reg> Builder::split(Reg whole, std::span<const unsigned> sizes) {
  if (sizes.size() == 1) return {whole};
  const Bank bank = in_register(ir::kU32, whole).low.bank;
  machine::Instruction instruction{.kind = Kind::split};
  std::vector<Reg> parts;
  for (const unsigned size : sizes) instruction.add(definition(parts.emplace_back(new_register(bank, size))));
  block().instructions.push_back(instruction.add(use(whole)));
  return parts;
}

machine::Operand Builder::source(const Value& value, Type type) {
  if (value.is_constant() && type != Type::Mask) {
    if (const std::optional<Operand> known = amd::constant(value.bits() & low_bits(bytes_of(type) * 8), type)) {
      return fixed(*known);
    }
  }
  if (registers_of(type, lanes()) == 1) return run(std::array{value.low}, std::max(value.low.bank, Bank::scalar));
  return run(std::array{value.low, value.high}, value.is_vector() ? Bank::vector : Bank::scalar);
}

void Builder::add(Kind kind, const Parts& parts) { block().instructions.push_back(to_instruction(kind, parts)); }

Value Builder::compute(ir::Type type, Bank bank, Parts parts) {
  const Reg reg = type.is_bool() ? new_register(lane_mask) : new_register(bank, type.bits == 64 ? 2 : 1);
  parts.destination = definition(reg);
  const machine::Instruction instruction = to_instruction(Kind::pure, parts);
  if (const machine::Instruction* same = find_recent(instruction)) return in_register(type, same->operands()[0].reg);
  block().instructions.push_back(instruction);
  return in_register(type, reg);
}

Parts Builder::scalar_parts(Opcode opcode, Sources sources) {
  Parts parts{.opcode = opcode};
  size_t index = 0;
  for (const Value& value : sources) {
    machine::Operand operand = source(value, info(opcode).sources[index]);
    if (index == 1 && is_literal(operand) && is_literal(parts.sources[0])) operand = held_in(value, Bank::scalar);
    parts.sources[index++] = operand;
  }
  return parts;
}

Parts Builder::vector_parts(Opcode opcode, Sources sources) {
  std::array<Value, 3> values;
  std::ranges::copy(sources, values.begin());
  // The short encoding takes only a VGPR as its second source.
  const std::optional<Opcode> other = values[0].is_vector() && !values[1].is_vector() ? commuted(opcode) : std::nullopt;
  if (other) std::swap(values[0], values[1]);
  Parts parts{.opcode = other.value_or(opcode)};
  const OpcodeInfo& row = info(parts.opcode);
  if (row.kind == amd::Kind::carries) parts.carry = fixed(kNull);

  const bool shifts_wide = row.sources[0] == Type::U32 && bytes_of(row.sources[1]) == 8;
  std::vector<machine::Operand> on_bus;
  // From the last, since a mask has no other way in.
  for (size_t index = sources.size(); index-- > 0;) {
    const Type type = row.sources[index];
    Value value = is_float(type) ? values[index] : plain(values[index]);
    // An inline constant would not reach both halves.
    if (row.format == Format::vop3p && value.is_constant() && index < 2) value.low = move(value.low, Bank::scalar);
    machine::Operand operand = source(value, type);
    const bool needs_bus = operand.reg != Reg::none ? !value.is_vector() : is_literal(operand);
    if (needs_bus && std::ranges::find(on_bus, operand) == on_bus.end()) {
      if (on_bus.size() == (shifts_wide ? 1 : 2) || (is_literal(operand) && std::ranges::any_of(on_bus, is_literal))) {
        operand = held_in(value, Bank::vector);
      } else {
        on_bus.push_back(operand);
      }
    }
    parts.sources[index] = operand;
    parts.modifiers.neg |= (value.is_negated ? 1u : 0u) << index;
    parts.modifiers.abs |= (value.is_absolute ? 1u : 0u) << index;
  }
  return parts;
}

Value Builder::scalar(Opcode opcode, ir::Type type, Sources sources) {
  return compute(type, Bank::scalar, scalar_parts(opcode, sources));
}

Value Builder::vector(Opcode opcode, ir::Type type, Sources sources) {
  return compute(type, Bank::vector, vector_parts(opcode, sources));
}

std::optional<Value> Builder::clamped(const Value& value) {
  if (value.is_negated || value.is_absolute) return std::nullopt;
  const std::span<const machine::Instruction> recent = std::span(block().instructions).subspan(first_reusable_);
  const auto maker = std::find_if(recent.rbegin(), recent.rend(), [&](const machine::Instruction& each) {
    return each.operands()[destination_slot] == definition(value.low.reg);
  });
  if (maker == recent.rend() || maker->kind != Kind::pure || modifiers_of(*maker).has_dpp != 0) return std::nullopt;
  const OpcodeInfo& row = info(opcode_of(*maker));
  if (!row.is_vector_alu() || row.result != Type::F32) return std::nullopt;
  machine::Instruction again = *maker;
  const Value result = new_value(value.type, Bank::vector);
  again.operands()[destination_slot] = definition(result.low.reg);
  again.modifiers |= std::bit_cast<uint32_t>(Modifiers{.clamp = 1});
  block().instructions.push_back(again);
  return result;
}

void Builder::change_state(const Parts& parts, Kind kind) {
  add(kind, parts);
  first_reusable_ = block().instructions.size();
}

void Builder::set_exec(const Value& mask) {
  Parts parts = scalar_parts(for_masks(Opcode::s_mov_b32, Opcode::s_mov_b64), {mask});
  parts.destination = fixed(kExec);
  change_state(parts);
}

void Builder::assign_word(const Word& variable, const Word& source) {
  if (source.bank == Bank::constant || source.bank < variable.bank) {
    change_state({.opcode = variable.bank == Bank::vector ? Opcode::v_mov_b32 : Opcode::s_mov_b32,
                  .destination = definition(variable.reg),
                  .sources = {this->source({ir::kU32, source}, Type::U32)}},
                 Kind::pure);
  } else {
    const machine::Operand from = run(std::array{source}, variable.bank);
    block().instructions.push_back(machine::Instruction{.kind = Kind::copy}.add(definition(variable.reg)).add(from));
  }
}

void Builder::assign(const Value& variable, const Value& source) {
  const Value value = plain(source);
  if (variable.high.reg != variable.low.reg) {
    assign_word(variable.low, value.low);
    if (is_wide(variable.type)) assign_word(variable.high, value.high);
  } else if (variable.type.is_bool() && (value.is(0) || value.is(UINT64_MAX))) {
    add(Kind::pure, {Opcode::s_mov_b64, definition(variable.low.reg), {this->source(value, Type::U64)}});
  } else {
    const machine::Operand from = held_in(value, variable.low.bank);
    block().instructions.push_back(
        machine::Instruction{.kind = Kind::copy}.add(definition(variable.low.reg)).add(from));
  }
  first_reusable_ = block().instructions.size();
}

Value Builder::copy(const Value& source) {
  Value result{source.type, source.low, source.high};
  for (Word* word : {&result.low, &result.high}) {
    if (word->bank == Bank::constant) continue;
    word->reg =
        word->part == 1 ? result.low.reg : code_.function.add_register(code_.function[word->reg].register_class);
  }
  assign(result, source);
  return result;
}

void Builder::undefine(const Value& variable) {
  for (const Word& word : {variable.low, variable.high}) {
    if (word.bank == Bank::constant || word.part != 0) continue;
    block().instructions.push_back(machine::Instruction{.kind = Kind::undefined}.add(definition(word.reg)));
  }
}

}  // namespace tachylite::amd::backend

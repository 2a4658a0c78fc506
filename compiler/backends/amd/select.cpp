#include <algorithm>
#include <cstddef>
#include <deque>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/backends/amd/selector.h"
#include "compiler/ir/names.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::amd::backend {
namespace {

using ir::Attribute;
using ir::Op;
using Source = UserWord::Source;

constexpr uint32_t kNoStart = UINT32_MAX;
constexpr uint32_t kWidestAccessBytes = ir::kMaxComponents * 8;

bool is_only_truncated(const ir::Value& value) {
  return std::ranges::all_of(
      value.uses(), [](const ir::Use& use) { return use.user->op() == Op::u2u && use.user->type().bits <= 32; });
}

/// Where in the abi::ShaderResources a load reads, if it is a scalar that can be read before the kernel starts.
std::optional<uint32_t> place_in_resources(const ir::Instruction& load) {
  if (load.op() != Op::load_memory || !load.attributes.has(Attribute::reorderable) ||
      !load.attributes.has(Attribute::any_lane) || load.type().bits < 32) {
    return std::nullopt;
  }
  const ir::Instruction* sum = load.operand(0)->defined_by(Op::iadd);
  const ir::Instruction* argument =
      (sum != nullptr ? sum->operand(0) : load.operand(0))->defined_by(Op::kernel_argument);
  const std::optional<uint64_t> start = sum != nullptr ? sum->operand(1)->constant() : 0;
  const std::optional<uint64_t> offset = load.operand(1)->constant();
  if (argument == nullptr || !start || !offset ||
      argument->attributes.get<ir::KernelArgument>(Attribute::index) != ir::KernelArgument::resources) {
    return std::nullopt;
  }
  return static_cast<uint32_t>(*start + *offset);
}

}  // namespace

Selector::Selector(const ir::Shader& shader, const compiler::CompilerOptions& options, MachineCode& code)
    : shader_(shader),
      code_(code),
      divergence_(shader, options),
      ranges_(shader),
      groups_(shader, divergence_, ranges_),
      b_(code),
      starts_(shader.value_count(), kNoStart),
      is_defined_(shader.value_count()),
      has_fixed_inputs_(!code.user_words.empty()) {
  const auto make_room = [&](const ir::Values& values) {
    for (const ir::Value* value : values) {
      starts_[value->id()] = static_cast<uint32_t>(values_.size());
      values_.resize(values_.size() + value->type().components);
    }
  };
  ir::for_each_instruction(shader, [&](const ir::Instruction& instruction) {
    make_room(instruction.results());
    if (instruction.op() == Op::loop) make_room(instruction.body().parameters());
    const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction);
    if (!access || access->size == nullptr || !resources_.try_emplace({access->base, access->size}).second) return;
    for (const ir::Value* part : {access->base, access->size})
      resource_parts_.insert({part, {access->base, access->size}});
  });
}

Value& Selector::held(const ir::Value* value, unsigned component) { return values_[starts_[value->id()] + component]; }

void Selector::defined(const ir::Value* value) {
  is_defined_[value->id()] = true;
  for (unsigned component = 0; component < value->type().components; ++component) {
    held(value, component).is_uniform = !varies(value);
  }
  const auto [first, end] = resource_parts_.equal_range(value);
  for (auto each = first; each != end; ++each) {
    const auto [base, size] = each->second;
    if (is_defined_[base->id()] && is_defined_[size->id()])
      resources_[each->second] = make_resource(held(base), held(size));
  }
}

/// One word, or an aligned pair. Nothing if there is no room.
std::optional<Value> Selector::take_user_words(UserWord first, unsigned count) {
  std::vector<UserWord>& words = code_.user_words;
  const std::array both = {first, UserWord{first.source, first.offset_bytes + 4}};
  const std::span<const UserWord> wanted = std::span(both).first(count);
  auto place = static_cast<unsigned>(std::ranges::search(words, wanted).begin() - words.begin());
  if (place == words.size() || place % count != 0) {
    if (has_fixed_inputs_) return std::nullopt;
    const auto is_taken = [&](unsigned index) { return index < words.size() && words[index].source != Source::none; };
    place = 0;
    while (is_taken(place) || is_taken(place + count - 1)) place += count;
    if (place + count > kMaxUserWords) return std::nullopt;
    words.resize(std::max<size_t>(words.size(), place + count));
    std::ranges::copy(wanted, words.begin() + place);
  }
  // A word of a pair, or a pair of words, is no new value.
  std::array<Value, 2> halves;
  for (unsigned half = 0; half < count; ++half) {
    const unsigned number = place + half;
    if (const auto pair = user_values_.find({number & ~1u, 2}); pair != user_values_.end()) {
      halves[half] = number % 2 == 0 ? pair->second.low_half() : pair->second.high_half();
    } else if (const auto word = user_values_.find({number, 1}); word != user_values_.end()) {
      halves[half] = word->second;
    } else {
      const unsigned size = half == 0 && !user_values_.contains({place + 1, 1}) ? count : 1;
      code_.function.classes.push_back({scalar_file, static_cast<uint8_t>(size), {static_cast<uint16_t>(number)}});
      const machine::Reg reg = code_.function.add_register(static_cast<uint8_t>(code_.function.classes.size() - 1));
      code_.function.blocks[0].instructions.push_back(
          machine::Instruction{.opcode = static_cast<uint16_t>(Opcode::s_nop)}.add(machine::definition(reg)));
      const Value free = b_.new_value(size == 2 ? ir::kU64 : ir::kU32, Bank::scalar);
      b_.assign(free, b_.in_register(free.type, reg));
      halves[half] = (user_values_[{number, size}] = free).low_half();
    }
  }
  return join(halves[0], halves[1]);
}

// Block 0 defines the registers that the wave starts with, each in a class of one place, and block 1 sets them free.
void Selector::take_inputs() {
  const machine::BlockId entry = b_.new_block();
  b_.start(entry);
  code_.function.classes.push_back({lane_file, 1, {0}});
  const machine::Reg v0 = code_.function.add_register(static_cast<uint8_t>(code_.function.classes.size() - 1));
  b_.add(Builder::Kind::pure, {.opcode = Opcode::s_nop, .destination = machine::definition(v0)});
  go_on_in(b_.new_block());
  const Value index = b_.new_value(ir::kU32, Bank::vector);
  b_.assign(index, b_.in_register(ir::kU32, v0));

  std::deque<const ir::Instruction*> loads;
  ir::for_each_instruction(shader_, [&](const ir::Instruction& instruction) {
    if (instruction.op() == Op::invocation_index) {
      inputs_[&instruction] = {index};
    } else if (instruction.op() == Op::exchange_address) {
      const std::optional<Value> address = take_user_words({Source::exchange}, 2);
      if (!address) fail("this kernel calls one of the device's units, which a code object cannot");
      inputs_[&instruction] = {*address};
    } else if (instruction.op() == Op::kernel_argument) {
      const UserWord first{Source::arguments, instruction.attributes.get(Attribute::index) * 8};
      std::optional<Value> argument =
          is_only_truncated(*instruction.result()) ? std::nullopt : take_user_words(first, 2);
      if (!argument) argument = take_user_words(first, 1);
      inputs_[&instruction] = {argument.value_or(b_.constant(ir::kU64, 0))};
    } else if (place_in_resources(instruction)) {
      // The addresses of descriptor sets come first, since other loads would wait for them.
      instruction.type() == ir::kU64 ? loads.push_front(&instruction) : loads.push_back(&instruction);
    }
  });
  for (const ir::Instruction* load : loads) {
    const ir::Type type = load->type().scalar();
    Values components;
    for (unsigned component = 0; component < load->type().components; ++component) {
      const UserWord first{Source::resources, *place_in_resources(*load) + component * type.bytes()};
      if (const std::optional<Value> words = take_user_words(first, type.bits / 32))
        components.push_back({type, words->low, words->high});
    }
    if (components.size() == load->type().components) inputs_[load] = std::move(components);
  }
}

void Selector::run() {
  const ir::ShaderInfo& info = shader_.info;
  // A stray offset is clamped to the size, so there is room for an access there.
  code_.scratch_bytes = info.scratch_bytes != 0 ? align_up(info.scratch_bytes, 8) + kWidestAccessBytes : 0;
  is_whole_ = (info.invocation_count != 0 ? info.invocation_count : info.invocation_multiple) % code_.lanes == 0;
  take_inputs();
  if (!shader_.constant_data.empty()) {
    const Value data = b_.compute(ir::kU64, Bank::scalar, {.opcode = Opcode::s_getpc_b64});
    resources_[{nullptr, nullptr}] = make_resource(data, u32(static_cast<uint32_t>(shader_.constant_data.size())));
  }
  end_ = b_.new_block();
  select_region(*shader_.entry().body);
  b_.start(end_);
}

Value Selector::select_value(const ir::Instruction& instruction, unsigned component) {
  const Op op = instruction.op();
  const ir::Type type = instruction.type().scalar();
  switch (op) {
    case Op::const_: return b_.constant(type, instruction.bits[component]);
    case Op::undef: return b_.constant(type, 0);
    case Op::vec: return held(instruction.operand(component));
    case Op::extract: return held(instruction.operand(0), instruction.attributes.get(Attribute::index));
    default: break;
  }
  if (!instruction.has(ir::Property::Alu)) return select_cross_lane(instruction, component);
  if (const std::optional<Value> fused = select_fused(instruction)) return *fused;
  std::array<Value, 3> sources;
  for (size_t index = 0; index < instruction.operands().size(); ++index) {
    sources[index] = held(instruction.operand(index), component);
  }
  if (instruction.has(ir::Property::Conversion)) return b_.convert(op, sources[0], type);
  if (instruction.attributes.has(Attribute::approximate)) return b_.approximate(op, sources[0], sources[1]);
  return b_.alu(op, sources[0], sources[1], sources[2]);
}

// A wave's own accesses are in order. The waves of a workgroup share LDS and the GL1 cache, but not GL0.
void Selector::select_barrier(const ir::Instruction& barrier) {
  const auto scope = barrier.attributes.get<ir::Scope>(Attribute::scope);
  const bool has_others = shader_.info.invocation_count > code_.lanes;
  if (scope == ir::Scope::subgroup || (scope == ir::Scope::workgroup && !has_others)) return;
  b_.add(Builder::Kind::effect, {.opcode = Opcode::s_waitcnt});
  if (barrier.op() == Op::barrier && has_others) b_.add(Builder::Kind::effect, {.opcode = Opcode::s_barrier});
  if (!groups_.needs_invalidation(barrier)) return;
  if (scope == ir::Scope::device) b_.add(Builder::Kind::effect, {.opcode = Opcode::buffer_gl1_inv});
  b_.add(Builder::Kind::effect, {.opcode = Opcode::buffer_gl0_inv});
}

void Selector::select(const ir::Instruction& instruction) {
  if (instruction.op() == Op::barrier || instruction.op() == Op::memory_barrier) return select_barrier(instruction);
  if (instruction.op() == Op::call_unit) {
    b_.add(Builder::Kind::effect, {.opcode = Opcode::s_waitcnt});
    return b_.add(
        Builder::Kind::effect,
        {.opcode = Opcode::s_trap, .immediate = static_cast<int32_t>(instruction.attributes.get(Attribute::unit))});
  }
  const bool is_access = ir::memory_access(instruction).has_value();
  if (is_access) select_access(instruction);
  if (is_access && instruction.results().empty()) return;
  if (instruction.results().size() != 1) fail("{} reached the back end", ir::name_of(instruction.op()));
  const auto input = inputs_.find(&instruction);
  for (unsigned component = 0; component < instruction.type().components; ++component) {
    if (input != inputs_.end()) {
      held(instruction.result(), component) = input->second[component];
    } else if (!is_access) {
      held(instruction.result(), component) = select_value(instruction, component);
    }
  }
  defined(instruction.result());
}

}  // namespace tachylite::amd::backend

#include "compiler/evaluator/interface.h"

#include "base/bits.h"
#include "compiler/evaluator/memory.h"

namespace tachylite::evaluator {
namespace {

using ir::Attribute;
using ir::Builtin;

/// Where a scalar lies in an interface: at an index into a built-in, or else into the words.
struct Slot {
  Builtin builtin;
  uint32_t index;

  static Slot of(const ir::Attributes& attributes) {
    const auto builtin = attributes.get<Builtin>(Attribute::builtin);
    const uint32_t index = attributes.get(Attribute::index);
    if (builtin != Builtin::none) return {builtin, index};
    return {builtin, (attributes.get(Attribute::location) + index) * 4 + attributes.get(Attribute::component)};
  }

  /// These two move on to the next scalar.
  uint64_t take(Interface& from, ir::Type type) {
    if (builtin != Builtin::none) {
      const std::vector<uint64_t>& scalars = from.builtins[builtin];
      return ++index <= scalars.size() ? scalars[index - 1] : 0;
    }
    const uint64_t low = from.words[index++];
    return type.bits == 64 ? low | uint64_t{from.words[index++]} << 32 : low & low_bits(type.bits);
  }

  void put(Interface& to, ir::Type type, uint64_t bits) {
    if (builtin != Builtin::none) {
      std::vector<uint64_t>& scalars = to.builtins[builtin];
      if (index >= scalars.size()) scalars.resize(index + 1);
      scalars[index++] = bits;
      return;
    }
    to.words[index++] = static_cast<uint32_t>(bits);
    if (type.bits == 64) to.words[index++] = static_cast<uint32_t>(bits >> 32);
  }
};

/// Calls `visit` for each scalar and vector in a type with its slot, and leaves `slot` where the next one would be.
template <typename Visit>
void for_each_value(const ir::DataType& type, Slot& slot, Visit& visit) {
  for (uint32_t element = 0; element < type.length; ++element) for_each_value(*type.element, slot, visit);
  for (const ir::Member& member : type.members) {
    if (member.attributes.has(Attribute::builtin) || member.attributes.has(Attribute::location)) {
      slot = Slot::of(member.attributes);
    }
    for_each_value(*member.type, slot, visit);
    if (slot.builtin == Builtin::none) slot.index &= ~3u;
  }
  if (type.value == ir::kVoid) return;
  visit(type.value, slot);
  slot.index += slot.builtin != Builtin::none ? type.value.components : type.value.bytes() > 16 ? 8 : 4;
}

template <typename Visit>
void for_each_scalar(const ir::Shader& shader, ir::Storage storage, Memory& memory, uint32_t lane, Visit visit) {
  for (const ir::Variable* variable : shader.variables) {
    if (variable->storage != storage) continue;
    auto cell = memory.cells(*variable, lane).begin();
    auto visit_value = [&](ir::Type type, Slot slot) {
      for (unsigned component = 0; component < type.components; ++component) visit(type, slot, (*cell++)[0]);
    };
    Slot slot = Slot::of(variable->attributes);
    for_each_value(*variable->type, slot, visit_value);
  }
}

}  // namespace

Interface inputs_of(const ir::Shader& shader, const Environment& environment, uint32_t lane) {
  const auto [x, y, z] = shader.info.workgroup_size;
  const std::array<uint64_t, 4>& group = environment.arguments.words;
  const uint32_t size = environment.subgroup_size;
  const uint32_t own = lane % size;
  const auto mask = [](uint64_t bits) { return std::vector<uint64_t>{bits & UINT32_MAX, bits >> 32, 0, 0}; };
  Interface inputs = environment.inputs;
  auto& builtins = inputs.builtins;
  builtins.insert({
      {Builtin::workgroup_size, {x, y, z}},
      {Builtin::workgroup_id, {group[0], group[1], group[2]}},
      {Builtin::local_invocation_index, {lane}},
      {Builtin::local_invocation_id, {lane % x, lane / x % y, lane / x / y}},
      {Builtin::subgroup_size, {size}},
      {Builtin::subgroup_count, {divide_rounding_up(environment.arguments.invocation_count, size)}},
      {Builtin::subgroup_id, {lane / size}},
      {Builtin::subgroup_invocation, {own}},
      {Builtin::subgroup_eq_mask, mask(uint64_t{1} << own)},
      {Builtin::subgroup_lt_mask, mask(low_bits(own))},
      {Builtin::subgroup_le_mask, mask(low_bits(own + 1))},
      {Builtin::subgroup_gt_mask, mask(low_bits(size) & ~low_bits(own + 1))},
      {Builtin::subgroup_ge_mask, mask(low_bits(size) & ~low_bits(own))},
  });
  Slot group_id{Builtin::workgroup_id, 0};
  Slot local_id{Builtin::local_invocation_id, 0};
  std::vector<uint64_t> global_id;
  for (const uint32_t extent : {x, y, z}) {
    global_id.push_back((group_id.take(inputs, ir::kU32) * extent + local_id.take(inputs, ir::kU32)) & UINT32_MAX);
  }
  builtins.emplace(Builtin::global_invocation_id, global_id);
  return inputs;
}

void read_inputs(const ir::Shader& shader, Interface& inputs, Memory& memory, uint32_t lane) {
  for_each_scalar(shader, ir::Storage::input, memory, lane,
                  [&](ir::Type type, Slot& slot, uint64_t& cell) { cell = slot.take(inputs, type); });
}

void write_outputs(const ir::Shader& shader, Memory& memory, uint32_t lane, Interface& outputs) {
  for_each_scalar(shader, ir::Storage::output, memory, lane, [&](ir::Type type, Slot& slot, uint64_t cell) {
    // A variable that lowering has left unused must not wipe out what was stored in its place.
    const uint64_t stored = Slot(slot).take(outputs, type);
    slot.put(outputs, type, cell != 0 ? cell : stored);
  });
}

ir::ConstantBits load_from(Interface& inputs, const ir::Instruction& load) {
  Slot slot = Slot::of(load.attributes);
  ir::ConstantBits bits{};
  for (unsigned component = 0; component < load.type().components; ++component)
    bits[component] = slot.take(inputs, load.type());
  return bits;
}

void store_to(Interface& outputs, const ir::Instruction& store, const ir::ConstantBits& bits) {
  Slot slot = Slot::of(store.attributes);
  const ir::Type type = store.operand(0)->type();
  for (unsigned component = 0; component < type.components; ++component) slot.put(outputs, type, bits[component]);
}

}  // namespace tachylite::evaluator

// Memory. An invocation writes only what it owns, or counts with an atomic whose order does not matter; it reads what
// others own only between barriers.
#include "tests/fuzz/generator.h"

namespace tachylite::fuzz {
namespace {

using ir::Atomic;
using ir::Attribute;
using ir::KernelArgument;
using ir::Space;
using ir::Type;
using Action = ir::MemoryAccess::Action;

// The output starts with the counters, and then each invocation's hash. Shared memory starts with counters too.
constexpr uint32_t kHashStart = 64;
constexpr uint32_t kAreasStart = 512;
constexpr uint32_t kDataBytes = 256;

Atomic commuting_atomic(Random& random) {
  return static_cast<Atomic>(random.below(static_cast<size_t>(Atomic::exchange)));
}

}  // namespace

void Generator::lay_out_memory() {
  hash_ = &shader_.add_variable(
      {"hash", ir::Storage::global, shader_.types().value(ir::kU32), {}, std::vector<uint64_t>{}});
  counting_ = commuting_atomic(random_);
  for (uint32_t index = 0; index < kDataBytes; ++index)
    shader_.constant_data.push_back(static_cast<std::byte>(random_.bits()));
  for (uint32_t count = 1 + random_.below(2); count > 0; --count) {
    const ir::DataType* element = shader_.types().value(any_type());
    const ir::DataType* type = shader_.types().array(element, random_.among({1, 2, 3, 7}));
    variables_.push_back(&shader_.add_variable({"array", ir::Storage::global, type, {}, std::vector<uint64_t>{1}}));
  }

  uint32_t output_bytes = kAreasStart;
  if (has_barriers_) shader_.info.shared_bytes = kHashStart;
  std::vector<Space> spaces = {random_.among({Space::buffer, Space::buffer, Space::memory, Space::physical}),
                               random_.among({Space::buffer, Space::scratch})};
  if (has_barriers_) spaces.push_back(Space::shared);
  for (const Space space : spaces) {
    uint32_t& used = space == Space::shared    ? shader_.info.shared_bytes
                     : space == Space::scratch ? shader_.info.scratch_bytes
                                               : output_bytes;
    Area area{space, any_number(), used};
    area.size_bytes = area.type.bytes() * kPlaces * (space == Space::scratch ? 1 : kMaxInvocations);
    used += area.size_bytes;
    if (space == Space::buffer && random_.one_in(2))
      area.size_bytes = random_.below(area.size_bytes / kMaxInvocations * invocation_count_);
    area.interleaved = !random_.one_in(3);
    area.shuffle = random_.one_in(3) ? random_.among({1, 3, 7, 21, 63}) : 0;
    areas_.push_back(area);
    for (uint32_t place = 0; place < kPlaces && space >= Space::shared; ++place) {
      ir::Value* index = b_.invocation_index();
      ir::Value* first = without_nan(constant(area.type));
      access(area, Action::store, index, b_.u32(place), {first});
    }
  }
  for (uint32_t counter = 0; counter < kCounters && has_barriers_; ++counter) {
    b_.if_then(b_.ieq(b_.invocation_index(), counter % invocation_count_), [&] {
      ir::Value* first = b_.u32(1000);
      access(Space::shared, Action::store, ir::kU32, nullptr, b_.u32(counter * 4), 0, {first});
    });
  }
  if (has_barriers_) b_.instruction(ir::Op::barrier, {}, {{Attribute::scope, ir::Scope::workgroup}});
}

ir::Value* Generator::access(Space space, Action action, Type type, ir::Value* base, ir::Value* offset,
                             uint32_t size_bytes, const ir::Values& data, const ir::Attributes& attributes) {
  ir::Values operands = space <= Space::physical ? ir::Values{base, offset} : ir::Values{offset};
  if (space == Space::buffer) operands.push_back(b_.u32(size_bytes));
  operands.insert(operands.end(), data.begin(), data.end());
  ir::Instruction& made = b_.instruction(*ir::memory_op(space, action), operands, attributes);
  made.attributes.set(Attribute::align, type.scalar_bytes());
  return action == Action::store ? nullptr : made.add_result(type);
}

ir::Value* Generator::access(const Area& area, Action action, ir::Value* owner, ir::Value* place,
                             const ir::Values& data, const ir::Attributes& attributes) {
  ir::Value* row = area.shuffle == kMaxInvocations - 1 ? b_.isub(area.shuffle, owner) : b_.ixor(owner, area.shuffle);
  ir::Value* index = area.space == Space::scratch ? place
                     : area.interleaved           ? b_.iadd(b_.imul(place, kMaxInvocations), row)
                                                  : b_.iadd(b_.imul(row, kPlaces), place);
  ir::Value* offset = b_.imul(index, area.type.bytes());
  if (area.space >= Space::shared)
    return access(area.space, action, area.type, nullptr, b_.iadd(offset, area.start_bytes), 0, data, attributes);
  ir::Value* base = b_.iadd(b_.kernel_argument(KernelArgument::word1), area.start_bytes);
  return access(area.space, action, area.type, base, offset, area.size_bytes, data, attributes);
}

/// Any offset: often affine in the invocation's index, sometimes wrapping or far out of bounds.
ir::Value* Generator::input_offset(Type type, Lanes lanes) {
  ir::Value* index = b_.u32(random_.among({0, 1, 5, 30, -2, -9, 0x3ffffffd}));
  if (random_.one_in(2)) index = b_.iadd(b_.iand(value(ir::kU32, Lanes::uniform, 0), 63), index);
  if (lanes == Lanes::any && random_.one_in(4)) {
    ir::Value* scattered = value(ir::kU32, lanes, 0);
    index = b_.iadd(b_.iand(scattered, random_.among({-1, 127, 15})), index);
  } else if (lanes == Lanes::any) {
    ir::Value* lane = b_.invocation_index();
    if (random_.one_in(4)) lane = b_.iadd(lane, index);
    if (random_.one_in(3)) {
      const ir::Op op = random_.among({ir::Op::udiv, ir::Op::urem, ir::Op::umin, ir::Op::imax});
      lane = b_.alu(op, {lane, random_.among({2, 3, 4, 8, 12, 16, 24, 32})});
    }
    index = b_.iadd(b_.imul(lane, random_.among({1, 1, 1, 1, 2, 3, 4, -1, 17})), index);
  }
  return b_.imul(index, random_.one_in(4) ? type.scalar_bytes() : type.bytes());
}

ir::Value* Generator::load_input(Type type, Lanes lanes) {
  const Space space =
      random_.among({Space::buffer, Space::buffer, Space::buffer, Space::memory, Space::physical, Space::constant});
  ir::Value* offset = input_offset(type, lanes);
  ir::Value* base = b_.kernel_argument(KernelArgument::word0);
  if (space != Space::buffer) offset = b_.iand(offset, (space == Space::constant ? kDataBytes : kInputBytes) / 2 - 1);
  if (space != Space::buffer && random_.one_in(4))
    base = b_.iadd(base, b_.u2u(b_.iand(input_offset(ir::kU64, lanes), 1023), ir::kU64));
  ir::Attributes attributes;
  attributes.set(random_.one_in(8) ? Attribute::coherent : Attribute::reorderable, space != Space::constant);
  if (random_.one_in(3)) attributes = {};
  const uint32_t size_bytes = random_.one_in(3) ? random_.below(400) : kInputBytes;
  return access(space, Action::load, type, base, offset, size_bytes, {}, attributes);
}

ir::Value* Generator::any_place() {
  return random_.one_in(2) ? b_.u32(random_.below(kPlaces)) : b_.iand(value(ir::kU32, any_lanes(), 0), kPlaces - 1);
}

void Generator::use_own_memory() {
  const Area area = random_.among(areas_);
  ir::Value* place = any_place();
  ir::Value* owner = b_.invocation_index();
  if (random_.one_in(3)) return observe(keep(access(area, Action::load, owner, place)));
  ir::Values data = {without_nan(value(area.type, any_lanes()))};
  const bool has_atomics = area.space != Space::scratch && (area.type == ir::kU32 || area.type == ir::kU64);
  if (!has_atomics || !random_.one_in(3)) {
    access(area, Action::store, owner, place, data);
    return;
  }
  const Atomic atomic =
      random_.one_in(3) ? random_.among({Atomic::exchange, Atomic::compare_exchange}) : commuting_atomic(random_);
  if (atomic == Atomic::compare_exchange)
    data.push_back(random_.one_in(2) ? access(area, Action::load, owner, place) : value(area.type));
  observe(keep(access(area, Action::atomic, owner, place, data, {{Attribute::atomic, atomic}})));
}

void Generator::use_variable() {
  ir::Variable& variable = *random_.among(variables_);
  const uint32_t length = variable.type->length;
  ir::Value* index =
      random_.one_in(2) ? b_.u32(random_.below(length)) : b_.urem(value(ir::kU32, any_lanes(), 0), length);
  ir::Value* element = b_.deref_array(b_.deref_var(variable), index);
  if (random_.one_in(2)) b_.store(element, value(variable.type->element->value, any_lanes()));
  if (!random_.one_in(3)) observe(keep(b_.load(element)));
}

void Generator::count() {
  const Space space = has_barriers_ && random_.one_in(2)
                          ? Space::shared
                          : random_.among({Space::buffer, Space::memory, Space::physical});
  ir::Value* offset = b_.imul(b_.iand(value(ir::kU32, any_lanes(), 0), kCounters - 1), 4);
  ir::Value* amount = value(ir::kU32, any_lanes(), 1);
  access(space, Action::atomic, ir::kU32, b_.kernel_argument(KernelArgument::word1), offset, (kCounters - 2) * 4,
         {amount}, {{Attribute::atomic, counting_}});
}

void Generator::exchange() {
  const Area area = random_.one_in(3) ? areas_.front() : areas_.back();
  ir::Value* place = any_place();
  ir::Value* other = random_.one_in(2) ? b_.iadd(b_.invocation_index(), 9) : value(ir::kU32, any_lanes(), 0);
  ir::Value* owner = b_.urem(other, invocation_count_);
  b_.instruction(ir::Op::barrier, {}, {{Attribute::scope, ir::Scope::workgroup}});
  observe(keep(access(area, Action::load, owner, place)));
  if (random_.one_in(2)) {
    ir::Value* offset = b_.imul(b_.iand(owner, kCounters - 1), 4);
    observe(access(Space::shared, Action::load, ir::kU32, nullptr, offset, 0));
  }
  b_.instruction(ir::Op::barrier, {}, {{Attribute::scope, ir::Scope::workgroup}});
}

void Generator::store_hash() {
  ir::Value* offset = b_.iadd(b_.imul(b_.invocation_index(), 4), kHashStart);
  ir::Value* hash = b_.load(*hash_);
  b_.store_memory(b_.kernel_argument(KernelArgument::word1), offset, hash);
}

}  // namespace tachylite::fuzz

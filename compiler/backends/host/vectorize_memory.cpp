// Memory. Each space becomes the one form of Address, with what the analyses know of its lanes.
#include <algorithm>

#include "base/bits.h"
#include "compiler/backends/host/vectorizer.h"

namespace tachylite::host {
namespace {

using ir::Attribute;
using ir::Op;
using ir::Space;
using Action = ir::MemoryAccess::Action;

}  // namespace

Address Vectorizer::offset_address(const ir::Value* offset, uint32_t group) {
  const analysis::LanePattern& pattern = affine_[*offset];
  const bool is_near = uint64_t{pattern.stride} * lanes_ <= kMaxAffineSpanBytes;
  if (pattern.is_exact() && is_near) return {.offset = held(offset, group), .stride = pattern.stride};
  Address address{.offset = vector(offset, group)};
  if (!pattern.is_unknown() && is_near) address.likely_stride = pattern.stride;
  return address;
}

// A stray shared offset must stay in the call's memory, at no cost to the loops that live on shared loads. So the
// offset's variable part is wrapped into a window wide enough for any valid value of it, negative ones included (an
// inactive first lane, or a constant added later), and the constant part is left for the machine's displacement. All
// the loads of an unrolled loop then share one wrap.
Address Vectorizer::shared_address(const ir::Value* offset, uint32_t group) {
  const uint32_t window = plan_.shared_window_bytes;
  int64_t constant = 0;
  while (const ir::Instruction* sum = offset->defined_by(Op::iadd)) {
    const unsigned which = sum->operand(0)->constant() ? 0 : 1;
    const std::optional<uint64_t> addend = sum->operand(which)->constant();
    if (!addend || std::abs(constant + sign_extend(*addend, 32)) > shader_.info.shared_bytes) break;
    constant += sign_extend(*addend, 32);
    offset = sum->operand(1 - which);
  }
  Address address = offset_address(offset, group);
  address.offset = b_.alu(Op::iand, b_.alu(Op::iadd, address.offset, b_.u32(window)), b_.u32(2 * window - 1));
  address.base = Reg::memory;
  address.displacement = static_cast<uint32_t>(plan_.shared_start + window / 2 + constant);
  address.exclusive = true;
  return address;
}

/// Faults if an active lane lies outside device memory. Otherwise the access goes on as one to a buffer that ends
/// where device memory does, so that whole vectors can be loaded under a partial mask.
void Vectorizer::check_physical(Address& address, const ir::MemoryAccess& access, uint32_t bytes, uint32_t group) {
  const Reg heap = call_field(offsetof(Call, heap_address));
  const Reg heap_bytes = call_field(offsetof(Call, heap_bytes));
  const Reg where = b_.alu(Op::iadd, address.base, b_.convert(Op::u2u, ir::kU64, lanes(access.offset, group)));
  const Reg last = b_.alu(Op::isub, heap_bytes, b_.u64(bytes));
  const Reg outside = active(b_.alu(Op::ult, last, b_.alu(Op::isub, where, heap)), group);
  const Reg outside_bits = b_.mask_bits(outside);

  const BlockId fault = b_.new_block();
  const BlockId go_on = b_.new_block();
  b_.branch(b_.alu(Op::ine, outside_bits, b_.u64(0)), fault, go_on, true);
  b_.move_to(fault);
  const size_t scope = b_.open_scope();
  const Reg culprit = b_.add(Opcode::lane, ir::kU64, false, b_.spread(where), b_.alu(Op::find_lsb, outside_bits));
  b_.store(Reg::call, offsetof(Call, fault_address), culprit);
  b_.finish(Status::bad_address);
  b_.close_scope(scope);
  b_.move_to(go_on);

  if (b_[address.base].is_vector) return;
  const Reg room = b_.alu(Op::isub, b_.alu(Op::iadd, heap, heap_bytes), address.base);
  const Reg size = b_.convert(Op::u2u, ir::kU32, b_.alu(Op::umin, room, b_.u64(UINT32_MAX)));
  const Reg starts_inside = b_.alu(Op::ult, b_.alu(Op::isub, address.base, heap), heap_bytes);
  address.size = b_.alu(Op::select, starts_inside, size, b_.u32(0));
}

Address Vectorizer::address_of(const ir::Instruction& instruction, const ir::MemoryAccess& access, uint32_t group) {
  const uint32_t bytes = moved_type(instruction, access).bytes();
  Address address =
      access.space == Space::shared ? shared_address(access.offset, group) : offset_address(access.offset, group);
  if (access.base != nullptr) address.base = lanes(access.base, group);
  if (access.size != nullptr) address.size = lanes(access.size, group);
  if (access.space == Space::physical) check_physical(address, access, bytes, group);
  if (access.space == Space::constant) {
    address.base = call_field(offsetof(Call, constant_data));
    address.size = b_.u32(static_cast<uint32_t>(shader_.constant_data.size()));
  }
  // A masked store is slow on some CPUs, and no other thread sees the exchange memory.
  if (access.action == Action::store && access.base != nullptr && access.base->defined_by(Op::exchange_address)) {
    address.exclusive = true;
  }
  address.coherent = instruction.attributes.has(Attribute::coherent) && !address.exclusive;

  const bool has_fixed_base = access.base == nullptr || !divergence_.is_divergent(*access.base);
  const bool is_safe_in_any_lane = address.exclusive || instruction.attributes.has(Attribute::any_lane) ||
                                   (address.size != Reg::none && has_fixed_base);
  if (access.action != Action::load || !is_safe_in_any_lane) address.mask = mask_[group];
  address.may_be_idle = groups_ > 1 && address.mask != Reg::none && !has_fixed_base;
  return address;
}

void Vectorizer::emit_access(const ir::Instruction& instruction, const ir::MemoryAccess& access) {
  const ir::Type type = moved_type(instruction, access);
  const auto all_operands = [&](auto predicate) { return std::ranges::all_of(instruction.operands(), predicate); };
  const bool is_uniform = access.action != Action::atomic &&
                          all_operands([&](const ir::Value* operand) { return !divergence_.is_divergent(*operand); });
  const bool is_scalar = access.action != Action::atomic &&
                         all_operands([&](const ir::Value* operand) { return affine_[*operand].is_flat(); });

  std::optional<VectorBuilder::Hoisted> hoisted;
  if (is_uniform && ir::is_speculatable(instruction) &&
      all_operands([&](const ir::Value* operand) { return b_.is_invariant(held(operand, 0)); })) {
    hoisted.emplace(b_);
  }

  for (uint32_t group = 0; group < (is_uniform ? 1 : groups_); ++group) {
    Step step{.address = address_of(instruction, access, group)};
    // Some lane of the batch is always active, so an access that speaks for the whole batch needs no mask.
    if (is_uniform || (is_scalar && groups_ == 1)) step.address.mask = Reg::none;
    for (unsigned component = 0; component < type.components; ++component) {
      if (access.action != Action::load) {
        step.sources[component] =
            is_scalar ? held(access.value, group, component) : vector(access.value, group, component);
      }
      if (access.action == Action::store) continue;
      step.results[component] = b_.new_register(type, !is_scalar);
      Batch& result = slot(*instruction.result(), component);
      std::fill(result.begin() + group, result.end(), step.results[component]);
    }
    if (access.comparator != nullptr) step.sources[1] = vector(access.comparator, group);
    step.opcode = access.action == Action::load    ? Opcode::load
                  : access.action == Action::store ? Opcode::store
                                                   : Opcode::atomic;
    step.immediate = instruction.attributes.get(Attribute::atomic);
    b_.add(std::move(step));
  }
}

// A subgroup's scratch memory has its lanes interleaved, scalar by scalar, so that an index they agree on is one
// vector.
void Vectorizer::emit_scratch_access(const ir::Instruction& instruction, const ir::MemoryAccess& access) {
  const ir::Type type = moved_type(instruction, access);
  const uint32_t scalar_bytes = type.scalar_bytes();
  for (uint32_t group = 0; group < groups_; ++group) {
    const Reg within = b_.alu(Op::umin, lanes(access.offset, group), b_.u32(align_up(shader_.info.scratch_bytes, 8)));
    Address address{.base = frame_, .offset = b_.alu(Op::imul, within, b_.u32(lanes_)), .exclusive = true};
    if (b_[address.offset].is_vector) {
      const Reg lane_offsets = b_.for_lanes(ir::kU32, [&](uint32_t lane) { return lane * scalar_bytes; });
      address.offset = b_.alu(Op::iadd, address.offset, lane_offsets);
    } else {
      address.stride = scalar_bytes;
    }
    if (access.action == Action::store) address.mask = mask_[group];
    for (unsigned component = 0; component < type.components; ++component) {
      address.displacement = (group * plan_.scratch_bytes + component * scalar_bytes) * lanes_;
      if (access.action == Action::store) {
        b_.add({.opcode = Opcode::store, .sources = {vector(access.value, group, component)}, .address = address});
        continue;
      }
      const Reg result = slot(*instruction.result(), component)[group] = b_.new_register(type, true);
      b_.add({.opcode = Opcode::load, .results = {result}, .address = address});
    }
  }
}

Reg Vectorizer::exchange_address(uint32_t group) {
  return b_.alu(Op::iadd, Reg::memory, b_.u64(plan_.exchange_start + group * lanes_ * abi::kExchangeWords * 4));
}

void Vectorizer::emit_unit_call(const ir::Instruction& instruction) {
  // The traversal unit is faster the more rays it has, and takes a whole batch, whose exchanges lie side by side.
  const uint32_t step = instruction.attributes.get<abi::Unit>(Attribute::unit) == abi::Unit::traversal ? groups_ : 1;
  for (uint32_t group = 0; group < groups_; group += step) {
    const Reg worked = b_.new_register(ir::kBool, false);
    const Reg exchange = exchange_address(group);
    Reg mask = b_.mask_bits(mask_or_all(group));
    for (uint32_t next = 1; next < step; ++next) {
      const Reg bits = b_.mask_bits(mask_or_all(group + next));
      mask = b_.alu(Op::ior, mask, b_.alu(Op::imul, bits, b_.u64(uint64_t{1} << next * lanes_)));
    }
    b_.add({.opcode = Opcode::call_unit,
            .immediate = instruction.attributes.get(Attribute::unit),
            .results = {worked},
            .sources = {exchange, mask}});
    finish_if(b_.alu(Op::inot, worked), Status::unit_failed);
  }
}

}  // namespace tachylite::host

#include "compiler/backends/host/vector_builder.h"

#include <algorithm>

#include "base/bits.h"
#include "compiler/ir/alu.h"

namespace tachylite::host {

VectorBuilder::VectorBuilder(VectorKernel& kernel) : kernel_(kernel), invariant_(kernel.registers.size(), true) {
  new_block();
}

BlockId VectorBuilder::new_block() {
  kernel_.blocks.emplace_back();
  return static_cast<BlockId>(kernel_.blocks.size() - 1);
}

Reg VectorBuilder::new_register(ir::Type type, bool is_vector) {
  kernel_.registers.push_back({type.scalar(), is_vector});
  invariant_.push_back(current_ == kEntry);
  return static_cast<Reg>(kernel_.registers.size() - 1);
}

Reg VectorBuilder::new_variable(ir::Type type, bool is_vector) {
  const Reg reg = new_register(type, is_vector);
  kernel_.registers.back().is_variable = true;
  invariant_.back() = false;
  return reg;
}

Reg VectorBuilder::intern(ir::Type type, bool is_vector, std::vector<uint64_t> bits) {
  for (uint64_t& lane : bits) lane &= low_bits(type.bits);
  std::vector<uint64_t> key = bits;
  key.push_back(static_cast<uint64_t>(type.kind) << 8 | type.bits);
  const auto [entry, is_new] = constants_.try_emplace(std::move(key));
  if (is_new) {
    entry->second = new_register(type, is_vector);
    kernel_.registers.back().constant = std::move(bits);
    invariant_.back() = true;
  }
  return entry->second;
}

Reg VectorBuilder::constant(ir::Type type, uint64_t bits) { return intern(type, false, {bits}); }

Reg VectorBuilder::lane_constants(ir::Type type, std::vector<uint64_t> bits) {
  return intern(type, true, std::move(bits));
}

std::optional<uint64_t> VectorBuilder::known(Reg reg) const {
  const Register& held = kernel_[reg];
  if (held.is_vector || held.constant.empty()) return std::nullopt;
  return held.constant.front();
}

void VectorBuilder::add(Step step) { kernel_.blocks[current_].push_back(std::move(step)); }

Reg VectorBuilder::add(Opcode opcode, ir::Type type, bool is_vector, Reg a, Reg b) {
  const Reg result = new_register(type, is_vector);
  add({.opcode = opcode, .results = {result}, .sources = {a, b}});
  return result;
}

Reg VectorBuilder::arithmetic(ir::Op op, ir::Type type, std::array<Reg, ir::kMaxComponents> sources) {
  const auto is_fixed = [&](Reg source) { return is_invariant(source); };
  std::optional<Hoisted> hoisted;
  if (std::ranges::all_of(sources, is_fixed)) hoisted.emplace(*this);

  const bool is_vector = std::ranges::any_of(sources, [&](Reg source) { return kernel_[source].is_vector; });
  for (Reg& source : sources) {
    if (is_vector && source != Reg::none) source = spread(source);
  }
  const Reg result = new_register(type, is_vector);
  add({.op = op, .results = {result}, .sources = sources});
  return result;
}

Reg VectorBuilder::alu(ir::Op op, Reg a, Reg b, Reg c) {
  const std::array<Reg, ir::kMaxComponents> sources = {a, b, c};
  return arithmetic(op, ir::alu_result_type(op, kernel_[sources[ir::typed_source(op)]].type), sources);
}

Reg VectorBuilder::convert(ir::Op op, ir::Type type, Reg source) { return arithmetic(op, type, {source}); }

Reg VectorBuilder::spread(Reg reg) {
  const ir::Type type = kernel_[reg].type;
  if (kernel_[reg].is_vector) return reg;
  if (const auto found = spreads_.find(reg); found != spreads_.end()) return found->second;
  if (const std::optional<uint64_t> bits = known(reg)) {
    return spreads_[reg] = lane_constants(type, std::vector<uint64_t>(kernel_.lanes, *bits));
  }
  if (is_invariant(reg)) {
    const Hoisted hoisted(*this);
    return spreads_[reg] = add(Opcode::splat, type, true, reg);
  }
  scoped_spreads_.push_back(reg);
  return spreads_[reg] = add(Opcode::splat, type, true, reg);
}

void VectorBuilder::close_scope(size_t mark) {
  for (; scoped_spreads_.size() > mark; scoped_spreads_.pop_back()) spreads_.erase(scoped_spreads_.back());
}

void VectorBuilder::forget_spreads() {
  for (const Reg scalar : scoped_spreads_) spreads_.erase(scalar);
}

void VectorBuilder::assign(Reg variable, Reg source) {
  spreads_.erase(variable);
  add({.results = {variable}, .sources = {kernel_[variable].is_vector ? spread(source) : source}});
}

Address VectorBuilder::own_address(Reg data, Reg base, uint32_t displacement) {
  const uint32_t stride = kernel_[data].is_vector ? kernel_[data].type.bytes() : 0;
  return {.base = base, .offset = u32(0), .stride = stride, .displacement = displacement, .exclusive = true};
}

Reg VectorBuilder::load(ir::Type type, Reg base, uint32_t displacement, bool coherent) {
  const Reg result = new_register(type, false);
  load_into(result, base, displacement, coherent);
  return result;
}

void VectorBuilder::load_into(Reg result, Reg base, uint32_t displacement, bool coherent) {
  Address address = own_address(result, base, displacement);
  address.coherent = coherent;
  add({.opcode = Opcode::load, .results = {result}, .address = address});
}

void VectorBuilder::store(Reg base, uint32_t displacement, Reg source) {
  add({.opcode = Opcode::store, .sources = {source}, .address = own_address(source, base, displacement)});
}

void VectorBuilder::branch(Reg condition, BlockId on_true, BlockId on_false, bool rarely_true) {
  add({.opcode = Opcode::branch, .immediate = rarely_true, .sources = {condition}, .targets = {on_true, on_false}});
}

}  // namespace tachylite::host

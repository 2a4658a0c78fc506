// In DXIL a handle cannot be selected, carried round a loop or added to. So a pointer that is becomes a number: which
// binding and which of its elements in the high word, and the offset in the low one. An access that may reach several
// bindings branches on it.
#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/image_access.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/dxil/passes.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::kU32;
using ir::kU64;
using ir::Op;
using ir::Value;

/// Of the high word. A Direct3D heap has a million descriptors.
constexpr unsigned kElementBits = 20;
/// How far a sum is taken apart in search of 32-bit terms.
constexpr int kMaxDepth = 6;

bool is_buffer_access(const ir::Instruction& instruction) {
  const Op op = instruction.op();
  return op == Op::load_physical || op == Op::store_physical || op == Op::atomic_physical;
}

/// How many of its first operands are handles.
size_t handle_count(const ir::Instruction& instruction) {
  if (instruction.attributes.has(Attribute::operands)) return ir::image_access(instruction).sampler != nullptr ? 2 : 1;
  return is_buffer_access(instruction) || instruction.op() == Op::buffer_size ? 1 : 0;
}

/// A pointer's offset, in 32-bit arithmetic as far as that can be seen.
Value* low_word(ir::Builder& b, Value* wide, int depth = kMaxDepth) {
  const ir::Instruction* source = wide->definition();
  if (source == nullptr || depth == 0) return b.u2u(wide, kU32);
  switch (source->op()) {
    case Op::resource_handle: return b.u32(0);
    case Op::u2u:
    case Op::i2i: return b.convert(source->op(), source->operand(0), kU32);
    case Op::iadd:
    case Op::isub:
    case Op::imul:
      return b.alu(source->op(),
                   {low_word(b, source->operand(0), depth - 1), low_word(b, source->operand(1), depth - 1)});
    case Op::ishl:
      if (source->operand(1)->constant().value_or(32) >= 32) break;
      return b.ishl(low_word(b, source->operand(0), depth - 1), source->operand(1));
    default: break;
  }
  return b.u2u(wide, kU32);
}

class Lowering {
 public:
  explicit Lowering(ir::Shader& shader) : shader_(shader) {}

  bool run() {
    ir::for_each_instruction(shader_, [&](ir::Instruction& instruction) { survey(instruction); });
    while (!pending_.empty()) {
      const Value* pointer = pending_.back();
      pending_.pop_back();
      for (const ir::Use& use : pointer->uses()) follow(use, *pointer);
    }
    bool progress = false;
    for (ir::Instruction* access : accesses_) progress |= resolve(*access);
    for (ir::Instruction* handle : handles_) progress |= number(*handle);
    return progress;
  }

 private:
  using Origins = std::set<uint32_t>;

  void survey(ir::Instruction& instruction) {
    if (handle_count(instruction) != 0) accesses_.push_back(&instruction);
    if (instruction.op() == Op::load_scratch && instruction.type() == kU64) reloads_.push_back(instruction.result());
    if (instruction.op() != Op::resource_handle) return;
    const auto known = std::ranges::find(bindings_, instruction.attributes);
    spread({static_cast<uint32_t>(known - bindings_.begin())}, instruction.result());
    if (known == bindings_.end()) bindings_.push_back(instruction.attributes);
    handles_.push_back(&instruction);
  }

  void spread(const Origins& origins, const Value* to) {
    Origins& known = origins_[to];
    if (std::ranges::includes(known, origins)) return;
    known.insert(origins.begin(), origins.end());
    pending_.push_back(to);
  }

  void follow(const ir::Use& use, const Value& pointer) {
    const Origins origins = origins_[&pointer];
    const ir::Instruction& user = *use.user;
    switch (user.op()) {
      case Op::mov:
      case Op::select:
      case Op::iadd: return spread(origins, user.result());
      case Op::isub:
        if (use.operand == 0) spread(origins, user.result());
        return;
      case Op::loop: return spread(origins, user.body().parameters()[use.operand]);
      case Op::continue_: return spread(origins, user.target()->body().parameters()[use.operand]);
      case Op::exit: return spread(origins, user.target()->results()[use.operand]);
      case Op::store_scratch:
        for (const Value* reloaded : reloads_) spread(origins, reloaded);
        return;
      default: return;
    }
  }

  /// The handle that the pointer is a sum with, if it is no more than that.
  Value* root_of(Value* pointer) const {
    while (const ir::Instruction* sum = pointer->defined_by(Op::iadd)) {
      pointer = sum->operand(origins_.contains(sum->operand(0)) ? 0 : 1);
    }
    return pointer->defined_by(Op::resource_handle) != nullptr ? pointer : nullptr;
  }

  /// The access, made through a handle in place of the pointer that is its operand `position`.
  ir::Values redo(ir::Builder& b, const ir::Instruction& access, size_t position, Value* handle) {
    ir::Values operands = access.operands();
    Value* offset = low_word(b, std::exchange(operands[position], handle));
    if (is_buffer_access(access)) operands[1] = b.iadd(offset, operands[1]);
    ir::Instruction& direct = b.instruction(access.op(), operands, access.attributes);
    for (const Value* result : access.results()) direct.add_result(result->type());
    if (position + 1 < handle_count(access)) unfinished_.push_back(&direct);
    if (access.op() != Op::buffer_size) return direct.results();
    return {b.isub(b.umax(direct.result(), offset), offset)};
  }

  ir::Values choose(ir::Builder& b, const ir::Instruction& access, size_t position, Value* high_word,
                    std::span<const uint32_t> candidates) {
    const auto through_first = [&] {
      const ir::Attributes& binding = bindings_[candidates.front()];
      const uint32_t count = binding.get(Attribute::extent);
      Value* element = count == 1 ? b.u32(0) : b.iand(high_word, low_bits(kElementBits));
      return redo(b, access, position, b.value(Op::resource_handle, kU64, {element}, binding));
    };
    if (candidates.size() == 1) return through_first();
    return b.if_else(b.ieq(b.ushr(high_word, kElementBits), candidates.front() + 1), through_first,
                     [&] { return choose(b, access, position, high_word, candidates.subspan(1)); });
  }

  ir::Values redirect(ir::Builder& b, const ir::Instruction& access, size_t position) {
    Value* pointer = access.operand(position);
    if (Value* handle = root_of(pointer)) return redo(b, access, position, handle);
    const auto origins = origins_.find(pointer);
    if (origins != origins_.end()) {
      Value* place = is_buffer_access(access) ? b.iadd(pointer, b.u2u(access.operand(1), kU64)) : pointer;
      const std::vector<uint32_t> candidates(origins->second.begin(), origins->second.end());
      return choose(b, access, position, b.u2u(b.ushr(place, 32), kU32), candidates);
    }
    if (!pointer->constant() && pointer->defined_by(Op::undef) == nullptr) {
      fail("DXIL has no addresses: the pointer at word {} is not a buffer's index and an offset", access.location.word);
    }
    // A null pointer reaches nothing.
    return access.results().empty() ? ir::Values() : ir::Values{b.zero(access.type())};
  }

  bool resolve(ir::Instruction& access) {
    for (size_t position = 0; position < handle_count(access); ++position) {
      if (access.operand(position)->defined_by(Op::resource_handle) != nullptr) continue;
      ir::Builder b = ir::Builder::before(access);
      const ir::Values results = redirect(b, access, position);
      if (!results.empty()) access.result()->replace_uses_with(results.front());
      access.remove();
      for (ir::Instruction* copy : std::exchange(unfinished_, {})) resolve(*copy);
      return true;
    }
    return false;
  }

  bool number(ir::Instruction& handle) {
    std::vector<ir::Use> uses(handle.result()->uses().begin(), handle.result()->uses().end());
    std::erase_if(uses, [](const ir::Use& use) { return use.operand < handle_count(*use.user); });
    if (uses.empty()) return false;
    ir::Builder b = ir::Builder::before(handle);
    // Binding 0 is that of null pointers.
    const uint32_t binding = *origins_[handle.result()].begin() + 1;
    Value* pointer = b.ishl(b.u2u(b.ior(handle.operand(0), binding << kElementBits), kU64), 32);
    for (const ir::Use& use : uses) use.user->set_operand(use.operand, pointer);
    return true;
  }

  ir::Shader& shader_;
  std::vector<ir::Attributes> bindings_;
  std::vector<ir::Instruction*> handles_;
  std::vector<ir::Instruction*> accesses_;
  /// Copies of an image operation whose sampler has yet to be resolved.
  std::vector<ir::Instruction*> unfinished_;
  /// What is loaded from scratch memory, and could be a pointer that was kept there.
  std::vector<const Value*> reloads_;
  std::unordered_map<const Value*, Origins> origins_;
  std::vector<const Value*> pending_;
};

}  // namespace

bool lower_buffer_pointers(ir::Shader& shader) { return Lowering(shader).run(); }

}  // namespace tachylite::passes

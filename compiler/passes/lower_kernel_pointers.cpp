// Finds which buffers and variables each of a kernel's accesses may reach, and makes it an access to those. Where there
// are several, the tag in the pointer's high half chooses. See kernel_pointers.h for what the reader gives.
#include <algorithm>
#include <bit>
#include <unordered_map>
#include <unordered_set>

#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/rewrite.h"
#include "compiler/options.h"
#include "compiler/passes/constructs.h"
#include "compiler/passes/derefs.h"
#include "compiler/passes/kernel_pointers.h"
#include "compiler/passes/limits.h"
#include "compiler/passes/optimize.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Op;
using ir::Storage;
using ir::Value;
using ir::Values;

/// Pointers kept in variables may point to other such variables, this deep, and still become values.
constexpr int kMaxSplitRounds = 16;

/// Where a pointer comes from.
struct Origins {
  std::vector<ir::Variable*> variables;
  /// It may be into any variable, having been through memory or arithmetic.
  bool is_lost = false;
  /// It may even be into none.
  bool is_foreign = false;
};

struct Access {
  ir::Instruction* instruction;
  Origins origins;

  const ir::Instruction& cast() const { return *instruction->operand(0)->definition(); }
  ir::Type type() const { return cast().type().pointee->value; }
};

bool is_access(const ir::Instruction& instruction) {
  const Op op = instruction.op();
  if (op != Op::load_deref && op != Op::store_deref && op != Op::atomic_deref) return false;
  const ir::Instruction* cast = instruction.operand(0)->defined_by(Op::deref_cast);
  return cast != nullptr && cast->operand(0)->type() == ir::kU64;
}

void note_origin(const Value& value, Origins& origins, Values& pending) {
  for (Value* source : merged_values(value)) pending.push_back(source);
  const ir::Instruction* definition = value.definition();
  if (definition == nullptr || definition->has(ir::Property::Construct)) return;
  switch (definition->op()) {
    case Op::deref_var: return origins.variables.push_back(definition->variable);
    case Op::mov:
    case Op::deref_cast:
    case Op::deref_offset:
    case Op::deref_address: return pending.push_back(definition->operand(0));
    case Op::select: pending.insert(pending.end(), {definition->operand(1), definition->operand(2)}); return;
    case Op::undef: return;
    case Op::const_: origins.is_lost |= value.constant() != 0; return;
    default: break;
  }
  const ir::Instruction* source = definition->op() == Op::extract ? definition->operand(0)->definition() : definition;
  const bool is_loaded = source != nullptr && source->op() == Op::load_deref;
  const Storage storage = is_loaded ? source->operand(0)->type().storage : Storage::generic;
  origins.is_lost = true;
  origins.is_foreign |= storage == Storage::physical || storage == Storage::generic;
}

/// Whether the access may reach memory of this storage.
bool may_reach(const Access& access, Storage storage) {
  const Op op = access.instruction->op();
  if (op != Op::load_deref && (storage == Storage::constant || storage == Storage::uniform_buffer)) return false;
  if (op == Op::atomic_deref && storage == Storage::function) return false;
  switch (access.cast().type().storage) {
    case Storage::generic: return true;
    case Storage::function:
    case Storage::shared: return storage == access.cast().type().storage;
    default: return storage != Storage::function && storage != Storage::shared;
  }
}

/// Scalars of any size, in an array of one. Each is the `component` of a vector that is at `offset` bytes.
struct PrivateArray {
  ir::Builder& b;
  Value* array;
  ir::Type element;

  Value* at(Value* offset, uint32_t further) const {
    return b.deref_array(array, b.iadd(b.ushr(offset, std::countr_zero(element.bytes())), further));
  }

  Value* load(Value* offset, uint32_t component, ir::Type scalar) const {
    const uint32_t count = scalar.bits / element.bits;
    if (count == 0) {
      offset = b.iadd(offset, component * scalar.bytes());
      Value* word = b.load(at(offset, 0));
      // A shift takes its count modulo the word's width.
      return cut_piece(b, b.ushr(word, b.ishl(offset, 3)), 0, scalar);
    }
    Values parts;
    for (uint32_t part = 0; part < count; ++part) parts.push_back(b.load(at(offset, component * count + part)));
    return join_pieces(b, parts, scalar);
  }

  void store(Value* offset, uint32_t component, Value* scalar) const {
    const uint32_t count = scalar->type().bits / element.bits;
    for (uint32_t part = 0; part < count; ++part) {
      Value* piece = cut_piece(b, scalar, part * element.bytes(), element);
      b.store(at(offset, component * count + part), piece);
    }
    if (count != 0) return;
    offset = b.iadd(offset, component * scalar->type().bytes());
    Value* ref = at(offset, 0);
    Value* shift = b.ishl(offset, 3);
    Value* others = b.inot(b.ishl(low_bits(scalar->type().bits), shift));
    Value* kept = b.iand(b.load(ref), others);
    b.store(ref, b.ior(kept, b.ishl(b.u2u(b.bitcast(scalar, scalar->type().as_uint()), element), shift)));
  }
};

/// The pointer that steps have led on from. They leave its tag alone.
Value* before_steps(Value* pointer) {
  while (true) {
    Value* step = source_of(pointer, Op::deref_address);
    Value* cast = step != nullptr ? source_of(step, Op::deref_offset) : nullptr;
    Value* start = cast != nullptr ? source_of(cast, Op::deref_cast) : nullptr;
    if (start == nullptr || start->type() != ir::kU64) return pointer;
    pointer = start;
  }
}

class Lowering {
 public:
  Lowering(ir::Shader& shader, bool has_addresses) : shader_(shader), has_addresses_(has_addresses) {}

  void run() {
    std::vector<Access> accesses;
    ir::for_each_instruction(shader_, [&](ir::Instruction& instruction) {
      if (is_access(instruction)) accesses.push_back(trace(instruction));
    });
    retype_private_variables(accesses);
    for (const Access& access : accesses) lower(access);
    ir::rewrite(shader_, lower_address);
    remove_unused_derefs(shader_);
    for (ir::Variable* variable : shader_.variables) variable->attributes.erase(Attribute::index);
  }

 private:
  Access trace(ir::Instruction& instruction) {
    Access access{&instruction, {}};
    Origins& origins = access.origins;
    std::unordered_set<const Value*> seen;
    for (Values pending = {instruction.operand(0)}; !pending.empty();) {
      const Value* value = pending.back();
      pending.pop_back();
      if (seen.insert(value).second) note_origin(*value, origins, pending);
    }
    if (origins.is_lost) origins.variables = shader_.variables;
    std::erase_if(origins.variables, [&](const ir::Variable* variable) {
      // Only a copy of a structure reads the uniform buffers, and never through a pointer that is lost.
      if (origins.is_lost && variable->storage == Storage::uniform_buffer) return true;
      return !has_tag(*variable) || !may_reach(access, variable->storage);
    });
    std::ranges::sort(origins.variables, {}, tag_of);
    origins.variables.erase(std::unique(origins.variables.begin(), origins.variables.end()), origins.variables.end());

    origins.is_foreign &= may_reach(access, Storage::storage_buffer);
    if (origins.is_foreign && !has_addresses_) {
      fail(
          "the pointer used at word {} was loaded from a buffer or made from an integer, so it is not a buffer's index "
          "and an offset, as this target needs",
          instruction.location.word);
    }
    work_ += seen.size() + origins.variables.size() * kWorkPerBranch;
    if (work_ > kMaxWork) fail("the kernel's pointers take too long to trace");
    return access;
  }

  static uint32_t tag_of(const ir::Variable* variable) { return variable->attributes.get(Attribute::index); }

  /// Each place in scratch memory keeps one size, so a variable becomes an array of one type: that of all its accesses,
  /// or else words.
  void retype_private_variables(const std::vector<Access>& accesses) {
    std::unordered_map<ir::Variable*, ir::Type> elements;
    for (const Access& access : accesses) {
      for (ir::Variable* variable : access.origins.variables) {
        if (variable->storage != Storage::function) continue;
        ir::Type& element = elements.try_emplace(variable, access.type().scalar()).first->second;
        if (access.type().bits != element.bits) element = ir::kU32;
      }
    }
    ir::TypeTable& types = shader_.types();
    for (ir::Variable* variable : shader_.variables) {
      if (!elements.contains(variable)) continue;
      const ir::Type element = elements[variable];
      if (variable->type->element == nullptr) fail("the variable '{}' has a tag, and is not an array", variable->name);
      const uint32_t size_bytes = variable->type->length * variable->type->element->value.bytes();
      variable->type = types.array(types.value(element), std::max(divide_rounding_up(size_bytes, element.bytes()), 1U));
    }
  }

  /// Gives what is loaded, if anything; as do the next three.
  static Values repeat_at(ir::Builder& b, const Access& access, Value* source, Storage storage) {
    const ir::Instruction& original = *access.instruction;
    Values operands = original.operands();
    operands.front() = b.value(Op::deref_cast, ir::ref_type(storage, access.cast().type().pointee), {source});
    ir::Instruction& made = b.instruction(original.op(), operands, original.attributes);
    if (access.cast().type().storage == Storage::constant) made.attributes.set(Attribute::reorderable);
    for (const Value* result : original.results()) made.add_result(result->type());
    return made.results();
  }

  static Values access_private(ir::Builder& b, const Access& access, ir::Variable& variable, Value* offset) {
    const ir::Type scalar = access.type().scalar();
    const bool is_load = access.instruction->op() == Op::load_deref;
    const PrivateArray array{b, b.deref_var(variable), variable.type->element->value};
    Values loaded;
    for (unsigned component = 0; component < access.type().components; ++component) {
      if (is_load) {
        loaded.push_back(array.load(offset, component, scalar));
      } else {
        array.store(offset, component, b.extract(access.instruction->operand(1), component));
      }
    }
    return is_load ? Values{b.vec(loaded)} : Values{};
  }

  Values access_variable(ir::Builder& b, const Access& access, ir::Variable& variable, Value* offset) const {
    if (variable.storage == Storage::function) return access_private(b, access, variable, offset);
    ir::TypeTable& types = shader_.types();
    const ir::Type bytes = ir::ref_type(variable.storage, types.array(types.value(ir::kU8), 0, 1));
    Value* place = b.deref_array(b.value(Op::deref_cast, bytes, {b.deref_var(variable)}), offset);
    return repeat_at(b, access, place, variable.storage);
  }

  /// A pointer into no variable is taken as a device address, so that a stray one faults.
  Values choose(ir::Builder& b, const Access& access, std::span<ir::Variable* const> variables) const {
    Value* pointer = access.cast().operand(0);
    if (variables.empty()) {
      if (has_addresses_) return repeat_at(b, access, pointer, Storage::physical);
      return access.instruction->results().empty() ? Values{} : Values{b.zero(access.type())};
    }
    Value* offset = b.u2u(pointer, ir::kU32);
    if (variables.size() == 1 && !access.origins.is_foreign)
      return access_variable(b, access, *variables.front(), offset);
    Value* tag = b.u2u(b.ushr(before_steps(pointer), 32), ir::kU32);
    // By halves, so that the nesting stays shallow.
    const size_t half = variables.size() / 2;
    if (half != 0) {
      return b.if_else(
          b.ult(tag, tag_of(variables[half])), [&] { return choose(b, access, variables.first(half)); },
          [&] { return choose(b, access, variables.subspan(half)); });
    }
    return b.if_else(
        b.ieq(tag, tag_of(variables.front())), [&] { return access_variable(b, access, *variables.front(), offset); },
        [&] { return choose(b, access, {}); });
  }

  void lower(const Access& access) const {
    ir::Builder b = ir::Builder::before(*access.instruction);
    const Values results = choose(b, access, access.origins.variables);
    (results.empty() ? ir::Rewritten::removed() : ir::Rewritten(results.front())).apply_to(*access.instruction);
  }

  static Value* lower_address(ir::Builder& b, const ir::Instruction& address) {
    const ir::Instruction* ref = address.op() == Op::deref_address ? address.operand(0)->definition() : nullptr;
    if (ref == nullptr) return nullptr;
    if (ref->op() == Op::deref_var) return b.u64(uint64_t{tag_of(ref->variable)} << 32);
    const ir::Instruction* cast = ref->op() == Op::deref_offset ? ref->operand(0)->defined_by(Op::deref_cast) : nullptr;
    return cast != nullptr ? b.iadd(cast->operand(0), ref->operand(1)) : nullptr;
  }

  static constexpr uint64_t kWorkPerBranch = 256;
  static constexpr uint64_t kMaxWork = uint64_t{kMaxInstructions} * 32;

  ir::Shader& shader_;
  bool has_addresses_;
  uint64_t work_ = 0;
};

}  // namespace

KernelPlace kernel_place(const ir::Instruction& access) {
  if (access.op() != Op::load_deref && access.op() != Op::store_deref && access.op() != Op::atomic_deref) return {};
  const Value* place = source_of(access.operand(0), Op::deref_cast);
  const Value* bytes = place != nullptr ? source_of(place, Op::deref_array) : nullptr;
  const Value* whole = bytes != nullptr ? source_of(bytes, Op::deref_cast) : nullptr;
  if (whole == nullptr || whole->defined_by(Op::deref_var) == nullptr) return {};
  return {whole->definition()->variable, place->definition()->operand(1)};
}

bool lower_kernel_pointers(ir::Shader& shader, compiler::AddressFormat buffer_format) {
  if (!shader.info.opencl ||
      std::ranges::none_of(shader.variables, [](const ir::Variable* each) { return has_tag(*each); })) {
    return false;
  }
  if (shader.functions.size() != 1) fail("lower_kernel_pointers needs inline_functions to have run");
  for (int round = 0; round < kMaxSplitRounds && split_kernel_variables(shader); ++round) {
    lower_vars_to_ssa(shader);
    opt_instructions(shader);
    opt_dead_code(shader);
  }
  remove_unused_derefs(shader);
  remove_unnamed_variables(shader, {Storage::function, Storage::shared});
  using compiler::AddressFormat;
  Lowering(shader, buffer_format == AddressFormat::bounded || buffer_format == AddressFormat::global64).run();
  // Offsets that are known must be constants before `lower_explicit_io`, which can then leave out bounds checks.
  opt_instructions(shader);
  return true;
}

}  // namespace tachylite::passes

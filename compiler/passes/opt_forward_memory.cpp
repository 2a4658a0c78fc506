// Replaces a load with the value that the same invocation last stored there, or loaded from there.
#include <algorithm>

#include "compiler/passes/clobbers.h"
#include "compiler/passes/optimize.h"
#include "compiler/passes/rules.h"

namespace tachylite::passes {
namespace {

using ir::Op;
using ir::Space;

// Keeps the time linear, and values from living longer than registers can hold them.
constexpr size_t kMaxKnown = 64;

/// A place in memory, at base + index + displacement, and what it holds.
struct Known {
  Space space;
  const ir::Value* base;
  const ir::Value* size;
  const ir::Value* index;
  uint32_t displacement;
  ir::Value* value;

  uint32_t bytes() const { return value->type().bytes(); }
  bool is_comparable(const Known& other) const {
    return space == other.space && base == other.base && size == other.size && index == other.index;
  }
};

Known describe(const ir::MemoryAccess& access, ir::Value* value) {
  const WithConstant sum = with_constant(access.offset, Op::iadd);
  const std::optional<uint64_t> fixed = access.offset->constant();
  const ir::Value* index = fixed ? nullptr : sum ? sum.x : access.offset;
  return {access.space, access.base, access.size, index, static_cast<uint32_t>(fixed.value_or(sum.k)), value};
}

/// The driver's own code lets lanes store to each other's places, so there nothing is disjoint.
bool are_disjoint(const Known& a, const Known& b) {
  return a.space != Space::memory && a.is_comparable(b) && b.displacement - a.displacement >= a.bytes() &&
         a.displacement - b.displacement >= b.bytes();
}

/// The part of `known` that `load` reads, or null.
ir::Value* find_part(ir::Instruction& instruction, const Known& load, const Known& known) {
  const ir::Type type = load.value->type();
  const uint32_t start = load.displacement - known.displacement;
  if (!load.is_comparable(known) || type.bits != known.value->type().bits) return nullptr;
  if (start % type.scalar_bytes() != 0 || uint64_t{start} + load.bytes() > known.bytes()) return nullptr;
  if (type == known.value->type()) return known.value;
  // A part of an access to a buffer may be in bounds where the whole is not, and a part's offset may have wrapped.
  if (load.base != nullptr && load.bytes() != known.bytes()) return nullptr;
  ir::Builder b = ir::Builder::before(instruction);
  ir::Values scalars(type.components);
  for (unsigned component = 0; component < type.components; ++component) {
    scalars[component] = b.bitcast(b.extract(known.value, start / type.scalar_bytes() + component), type);
  }
  return gather(b, scalars);
}

class Forwarder {
 public:
  explicit Forwarder(const ir::Shader& shader) : clobbers_(shader) {}

  bool visit(const ir::Region& region, std::vector<Known> known) {
    bool progress = false;
    for (ir::Instruction& instruction : region) {
      const std::optional<ir::MemoryAccess> access = ir::memory_access(instruction);
      const bool is_plain = access && !instruction.attributes.has(ir::Attribute::coherent);
      if (is_plain && access->action == ir::MemoryAccess::Action::load) {
        progress |=
            !ir::is_reorderable(instruction) && load(instruction, describe(*access, instruction.result()), known);
      } else if (is_plain && access->action == ir::MemoryAccess::Action::store) {
        store(instruction, describe(*access, access->value), known);
      } else {
        if (instruction.op() == Op::loop) forget(instruction, known);
        for (const ir::Region* inner : instruction.regions()) progress |= visit(*inner, known);
        forget(instruction, known);
      }
    }
    return progress;
  }

 private:
  static void remember(const Known& place, std::vector<Known>& known) {
    if (known.size() == kMaxKnown) known.erase(known.begin());
    known.push_back(place);
  }

  void forget(const ir::Instruction& instruction, std::vector<Known>& known) const {
    if (!clobbers_.may_change_any(instruction)) return;
    std::erase_if(known, [&](const Known& place) { return clobbers_.may_change(instruction, place.space); });
  }

  static bool load(ir::Instruction& instruction, const Known& place, std::vector<Known>& known) {
    // Such a load promises a value for lanes that were not active for the earlier one.
    if (instruction.attributes.has(ir::Attribute::any_lane)) return false;
    for (const Known& earlier : known) {
      if (ir::Rewritten(find_part(instruction, place, earlier)).apply_to(instruction)) return true;
    }
    remember(place, known);
    return false;
  }

  void store(const ir::Instruction& instruction, const Known& place, std::vector<Known>& known) const {
    std::erase_if(known, [&](const Known& other) {
      return clobbers_.may_change(instruction, other.space) && !are_disjoint(place, other);
    });
    // A store past a buffer's end is dropped, and one to the driver's memory may lose to another lane's.
    if (place.space != Space::buffer && place.space != Space::memory) remember(place, known);
  }

  Clobbers clobbers_;
};

}  // namespace

bool opt_forward_memory(ir::Shader& shader) {
  Forwarder forwarder(shader);
  bool progress = false;
  for (const ir::Function* function : shader.functions) progress |= forwarder.visit(*function->body, {});
  return progress;
}

}  // namespace tachylite::passes

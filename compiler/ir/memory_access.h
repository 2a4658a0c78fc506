#pragma once

#include <optional>

#include "compiler/ir/ir.h"

namespace tachylite::ir {

enum class Space : uint8_t { memory, buffer, physical, shared, scratch, constant };

/// A lowered load, store or atomic, with its operands by name; those that it lacks are null.
struct MemoryAccess {
  enum class Action : uint8_t { load, store, atomic };

  Space space = Space::memory;
  Action action = Action::load;
  Value* base = nullptr;
  Value* offset = nullptr;
  Value* size = nullptr;
  Value* value = nullptr;
  Value* comparator = nullptr;
};

/// Nothing for any other instruction.
std::optional<MemoryAccess> memory_access(const Instruction& instruction);

/// The type that it reads or writes.
Type moved_type(const Instruction& instruction, const MemoryAccess& access);

/// The operation for this, if there is one: scratch memory has no atomics, and constants are only loaded.
std::optional<Op> memory_op(Space space, MemoryAccess::Action action);

}  // namespace tachylite::ir

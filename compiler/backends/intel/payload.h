#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/analysis/ranges.h"
#include "compiler/backends/intel/builder.h"
#include "compiler/ir/memory_access.h"

namespace tachylite::intel::backend {

/// Decides what the caller can work out for a kernel, and adds that to its Preamble. Such values are *known*: the
/// roots, and what lies at a constant offset from a known address in memory that does not change.
class Payload {
 public:
  Payload(const ir::Shader& shader, Preamble& preamble);

  /// The register that threads start with the value in, if there is one.
  std::optional<Value> pushed(const ir::Value& value) const;
  /// Whether the value serves only the preamble, and so needs no code.
  bool is_left_out(const ir::Value& value) const { return knows(&value) && !computed_[value.id()]; }
  /// The index in the binding table that serves the access, if any does.
  std::optional<uint8_t> surface(const ir::Instruction& access) const { return surfaces_[access.id()]; }
  /// Whether a surface could let through a part of an access that is not wholly within its buffer.
  bool needs_bounds_test(const ir::MemoryAccess& access, ir::Type type) const;
  /// There is always room for these.
  Value push(Root root);

 private:
  bool knows(const ir::Value* value) const { return known_[value->id()]; }
  bool is_known(const ir::Instruction& instruction) const {
    return instruction.results().size() == 1 && knows(instruction.result());
  }
  void bind_surface(const ir::Instruction& instruction);
  bool can_fetch(const ir::Instruction& instruction) const;
  bool suits_surface(const ir::Instruction& instruction, const ir::MemoryAccess& access) const;
  bool is_needed(const ir::Value& value) const;
  uint32_t add(const Preamble::Fetch& fetch);
  uint32_t literal(uint64_t number);
  uint32_t number_of(const ir::Value* value, unsigned component = 0);
  Value place(uint32_t number, ir::Type type);

  const ir::Shader& shader_;
  Preamble& preamble_;
  const analysis::Ranges ranges_;
  /// By value, and by instruction.
  std::vector<bool> known_;
  std::vector<bool> computed_;
  std::vector<std::optional<uint8_t>> surfaces_;
  std::map<const ir::Value*, Value> pushed_;
  std::map<std::pair<const ir::Value*, unsigned>, uint32_t> numbers_;
  std::map<uint64_t, uint32_t> literals_;
};

}  // namespace tachylite::intel::backend

// Finds the loads and stores that one instruction can serve together.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "compiler/analysis/divergence.h"
#include "compiler/analysis/ranges.h"
#include "compiler/ir/memory_access.h"

namespace tachylite::amd::backend {

/// Accesses whose addresses differ by constants. Loads are all made where the first stands, and stores where the last.
struct AccessGroup {
  struct Member {
    const ir::Instruction* instruction;
    /// What it adds to `varying`.
    uint32_t offset;
    ir::Type type;
  };

  /// Of any member.
  ir::MemoryAccess access;
  /// Null if the offsets are constants.
  const ir::Value* varying = nullptr;
  /// In order of their offsets.
  std::vector<Member> members;
  const ir::Instruction* leader = nullptr;
  /// The scalar unit can load it.
  bool is_scalar = false;
  /// It is two words of LDS that are not adjacent.
  bool is_pair = false;

  uint32_t offset() const { return members.front().offset; }
  uint32_t end() const { return members.back().offset + members.back().type.bytes(); }
};

/// The two 8-bit offsets of `ds_read2_b32` reach this far, and its strided form counts in this many bytes.
inline constexpr uint32_t kPairReachBytes = 1024;
inline constexpr uint32_t kPairStrideBytes = 256;

class AccessGroups {
 public:
  AccessGroups(const ir::Shader& kernel, const analysis::Divergence& divergence, const analysis::Ranges& ranges);

  /// Every load, store and atomic has one.
  const AccessGroup& operator[](const ir::Instruction& access) const { return groups_[group_of_.at(&access)]; }
  /// Of a barrier: memory outside the compute unit may have been written before it, and is read somewhere.
  bool needs_invalidation(const ir::Instruction& barrier) const;

 private:
  struct Open {
    size_t group;
    uint32_t position;
  };

  void visit(const ir::Region& region);
  AccessGroup describe(const ir::Instruction& instruction, const ir::MemoryAccess& access) const;
  bool adjoins(const AccessGroup& group, const AccessGroup& next) const;
  void add(const AccessGroup& next, uint32_t position, std::vector<Open>& open);

  const analysis::Divergence& divergence_;
  const analysis::Ranges& ranges_;
  std::vector<AccessGroup> groups_;
  std::unordered_map<const ir::Instruction*, size_t> group_of_;
  std::unordered_map<const ir::Instruction*, bool> follows_write_;
  /// The scalar cache knows nothing of stores, so it serves only what none can have reached yet.
  bool may_have_written_ = false;
  bool reads_writable_ = false;
};

}  // namespace tachylite::amd::backend

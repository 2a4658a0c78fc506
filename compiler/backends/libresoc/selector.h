// Instruction selection's state, shared by its files: values, control flow, memory, atomics and subgroups.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

#include "compiler/analysis/affine.h"
#include "compiler/analysis/divergence.h"
#include "compiler/backends/libresoc/builder.h"
#include "compiler/ir/memory_access.h"

namespace tachylite::libresoc::backend {

/// Lanes spread over more than this are gathered and scattered, even where their stride is known.
inline constexpr uint32_t kMaxSpanBytes = 2048;

/// Lane l's first component is at base + index + displacement + l * stride.
struct Address {
  Source base;
  /// Only in an access of one component, with a scalar base and no displacement.
  std::optional<Value> index;
  int64_t displacement = 0;
  uint32_t stride = 0;
  /// From one component to the next; 0 if they are packed.
  uint32_t component_stride = 0;
  Predicate lanes;
  /// Lanes that are left out load zero.
  bool zeroes = false;
};

class Selector {
 public:
  Selector(const ir::Shader& shader, const compiler::CompilerOptions& options, MachineCode& code);

  void run();

 private:
  using Values = std::vector<Value>;

  /// An enclosing `if`, `block` or `loop`.
  struct Construct {
    machine::BlockId merge = 0;
    machine::BlockId header = 0;
    /// Where other lanes may be waiting when the region being selected has none left.
    std::optional<machine::BlockId> waiting;
    /// The lanes that have reached the merge, that have asked for another round, and that start the next one. Each
    /// exists only where it cannot be known otherwise.
    Predicate arrived;
    Predicate continuing;
    Predicate next_round;
    Values results;
    Values next_parameters;
  };

  /// One load or store, and the registers that it fills or empties.
  struct Transfer {
    bool is_store = false;
    Builder::Kind kind = Builder::Kind::pure;
    Values data;
  };

  // select.cpp
  void plan_memory();
  void select(const ir::Instruction& instruction);
  Value select_value(const ir::Instruction& instruction, unsigned component);
  Value select_alu(const ir::Instruction& instruction, unsigned component);
  /// As it is kept: an affine value is its first lane's.
  Value& held(const ir::Value* value, unsigned component = 0) { return values_[value->id()][component]; }
  /// With every lane's value.
  Value whole(const ir::Value* value, unsigned component = 0);
  bool varies(const ir::Value* value) const { return !affine_[*value].is_exact(); }
  /// The comparison that gives the boolean, made again here, if nothing else wants it.
  std::optional<Condition> fused_comparison(const ir::Value* boolean);
  void set_active(const Predicate& lanes);
  Value active_lanes() { return active_ ? *active_ : b_.all_lanes(); }
  Value load_scalar(ir::Type type, const Source& base, int64_t displacement);

  // select_control.cpp
  void select_region(const ir::Region& region, const Predicate& lanes);
  void select_construct(const ir::Instruction& instruction);
  void select_if(const ir::Instruction& instruction, Construct& construct);
  void select_loop(const ir::Instruction& instruction, Construct& construct);
  void select_jump(const ir::Instruction& jump);
  Values declare(const ir::Values& values);
  void pass(const ir::Values& given, const Values& variables, bool keeps_other_lanes);
  Value new_mask(const Value& initial);
  machine::BlockId next_waiting(const ir::Instruction* construct) const;

  // select_memory.cpp
  void select_access(const ir::Instruction& instruction, const ir::MemoryAccess& access);
  std::optional<uint32_t> known_stride(const ir::MemoryAccess& access) const;
  Address scalar_address(const ir::MemoryAccess& access, uint32_t bytes);
  Address strided_address(const ir::MemoryAccess& access, uint32_t stride);
  Address scattered_address(const ir::MemoryAccess& access, uint32_t bytes, bool may_index);
  Address scratch_address(const ir::Value* offset, ir::Type type);
  Value confine(const ir::MemoryAccess& access, const Value& offset);
  Address locate(const ir::MemoryAccess& access, const Value& offset, bool may_index);
  Value size_of(const ir::MemoryAccess& access);
  Condition ends_within(const Value& offset, uint32_t bytes, const Value& size);
  Value pointer(const Address& address);
  void transfer(const Transfer& what, const Address& address);

  // select_atomic.cpp
  Value select_atomic(const ir::Instruction& instruction, const ir::MemoryAccess& access);
  Value update_word(const ir::Instruction& instruction, bool is_contended, const Value& pointer, const Value& operand,
                    const Value& comparator);

  // select_subgroup.cpp
  Value select_cross_lane(const ir::Instruction& instruction, unsigned component);
  Value combine_lanes(const ir::Instruction& instruction, const Value& source);
  Value read_lanes(const Value& source, const Value& byte_offsets);
  Value permute(const Value& source, const std::function<uint32_t(uint32_t lane)>& source_lane);
  /// To and from the frame's staging areas, as whole registers.
  void stage(const Value& source, uint32_t area);
  Value unstage(ir::Type type, bool varies, const Address& address);

  const ir::Shader& shader_;
  MachineCode& code_;
  const uint32_t lanes_;
  const analysis::Divergence divergence_;
  const analysis::Affine affine_;
  Builder b_;
  std::vector<std::array<Value, ir::kMaxComponents>> values_;
  std::unordered_map<const ir::Instruction*, Construct> constructs_;

  /// Some lane is active wherever memory is touched, so scalar accesses need no predicate.
  Predicate active_;
  bool masks_arithmetic_ = true;
  machine::BlockId end_ = 0;
  uint32_t shared_offset_ = 0;
  /// A power of two, at which shared offsets wrap.
  uint32_t shared_window_bytes_ = 0;
};

}  // namespace tachylite::libresoc::backend

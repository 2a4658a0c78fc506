// The vectoriser's state, shared by its files: values and arithmetic, control flow, memory, and subgroups.
#pragma once

#include <unordered_map>

#include "compiler/analysis/affine.h"
#include "compiler/analysis/divergence.h"
#include "compiler/backends/host/vector_builder.h"
#include "compiler/ir/memory_access.h"

namespace tachylite::host {

inline constexpr uint32_t kMaxBatchSubgroups = 4;

/// Lanes spread over more than this are gathered and scattered, even where their stride is known.
inline constexpr uint32_t kMaxAffineSpanBytes = 4096;

/// One register for each subgroup of a batch. A uniform value has the same scalar in all; an affine one has each
/// subgroup's first lane as a scalar; any other has vectors.
using Batch = std::array<Reg, kMaxBatchSubgroups>;

/// Where things lie in a call's memory, and in the part of it, the frame, that each batch has to itself.
struct MemoryPlan {
  /// Shared offsets wrap at twice this; see `shared_address`.
  uint32_t shared_window_bytes = 0;
  uint32_t shared_start = 0;
  uint32_t exchange_start = 0;
  uint32_t frames_start = 0;
  /// For each invocation, at the start of the frame.
  uint32_t scratch_bytes = 0;
};

class Vectorizer {
 public:
  Vectorizer(const ir::Shader& shader, const compiler::CompilerOptions& options, VectorKernel& kernel);

  void run();

 private:
  /// What is being emitted for one enclosing construct.
  struct Construct {
    BlockId merge = 0;
    /// Where lanes that leave the region being emitted hand over to those still waiting; none if none can be.
    std::optional<BlockId> hand_over;
    BlockId header = 0;
    /// Lanes that have arrived at the merge, or that will go round again, where that has to be counted.
    Batch arrived{};
    Batch continuing{};
    /// A loop's lanes in the next round, and its parameters' next values.
    Batch next_mask{};
    std::vector<Batch> next_parameters;
  };

  // vectorize.cpp
  void plan_memory();
  Batch first_mask();
  void emit(const ir::Instruction& instruction);
  void emit_value(const ir::Instruction& instruction);
  void emit_alu(const ir::Instruction& instruction);
  Batch& slot(const ir::Value& value, unsigned component = 0);
  /// The register as it is held: a scalar unless the value varies within subgroups.
  Reg held(const ir::Value* value, uint32_t group, unsigned component = 0) { return slot(*value, component)[group]; }
  /// A register with every lane's value: a scalar only if the lanes all agree.
  Reg lanes(const ir::Value* value, uint32_t group, unsigned component = 0);
  Reg vector(const ir::Value* value, uint32_t group, unsigned component = 0);
  bool is_vector(const ir::Value& value) const { return !affine_[value].is_exact(); }
  /// How many subgroups need their own copy of what makes the value.
  uint32_t copies(const ir::Value& value) const { return divergence_.is_divergent(value) ? groups_ : 1; }
  template <typename Make>
  void define(const ir::Value& value, unsigned component, Make make) {
    Batch batch{};
    for (uint32_t group = 0; group < groups_; ++group) batch[group] = group < copies(value) ? make(group) : batch[0];
    slot(value, component) = batch;
  }
  Reg call_field(size_t offset, ir::Type type = ir::kU64);
  void finish_if(Reg condition, Status status);

  // vectorize_control.cpp
  void emit_region(const ir::Region& region);
  void emit_construct(const ir::Instruction& instruction);
  void emit_uniform_if(const ir::Instruction& instruction);
  void emit_divergent_if(const ir::Instruction& instruction, Construct& construct);
  void emit_loop(const ir::Instruction& instruction, Construct& construct);
  void emit_jump(const ir::Instruction& jump);
  void pass_values(const ir::Values& given, const std::vector<Batch>& variables, bool blend);
  std::vector<Batch> new_variables(const ir::Values& values, bool clear);
  Batch new_mask(const Batch& initial);
  void assign_mask(const Batch& variable, const Batch& mask);
  void add_lanes(const Batch& variable);
  void skip_unless_any(BlockId target, bool is_rare = false);
  BlockId hand_over_block(const ir::Instruction* innermost) const;
  Batch no_lanes();
  Reg any_of(const Batch& mask);
  /// The condition, in active lanes only.
  Reg active(Reg condition, uint32_t group);
  Reg mask_or_all(uint32_t group);

  // vectorize_memory.cpp
  void emit_access(const ir::Instruction& instruction, const ir::MemoryAccess& access);
  void emit_scratch_access(const ir::Instruction& instruction, const ir::MemoryAccess& access);
  Address offset_address(const ir::Value* offset, uint32_t group);
  Address shared_address(const ir::Value* offset, uint32_t group);
  Address address_of(const ir::Instruction& instruction, const ir::MemoryAccess& access, uint32_t group);
  void check_physical(Address& address, const ir::MemoryAccess& access, uint32_t bytes, uint32_t group);
  void emit_unit_call(const ir::Instruction& instruction);
  Reg exchange_address(uint32_t group);

  // vectorize_subgroup.cpp
  Reg subgroup_operation(const ir::Instruction& instruction, uint32_t group, unsigned component);
  Reg combine_lanes(const ir::Instruction& instruction, uint32_t group, unsigned component);
  Reg shift_lanes_up(Reg source, uint32_t distance, Reg filler);

  const ir::Shader& shader_;
  VectorKernel& kernel_;
  const uint32_t lanes_;
  const uint32_t groups_;
  const analysis::Divergence divergence_;
  const analysis::Affine affine_;
  VectorBuilder b_;
  MemoryPlan plan_;
  std::vector<std::array<Batch, ir::kMaxComponents>> values_;
  std::unordered_map<const ir::Instruction*, Construct> constructs_;
  std::unordered_map<size_t, Reg> call_fields_;

  /// The active lanes; none where all are. Memory is touched only while at least one lane of the batch is active.
  Batch mask_{};
  /// The index of the batch's first invocation, and the address of its frame.
  Reg first_invocation_ = Reg::none;
  Reg frame_ = Reg::none;
  BlockId batch_end_ = 0;
};

}  // namespace tachylite::host

// Instruction selection's state, shared by its files: values, control flow, memory and subgroups.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "compiler/analysis/divergence.h"
#include "compiler/backends/intel/builder.h"
#include "compiler/backends/intel/payload.h"
#include "hw/intel/message.h"

namespace tachylite::intel::backend {

class Selector {
 public:
  Selector(const ir::Shader& shader, const compiler::CompilerOptions& options, MachineCode& code);

  void run();

 private:
  using Values = std::vector<Value>;

  /// An enclosing `if`, `block` or `loop`.
  struct Construct {
    machine::BlockId merge = 0;
    /// Where a `continue` leads: the loop's header, or the block of its `while`.
    machine::BlockId next_round = 0;
    /// Where other channels may be waiting when the region being selected has none left.
    std::optional<machine::BlockId> waiting;
    /// The block of the `else`, while the first side of an `if` is being selected.
    std::optional<machine::BlockId> turn;
    /// No lane has been given results yet.
    bool is_untouched = true;
    /// Some `continue` parks channels.
    bool waits_for_round = false;
    Values results;
    Values next_parameters;
  };

  /// Where each channel's access starts, and how a message names that memory.
  struct Location {
    Message message;
    Value address;
    /// The channels that are within their buffer, where the hardware does not see to that.
    std::optional<Value> inside;
    /// Otherwise one channel does it for all.
    bool varies = true;
  };

  // select.cpp
  void select(const ir::Instruction& instruction);
  Value select_value(const ir::Instruction& instruction, unsigned component);
  Value select_alu(const ir::Instruction& instruction, unsigned component);
  Value& held(const ir::Value* value, unsigned component = 0) { return values_[value->id()][component]; }
  void define(const ir::Value* value, unsigned component, const Value& made);
  bool varies(const ir::Value* value) const { return divergence_.is_divergent(*value); }
  Value invocation_index();

  // select_control.cpp
  void select_region(const ir::Region& region);
  void select_construct(const ir::Instruction& instruction);
  void select_uniform_if(const ir::Instruction& instruction);
  void select_divergent_if(const ir::Instruction& instruction, Construct& construct);
  bool select_conditional_jump(const ir::Instruction& instruction, Construct& construct);
  void select_loop(const ir::Instruction& instruction, Construct& construct);
  void select_jump(const ir::Instruction& jump);
  /// Makes the channels wait at the jump's target.
  void park(const ir::Instruction& jump, std::vector<machine::BlockId> successors,
            const std::optional<Value>& predicate);
  Values declare(const ir::Values& values);
  void receive(const ir::Values& values, const Values& variables, bool copies);
  void pass(const ir::Values& given, const Values& variables, bool keeps_other_lanes,
            const std::optional<Value>& predicate = {});
  void hand_over(const ir::Instruction& jump, const std::optional<Value>& predicate = {});
  machine::BlockId next_waiting(const ir::Instruction* construct) const;

  // select_memory.cpp
  void select_access(const ir::Instruction& instruction, const ir::MemoryAccess& access);
  Location locate(const ir::Instruction& instruction, const ir::MemoryAccess& access, ir::Type type);
  Values transfer(const Location& location, Message message, uint32_t displacement, const Values& stored,
                  bool has_effect);
  Values move_narrow(const Location& location, ir::Type type, const Values& stored, bool has_effect);
  Values move_data(const ir::Instruction& instruction, const Location& location, ir::Type type, const Values& stored);
  Value select_atomic(const ir::Instruction& instruction, const ir::MemoryAccess& access, const Location& location);
  void select_image_size(const ir::Instruction& instruction);
  void select_barrier(const ir::Instruction& instruction);

  // select_subgroup.cpp
  Value select_cross_lane(const ir::Instruction& instruction, unsigned component);
  Value ballot(const Value& boolean);
  Value lane_constants(const std::function<uint32_t(uint32_t lane)>& of_lane);
  Value read_lanes(const Value& source, const Value& lane);
  Value swizzle_quads(const Value& source, uint32_t pattern);
  Value combine_lanes(const ir::Instruction& instruction, const Value& given);

  const ir::Shader& shader_;
  MachineCode& code_;
  const analysis::Divergence divergence_;
  Payload payload_;
  Builder b_;
  std::vector<std::array<Value, ir::kMaxComponents>> values_;
  /// By instruction: a number that it shares with those that no control flow parts it from.
  std::vector<uint32_t> stretches_;
  uint32_t stretch_ = 0;
  std::unordered_map<const ir::Instruction*, Construct> constructs_;
  machine::BlockId end_ = 0;
  /// Where each lane's local arrays start.
  Value own_scratch_;
};

}  // namespace tachylite::intel::backend

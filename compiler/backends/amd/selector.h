// Instruction selection's state, shared by its files: values, fusion, control flow, memory and subgroups.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "compiler/analysis/divergence.h"
#include "compiler/analysis/ranges.h"
#include "compiler/backends/amd/access_groups.h"
#include "compiler/backends/amd/builder.h"

namespace tachylite::amd::backend {

class Selector {
 public:
  /// If `code` comes with user words, the kernel gets those alone, and the rest of its arguments are zero.
  Selector(const ir::Shader& shader, const compiler::CompilerOptions& options, MachineCode& code);

  void run();

 private:
  using Values = std::vector<Value>;

  /// An enclosing `if`, `block` or `loop`.
  struct Construct {
    /// The wave comes to `rejoin`, which switches the waiting lanes on, and each lane then comes to `merge`.
    machine::BlockId rejoin = 0;
    machine::BlockId merge = 0;
    machine::BlockId header = 0;
    /// Where other lanes may be waiting when the region being selected has none left.
    std::optional<machine::BlockId> waiting;
    /// The lanes that have not left for an outer construct, and those that are still in this round of a loop. Each is
    /// kept only where exec will not say.
    std::optional<Value> present;
    std::optional<Value> in_round;
    /// Boolean results start false, and lanes add their bits as they come.
    bool gathers_masks = false;
    bool is_reached = false;
    Values results;
    Values next_parameters;
  };

  /// The operands of a vector-memory instruction but for its data.
  struct Address {
    Parts parts;
    /// The opcodes' row: buffer, global or scratch.
    size_t family = 0;
  };

  // select.cpp
  void take_inputs();
  std::optional<Value> take_user_words(UserWord first, unsigned count);
  void select(const ir::Instruction& instruction);
  Value select_value(const ir::Instruction& instruction, unsigned component);
  void select_barrier(const ir::Instruction& barrier);
  Value& held(const ir::Value* value, unsigned component = 0);
  /// To be called once a value has been given its registers.
  void defined(const ir::Value* value);
  bool varies(const ir::Value* value) const { return divergence_.is_divergent(*value); }

  // select_fused.cpp
  std::optional<Value> select_fused(const ir::Instruction& alu);
  std::optional<Value> fuse_pair(const ir::Instruction& alu, const ir::Value* inner, const ir::Value* other);
  std::optional<Value> fuse_clamp(const ir::Instruction& alu);
  std::optional<Value> convert_byte(const ir::Value* integer);
  bool is_native_limit(const ir::Instruction& limit);
  bool is_short_product(const ir::Instruction& product) const;

  // select_control.cpp
  void select_region(const ir::Region& region);
  bool select_construct(const ir::Instruction& instruction);
  void select_uniform_if(const ir::Instruction& instruction);
  void select_divergent_if(const ir::Instruction& instruction, Construct& construct);
  void select_loop(const ir::Instruction& instruction, Construct& construct);
  void select_jump(const ir::Instruction& jump);
  const ir::Region* staying_side(const ir::Instruction& construct) const;
  bool leaves_none_waiting(const ir::Instruction& jump) const;
  Values declare(const ir::Values& values);
  void pass(const ir::Values& given, const Values& variables, bool mixes, bool start_false);
  Value save_exec();
  void go_on_in(machine::BlockId block);
  machine::BlockId next_waiting(const ir::Instruction* construct) const;

  // select_memory.cpp
  void select_access(const ir::Instruction& instruction);
  machine::Operand resource(const ir::MemoryAccess& access);
  machine::Operand make_resource(const Value& base, const Value& size);
  std::pair<Value, uint32_t> global_base(const ir::MemoryAccess& access);
  std::pair<Value, int32_t> fold_offset(const AccessGroup& group, uint32_t offset, uint32_t reach, bool wraps);
  Address vector_address(const AccessGroup& group, uint32_t offset);
  Parts scalar_load(const AccessGroup& group, uint32_t offset, unsigned words);
  Parts shared_transfer(const AccessGroup& group, uint32_t offset, unsigned& words);
  void add_transfer(const AccessGroup& group, Parts parts);
  void load_words(const AccessGroup& group);
  void store_words(const AccessGroup& group);
  void transfer_narrow(const AccessGroup& group);
  void select_atomic(const AccessGroup& group);

  // select_subgroup.cpp
  Value select_cross_lane(const ir::Instruction& instruction, unsigned component);
  Value combine_lanes(const ir::Instruction& instruction, const Value& source);
  Value reduce(ir::Op op, Value total, uint32_t cluster);
  Value scan(ir::Op op, Value total, const Value& identity);
  Value shift_up(const Value& source, const Value& identity);
  Value combine(ir::Op op, const Value& a, const Value& b);
  Value combine_with_neighbour(ir::Op op, const Value& total, uint32_t control, const std::optional<Value>& identity);
  Value from_neighbour(const Value& source, uint32_t control, const std::optional<Value>& otherwise = {});
  Value from_other_row(const Value& source);
  Value read_lane(const Value& source, const Value& lane);
  Value lanes_mask(uint64_t bits);

  const ir::Shader& shader_;
  MachineCode& code_;
  const analysis::Divergence divergence_;
  const analysis::Ranges ranges_;
  const AccessGroups groups_;
  Builder b_;
  /// By an IR value's id, where its components start.
  std::vector<uint32_t> starts_;
  std::vector<Value> values_;
  std::vector<bool> is_defined_;
  /// What the wave starts with, by the instruction that it stands for.
  std::unordered_map<const ir::Instruction*, std::vector<Value>> inputs_;
  std::map<std::pair<unsigned, unsigned>, Value> user_values_;
  const bool has_fixed_inputs_;

  /// By base and size. A resource is made as soon as both are known, so that it serves every access.
  std::map<std::pair<const ir::Value*, const ir::Value*>, machine::Operand> resources_;
  std::unordered_multimap<const ir::Value*, std::pair<const ir::Value*, const ir::Value*>> resource_parts_;

  std::unordered_map<const ir::Instruction*, Construct> constructs_;
  machine::BlockId end_ = 0;
  /// All of the wave's lanes are known to be on.
  bool is_whole_ = false;
};

}  // namespace tachylite::amd::backend

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/backends/machine/function.h"

namespace tachylite::machine {

/// Instructions are numbered along Function::order, and the end of each block has a number too.
using Position = uint32_t;

/// Both ends are included.
struct Interval {
  Position first = UINT32_MAX;
  Position last = 0;
};

/// Where each register is needed, how soon, and how many are needed at once. Constants are never live, since they can
/// always be made again. It sees only the files and the edges of one flow.
class Liveness {
 public:
  static constexpr uint64_t kNever = UINT64_MAX / 4;

  struct BlockFacts {
    Interval span;
    std::vector<BlockId> predecessors;
    std::vector<BlockId> successors;
    /// Sorted.
    std::vector<Reg> live_in;
    /// For each instruction, a bit for each operand whose value is dead afterwards.
    std::vector<uint16_t> dying;
    /// The most registers of each file that are live at once; in all of the loop, if this is a loop's header.
    std::vector<uint32_t> pressure;
    /// Of a loop's header: the end of the last block that leads back to it.
    std::optional<Position> loop_end;
    /// The header of the innermost loop around it, not counting its own.
    std::optional<BlockId> outer_loop;
  };

  Liveness(const Function& function, Flow flow);

  Flow flow() const { return flow_; }
  bool tracks(Reg reg) const { return tracked_[index_of(reg)]; }
  const BlockFacts& operator[](BlockId block) const { return blocks_[block]; }
  bool is_live_in(Reg reg, BlockId block) const;
  /// Covers every position where the register is live.
  Interval extent(Reg reg) const { return extents_[index_of(reg)]; }
  bool is_mentioned(Reg reg, Interval interval) const { return next_mention(reg, interval.first) <= interval.last; }
  bool is_written(Reg reg, Interval interval) const { return first_from(writes(reg), interval.first) <= interval.last; }
  const std::vector<Position>& writes(Reg reg) const { return writes_[index_of(reg)]; }
  bool is_read_at(Reg reg, Position position) const { return first_from(reads_[index_of(reg)], position) == position; }
  bool is_live_after(Reg reg, Position position) const;

  /// The instructions until the register is next wanted. Going round a loop counts as nearer than leaving it.
  uint64_t distance(Reg reg, BlockId block, Position position) const;

 private:
  void number_instructions(const Function& function);
  void find_live_registers(const Function& function);
  void find_last_uses(const Function& function);
  void find_loops(const Function& function);
  void extend(Reg reg, Position position);
  uint64_t next_mention(Reg reg, Position from) const;
  static uint64_t first_from(const std::vector<Position>& positions, Position from);

  Flow flow_;
  std::vector<bool> tracked_;
  std::vector<BlockFacts> blocks_;
  /// By position.
  std::vector<BlockId> block_at_;
  std::vector<std::vector<Position>> reads_;
  std::vector<std::vector<Position>> writes_;
  std::vector<Interval> extents_;
};

}  // namespace tachylite::machine

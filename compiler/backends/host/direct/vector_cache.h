#pragma once

#include <xbyak/xbyak.h>

#include <array>
#include <vector>

#include "compiler/backends/host/interpreter.h"

namespace tachylite::host {

using Xbyak::Ymm;

/// The CPU's vector registers, as a cache of the interpreter's that lasts for one block.
///
/// Whatever has at most 32 bits is held in eight 32-bit lanes, zero-extended. A scalar is in all of them, so one piece
/// of code serves scalars and vectors. Of a boolean only the sign bit counts.
class VectorCache {
 public:
  static constexpr unsigned kLanes = 8;

  /// The interpreter's registers start at rbx.
  VectorCache(Xbyak::CodeGenerator& code, const Interpreter& interpreter);

  bool can_hold(Reg reg) const { return kernel_[reg].type.bits <= 32; }
  Xbyak::RegExp slot(Reg reg) const { return x_.rbx + interpreter_.offset_of(reg); }

  /// What these give is the caller's until the step ends. What `read` gives must not be changed.
  Ymm read(Reg reg);
  Ymm temporary();
  /// A scalar of any width, zero-extended.
  void read_scalar(const Xbyak::Reg64& to, Reg reg);
  /// Makes a temporary the register's value.
  void write(Reg reg, const Ymm& value);
  /// The slot, brought up to date.
  Xbyak::RegExp slot_to_read(Reg reg);
  /// The slot, which the caller will fill.
  Xbyak::RegExp slot_to_write(Reg reg);

  void end_step();
  uint32_t steps_ended() const { return step_ - 1; }
  /// Brings the slot of every live value up to date, and empties the cache.
  void flush();

 private:
  struct Life {
    /// Steps are counted from 1, in the order of the blocks.
    uint32_t last_use = 0;
    /// Only the block that defines it uses it, so it may never need its slot.
    bool is_local = false;
  };
  struct Line {
    Reg holds = Reg::none;
    uint32_t last_touch = 0;
    bool is_dirty = false;
  };

  const Life& life(Reg reg) const { return lives_[static_cast<size_t>(reg)]; }
  Line* find(Reg reg);
  Ymm register_of(const Line& line) const { return Ymm(static_cast<int>(&line - lines_.data())); }
  void load(const Ymm& to, Reg reg);
  void write_back(Line& line);

  Xbyak::CodeGenerator& x_;
  const Interpreter& interpreter_;
  const VectorKernel& kernel_;
  std::vector<Life> lives_;
  /// The last two registers are for narrowing what is written back.
  std::array<Line, 14> lines_{};
  uint32_t step_ = 1;
};

}  // namespace tachylite::host

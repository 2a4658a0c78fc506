#pragma once

#include <cstddef>
#include <vector>

#include "compiler/backends/host/call.h"
#include "compiler/backends/host/vector_ir.h"
#include "compiler/ir/alu.h"

namespace tachylite::host {

/// Runs the vector IR as it stands: ready at once, and with the same results as the machine code made from it.
class Interpreter {
 public:
  /// The kernel must outlive it.
  explicit Interpreter(const VectorKernel& kernel);

  /// Of the call's memory: the kernel's own, and the registers after it.
  size_t memory_bytes() const { return kernel_.memory_bytes + register_bytes_; }

  const VectorKernel& kernel() const { return kernel_; }

  /// Adds the steps that it ran to `step_count`.
  Status run(Call& call, uint64_t& step_count) const;

  // For direct code.

  /// Gives the call's registers, with the constants in them.
  std::byte* prepare(Call& call) const;
  /// A register has its lanes in a row, and at least 8 bytes.
  uint32_t offset_of(Reg reg) const { return offsets_[static_cast<size_t>(reg)]; }
  /// Of any step but a terminator, by its place among all the kernel's.
  void run_step(Call& call, uint32_t index) const;

 private:
  friend class Execution;

  /// A step with its function and its registers' places looked up.
  struct Decoded {
    const Step* step;
    ir::AluFunction function;
    uint32_t lanes;
    uint32_t result;
    std::array<uint32_t, 3> sources;
  };

  const VectorKernel& kernel_;
  /// Where each register lies. Constants come first, so that one copy sets them all.
  std::vector<uint32_t> offsets_;
  std::vector<std::byte> constants_;
  size_t register_bytes_ = 0;
  std::vector<Decoded> code_;
  std::vector<uint32_t> block_starts_;
};

}  // namespace tachylite::host

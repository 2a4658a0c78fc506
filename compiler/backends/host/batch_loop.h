#pragma once

#include "compiler/backends/host/vector_builder.h"

namespace tachylite::host {

/// One batch's code, as the vectoriser leaves it.
struct BatchBody {
  BlockId body;
  /// An empty block that a batch reaches when its last lane has ended.
  BlockId end;
  /// Variables that the body reads and the loop sets.
  Reg first_invocation;
  Reg frame;
  /// A constant if there are barriers.
  Reg invocation_count;
  uint32_t frames_start;
  /// What the body itself uses at the start of a frame.
  uint32_t scratch_bytes;
};

/// Throws an Error if a call's memory may not be so large.
void check_memory_size(uint64_t bytes);

/// Ends the entry block, and runs the body for each batch of a call. Barriers make the body a state machine: a batch
/// runs to its next barrier, leaves in its frame only the registers that are live there, and lets the next one run.
void close_batch_loop(VectorBuilder& b, const BatchBody& batch);

}  // namespace tachylite::host

#include <algorithm>

#include "compiler/backends/host/vectorize.h"
#include "compiler/ir/memory_access.h"
#include "compiler/ir/rewrite.h"

namespace tachylite::host {
namespace {

constexpr uint32_t kMaxBatchLanes = 64;

// Interleaving multiplies the code, and with it compile time and the registers in use.
constexpr uint32_t kMaxSizeForFour = 160;
constexpr uint32_t kMaxSizeForTwo = 1200;
/// An access becomes about this many machine instructions, counting its slow path.
constexpr uint32_t kAccessSize = 8;

}  // namespace

// One subgroup's chain of dependent operations leaves most of a CPU's vector units idle, and the CPU cannot look far
// enough ahead to find the next subgroup's when there is a loop or a long body in between. Interleaving also shares
// each branch and barrier among more lanes.
uint32_t choose_batch_subgroups(const ir::Shader& kernel, const compiler::CompilerOptions& options) {
  if (options.debug.batch_subgroups != 0) return options.debug.batch_subgroups;
  uint32_t size = 0;
  uint32_t access_size = 0;
  bool repeats = false;
  ir::for_each_instruction(kernel, [&](const ir::Instruction& instruction) {
    if (instruction.has(ir::Property::Alu)) ++size;
    if (ir::memory_access(instruction) && !instruction.attributes.has(ir::Attribute::any_lane))
      access_size += kAccessSize;
    repeats |= instruction.op() == ir::Op::loop || instruction.op() == ir::Op::barrier;
  });
  // Straight code that mostly moves memory overlaps well enough by itself.
  if (!repeats && size < 2 * access_size) return 1;
  size += access_size;
  uint32_t subgroups = size <= kMaxSizeForFour && repeats ? 4 : size <= kMaxSizeForTwo ? 2 : 1;

  const uint32_t count = kernel.info.invocation_count;
  const auto fits = [&](uint32_t lanes) { return lanes <= kMaxBatchLanes && count % lanes == 0; };
  while (subgroups > 1 && !fits(subgroups * options.subgroup_size)) subgroups /= 2;
  return subgroups;
}

}  // namespace tachylite::host

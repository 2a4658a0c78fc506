#include <algorithm>

#include "compiler/backends/host/vectorize.h"
#include "compiler/ir/memory_access.h"
#include "compiler/ir/rewrite.h"
#include "hw/abi/raster_fragment.h"

namespace tachylite::host {
namespace {

constexpr uint32_t kMaxBatchLanes = 64;
/// Where the caller chooses the count: no more fragments than this are sure to be at different pixels.
constexpr uint32_t kMaxOpenBatchLanes = abi::kItemsPerGroup * abi::kBlockPixels;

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
  const uint32_t count = kernel.info.invocation_count;
  const uint32_t most = std::max((count != 0 ? kMaxBatchLanes : kMaxOpenBatchLanes) / options.subgroup_size, 1U);
  if (options.debug.batch_subgroups != 0) return std::min(options.debug.batch_subgroups, most);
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

  while (subgroups > most || (subgroups > 1 && count % (subgroups * options.subgroup_size) != 0)) subgroups /= 2;
  return subgroups;
}

}  // namespace tachylite::host

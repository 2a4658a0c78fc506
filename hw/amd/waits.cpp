// A load writes its registers at once, but they may not be used until an s_waitcnt has covered it.
#include <fmt/core.h>

#include <algorithm>

#include "hw/amd/decoded.h"

namespace tachylite::amd {
namespace {

void keep_newest(Outstanding& queue, unsigned count) {
  queue.first = queue.end - std::min(queue.end - queue.first, count);
}

}  // namespace

void wait(Context& context, WaitCounts counts) {
  std::array<Outstanding, 3>& queues = context.wave->outstanding;
  keep_newest(queues[kVectorQueue], counts.vm);
  keep_newest(queues[kLdsQueue], counts.lgkm);
  // Scalar loads return in any order.
  if (counts.lgkm == 0) keep_newest(queues[kScalarQueue], 0);
  find_pending_registers(context);
}

void find_pending_registers(Context& context) {
  uint64_t vgpr_bits = 0, sgpr_bits = 0;
  for (const Outstanding& queue : context.wave->outstanding) {
    for (uint32_t n = queue.first; n != queue.end; ++n) {
      const Detail& load = *queue.ring[n % queue.ring.size()].op->detail;
      vgpr_bits |= load.loaded_vgpr_bits;
      sgpr_bits |= load.loaded_sgpr_bits;
    }
  }
  context.pending_vgpr_bits = vgpr_bits;
  context.pending_sgpr_bits = sgpr_bits;
}

void check_waits(const Context& context, const Op* op) {
  const Detail& detail = *op->detail;
  const bool crosses_lanes = detail.row->kind == Kind::special || (op->prepared & Op::kPermutes) != 0;
  const uint64_t lanes = crosses_lanes ? ~uint64_t{0} : context.exec();
  for (const Queue kind : {kVectorQueue, kLdsQueue, kScalarQueue}) {
    const Outstanding& queue = context.wave->outstanding[kind];
    // A later load of the same kind returns later, so it may have the same destination.
    const bool may_overwrite = kind != kScalarQueue && (detail.queues >> kind & 1) != 0;
    for (uint32_t n = queue.first; n != queue.end; ++n) {
      const Outstanding::Entry& entry = queue.ring[n % queue.ring.size()];
      const Detail& load = *entry.op->detail;
      if ((load.loaded_vgpr_bits & op->vgpr_bits) == 0 && (load.loaded_sgpr_bits & op->sgpr_bits) == 0) continue;
      if (kind != kScalarQueue && (entry.lanes & lanes) == 0) continue;
      const RegisterUses::Use& loaded = *(load.uses.end() - 1);
      for (const RegisterUses::Use& use : detail.uses) {
        const uint16_t first = std::max(use.first, loaded.first);
        if (first >= use.first + use.count || first >= loaded.first + loaded.count) continue;
        if (use.is_written && may_overwrite) continue;
        throw Fault{fmt::format("{} is {} before an s_waitcnt {} for its load ({:#x}: {})", operand_text({first}),
                                use.is_written ? "written" : "read", kind == kVectorQueue ? "vmcnt" : "lgkmcnt",
                                4 * load.word, to_text(load.instruction, context.size))};
      }
    }
  }
}

}  // namespace tachylite::amd

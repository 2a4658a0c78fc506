#include "base/error.h"
#include "icd/buffer.h"
#include "icd/command_buffer.h"
#include "icd/entry_points.h"

namespace tachylite::icd {
namespace {

runtime::FeedbackCounters find_counters(uint32_t first, uint32_t count, const VkBuffer* buffers,
                                        const VkDeviceSize* offsets) {
  runtime::FeedbackCounters counters{};
  if (uint64_t{first} + count > counters.size()) {
    fail("{} counter buffers from {} on pass the limit of {}", count, first, counters.size());
  }
  for (uint32_t index = 0; index < count && buffers != nullptr; ++index) {
    if (const Buffer* buffer = from_handle(buffers[index])) {
      counters[first + index] = buffer->address(offsets != nullptr ? offsets[index] : 0);
    }
  }
  return counters;
}

}  // namespace

void api::CmdBindTransformFeedbackBuffersEXT(CommandBuffer& commands, uint32_t first, uint32_t count,
                                             const VkBuffer* buffers, const VkDeviceSize* offsets,
                                             const VkDeviceSize* sizes) {
  for (uint32_t index = 0; index < count; ++index) {
    const Buffer* buffer = from_handle(buffers[index]);
    if (buffer == nullptr) fail("transform feedback buffer {} is null", first + index);
    const runtime::VertexBuffer range = {
        buffer->address(offsets[index]),
        buffer->size_bytes(offsets[index], sizes != nullptr ? sizes[index] : VK_WHOLE_SIZE)};
    commands.set(kInitialState.buffers.feedback, first + index, {&range, 1});
  }
}

void api::CmdBeginTransformFeedbackEXT(CommandBuffer& commands, uint32_t first, uint32_t count, const VkBuffer* buffers,
                                       const VkDeviceSize* offsets) {
  commands.record(command::BeginFeedback{find_counters(first, count, buffers, offsets)});
}

void api::CmdEndTransformFeedbackEXT(CommandBuffer& commands, uint32_t first, uint32_t count, const VkBuffer* buffers,
                                     const VkDeviceSize* offsets) {
  commands.record(command::EndFeedback{find_counters(first, count, buffers, offsets)});
}

void api::CmdDrawIndirectByteCountEXT(CommandBuffer& commands, uint32_t instance_count, uint32_t first_instance,
                                      Buffer* counter, VkDeviceSize offset, uint32_t skipped_bytes, uint32_t stride) {
  if (stride == 0) fail("the vertex stride is 0");
  commands.record(command::DrawCaptured{{.instance_count = instance_count, .first_instance = first_instance},
                                        counter->address(offset),
                                        skipped_bytes,
                                        stride});
}

}  // namespace tachylite::icd

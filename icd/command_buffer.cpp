#include "icd/command_buffer.h"

#include "base/error.h"
#include "icd/entry_points.h"
#include "icd/inspection.h"

namespace tachylite::icd {

CommandBuffer::CommandBuffer(Device& device) : device_(device), is_inspected_(inspector_of(device).is_active()) {
  note_destruction(device, this);
}

void CommandBuffer::reset(bool release_memory) {
  stream_.clear(release_memory);
  result_ = VK_SUCCESS;
  render_pass_.pass = nullptr;
  pushed_descriptors_ = {};
}

void CommandBuffer::fail_range(uint32_t first, size_t count, size_t limit) {
  fail("{} items from index {} on pass the device's limit of {}", count, first, limit);
}

// A secondary command buffer runs in the middle of its primary, so there is no inheritance to record.
VkResult api::BeginCommandBuffer(CommandBuffer& commands, const VkCommandBufferBeginInfo*) {
  commands.reset(false);
  return VK_SUCCESS;
}

VkResult api::EndCommandBuffer(CommandBuffer& commands) { return commands.result(); }

VkResult api::ResetCommandBuffer(CommandBuffer& commands, VkCommandBufferResetFlags flags) {
  commands.reset((flags & VK_COMMAND_BUFFER_RESET_RELEASE_RESOURCES_BIT) != 0);
  return VK_SUCCESS;
}

void api::CmdExecuteCommands(CommandBuffer& commands, uint32_t count, const VkCommandBuffer* secondaries) {
  for (VkCommandBuffer secondary : std::span(secondaries, count)) {
    commands.record(command::CallStream{&from_handle(secondary)->stream()});
  }
}

// A device group has one member, so there is one valid mask.
void api::CmdSetDeviceMask(CommandBuffer&, uint32_t) {}

}  // namespace tachylite::icd

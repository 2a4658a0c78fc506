#include "icd/command_buffer.h"
#include "icd/device.h"
#include "icd/entry_points.h"

namespace tachylite::icd {

class Event : public Object {
 public:
  runtime::Timeline state = 0;
};

VkResult api::CreateEvent(Device& device, const VkEventCreateInfo*, const VkAllocationCallbacks* callbacks,
                          VkEvent* out) {
  return create_object(device, callbacks, out);
}

void api::DestroyEvent(Device& device, Event* event, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, event);
}

VkResult api::GetEventStatus(Device& device, Event* event) {
  if (device.synchronizer().lost()) return VK_ERROR_DEVICE_LOST;
  return event->state != 0 ? VK_EVENT_SET : VK_EVENT_RESET;
}

VkResult api::SetEvent(Device& device, Event* event) {
  device.synchronizer().set(event->state, 1);
  return VK_SUCCESS;
}

VkResult api::ResetEvent(Device& device, Event* event) {
  device.synchronizer().set(event->state, 0);
  return VK_SUCCESS;
}

// Events and barriers order everything, and images have one layout, so the dependencies that come with them go unread.

void api::CmdSetEvent2(CommandBuffer& commands, Event* event, const VkDependencyInfo*) {
  commands.record(command::SetEvent{&event->state, true});
}

void api::CmdResetEvent2(CommandBuffer& commands, Event* event, VkPipelineStageFlags2) {
  commands.record(command::SetEvent{&event->state, false});
}

void api::CmdWaitEvents2(CommandBuffer& commands, uint32_t count, const VkEvent* events, const VkDependencyInfo*) {
  for (VkEvent event : std::span(events, count)) commands.record(command::WaitEvent{&from_handle(event)->state});
}

void api::CmdPipelineBarrier2(CommandBuffer& commands, const VkDependencyInfo*) { commands.record(command::Barrier{}); }

void api::CmdSetEvent(CommandBuffer& commands, Event* event, VkPipelineStageFlags) {
  CmdSetEvent2(commands, event, nullptr);
}

void api::CmdResetEvent(CommandBuffer& commands, Event* event, VkPipelineStageFlags stages) {
  CmdResetEvent2(commands, event, stages);
}

void api::CmdWaitEvents(CommandBuffer& commands, uint32_t count, const VkEvent* events, VkPipelineStageFlags,
                        VkPipelineStageFlags, uint32_t, const VkMemoryBarrier*, uint32_t, const VkBufferMemoryBarrier*,
                        uint32_t, const VkImageMemoryBarrier*) {
  CmdWaitEvents2(commands, count, events, nullptr);
}

void api::CmdPipelineBarrier(CommandBuffer& commands, VkPipelineStageFlags, VkPipelineStageFlags, VkDependencyFlags,
                             uint32_t, const VkMemoryBarrier*, uint32_t, const VkBufferMemoryBarrier*, uint32_t,
                             const VkImageMemoryBarrier*) {
  CmdPipelineBarrier2(commands, nullptr);
}

}  // namespace tachylite::icd

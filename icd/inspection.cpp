#include "icd/inspection.h"

#include <algorithm>
#include <cstring>

#include "base/log.h"
#include "compiler/prepare.h"
#include "compiler/probes/catalog.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/pipeline.h"
#include "icd/queue.h"
#include "icd/structures.h"
#include "runtime/inspect/commands.h"
#include "runtime/inspect/names.h"
#include "runtime/program.h"

namespace tachylite::icd {
namespace {

/// Null while nothing is inspected.
runtime::inspect::Names* names_of(const Device& device) {
  const runtime::inspect::Inspector& inspector = inspector_of(device);
  return inspector.is_active() ? &inspector.names() : nullptr;
}

}  // namespace

const runtime::inspect::Inspector& inspector_of(const Device& device) { return device.runtime().inspector(); }

void record_mark(CommandBuffer& commands, const char* command) {
  commands.record(command::Mark{command, address_of(&commands)});
}

Delivery::Delivery(Queue* queue) : device_(&queue->device()) {}

Delivery::~Delivery() {
  if (device_ == nullptr) return;
  try {
    for (const runtime::inspect::Message& message : inspector_of(*device_).take_messages()) {
      device_->physical_device().instance().messengers().send(
          message.is_error ? VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT
                           : VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT,
          VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
          {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT,
           .pMessageIdName = message.id.c_str(),
           .pMessage = message.text.c_str()});
    }
  } catch (...) {
    log_message("a debug messenger's callback threw an exception");
  }
}

void note_robustness(Device& device, const VkDeviceCreateInfo& info) {
  const auto* features2 = find_in_chain<VkPhysicalDeviceFeatures2>(info.pNext);
  const VkPhysicalDeviceFeatures* features = features2 != nullptr ? &features2->features : info.pEnabledFeatures;
  const auto* core = find_in_chain<VkPhysicalDeviceVulkan13Features>(info.pNext);
  const auto* images = find_in_chain<VkPhysicalDeviceImageRobustnessFeatures>(info.pNext);
  const auto* second = find_in_chain<VkPhysicalDeviceRobustness2FeaturesEXT>(info.pNext);
  inspector_of(device).catalog()->robustness = {.buffers = features != nullptr && features->robustBufferAccess,
                                                .images = (core != nullptr && core->robustImageAccess) ||
                                                          (images != nullptr && images->robustImageAccess) ||
                                                          (second != nullptr && second->robustImageAccess2),
                                                .null_descriptors = second != nullptr && second->nullDescriptor};
}

void read_robustness(const void* stage_chain, const void* pipeline_chain, compiler::ShaderSource& source) {
  const auto* info = find_in_chain<VkPipelineRobustnessCreateInfoEXT>(stage_chain);
  if (info == nullptr) info = find_in_chain<VkPipelineRobustnessCreateInfoEXT>(pipeline_chain);
  if (info == nullptr) return;
  const VkPipelineRobustnessBufferBehaviorEXT buffers = std::max(info->storageBuffers, info->uniformBuffers);
  if (buffers != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT_EXT) {
    source.robust_buffers = buffers != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED_EXT;
  }
  if (info->images != VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DEVICE_DEFAULT_EXT) {
    source.robust_images = info->images != VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_DISABLED_EXT;
  }
}

void note_binding(Device& device, const Object* resource, uint64_t address, uint64_t size_bytes, bool is_image) {
  if (auto* names = names_of(device)) names->bind(address_of(resource), address, size_bytes, is_image);
}

void note_destruction(Device& device, const Object* object) {
  if (auto* names = names_of(device)) names->forget(address_of(object));
}

void note_freed_memory(Device& device, uint64_t address, uint64_t size_bytes) {
  if (auto* names = names_of(device)) names->free(address, size_bytes);
}

VkResult api::SetDebugUtilsObjectNameEXT(Device& device, const VkDebugUtilsObjectNameInfoEXT* info) {
  auto* names = names_of(device);
  if (names == nullptr || info->objectHandle == 0) return VK_SUCCESS;
  const std::string name = info->pObjectName != nullptr ? info->pObjectName : "";
  switch (info->objectType) {
    case VK_OBJECT_TYPE_BUFFER:
    case VK_OBJECT_TYPE_IMAGE:
    case VK_OBJECT_TYPE_COMMAND_BUFFER: names->set_name(info->objectHandle, name); break;
    case VK_OBJECT_TYPE_PIPELINE:
      for (const auto& program : pointer_to<const Pipeline>(info->objectHandle)->programs()) {
        if (program) names->set_pipeline_name(program->info().catalog_entry, name);
      }
      break;
    default: break;
  }
  return VK_SUCCESS;
}

void api::CmdBeginDebugUtilsLabelEXT(CommandBuffer& commands, const VkDebugUtilsLabelEXT* label) {
  if (!commands.is_inspected()) return;
  const char* text = label->pLabelName != nullptr ? label->pLabelName : "";
  commands.record(command::PushLabel{commands.stream().copy(text, std::strlen(text))});
}

void api::CmdEndDebugUtilsLabelEXT(CommandBuffer& commands) {
  if (commands.is_inspected()) commands.record(command::PopLabel{});
}

}  // namespace tachylite::icd

// Entry points whose features are optional and absent: external fences and semaphores, and sparse resources.
// The queries answer that there is nothing, and the rest refuse.
#include "icd/entry_points.h"
#include "icd/errors.h"

namespace tachylite::icd {
namespace {

[[noreturn]] void refuse_dynamic_state() {
  throw VulkanError(VK_ERROR_FEATURE_NOT_PRESENT, "the extension that has this state is not supported");
}

}  // namespace

void api::GetPhysicalDeviceExternalFenceProperties(PhysicalDevice&, const VkPhysicalDeviceExternalFenceInfo*,
                                                   VkExternalFenceProperties* out) {
  *out = {out->sType, out->pNext};
}

void api::GetPhysicalDeviceExternalSemaphoreProperties(PhysicalDevice&, const VkPhysicalDeviceExternalSemaphoreInfo*,
                                                       VkExternalSemaphoreProperties* out) {
  *out = {out->sType, out->pNext};
}

void api::GetPhysicalDeviceSparseImageFormatProperties(PhysicalDevice&, VkFormat, VkImageType, VkSampleCountFlagBits,
                                                       VkImageUsageFlags, VkImageTiling, uint32_t* count,
                                                       VkSparseImageFormatProperties*) {
  *count = 0;
}

void api::GetPhysicalDeviceSparseImageFormatProperties2(PhysicalDevice&, const VkPhysicalDeviceSparseImageFormatInfo2*,
                                                        uint32_t* count, VkSparseImageFormatProperties2*) {
  *count = 0;
}

void api::GetImageSparseMemoryRequirements(Device&, Image*, uint32_t* count, VkSparseImageMemoryRequirements*) {
  *count = 0;
}

void api::GetImageSparseMemoryRequirements2(Device&, const VkImageSparseMemoryRequirementsInfo2*, uint32_t* count,
                                            VkSparseImageMemoryRequirements2*) {
  *count = 0;
}

void api::GetDeviceImageSparseMemoryRequirements(Device&, const VkDeviceImageMemoryRequirements*, uint32_t* count,
                                                 VkSparseImageMemoryRequirements2*) {
  *count = 0;
}

VkResult api::QueueBindSparse(Queue&, uint32_t, const VkBindSparseInfo*, Fence*) {
  throw VulkanError(VK_ERROR_FEATURE_NOT_PRESENT, "no queue supports sparse binding");
}

// VK_EXT_extended_dynamic_state3 has a command for the state of each of these other extensions.
void api::CmdSetConservativeRasterizationModeEXT(CommandBuffer&, VkConservativeRasterizationModeEXT) {
  refuse_dynamic_state();
}
void api::CmdSetExtraPrimitiveOverestimationSizeEXT(CommandBuffer&, float) { refuse_dynamic_state(); }
void api::CmdSetSampleLocationsEnableEXT(CommandBuffer&, VkBool32) { refuse_dynamic_state(); }
void api::CmdSetColorBlendAdvancedEXT(CommandBuffer&, uint32_t, uint32_t, const VkColorBlendAdvancedEXT*) {
  refuse_dynamic_state();
}
void api::CmdSetViewportWScalingEnableNV(CommandBuffer&, VkBool32) { refuse_dynamic_state(); }
void api::CmdSetViewportSwizzleNV(CommandBuffer&, uint32_t, uint32_t, const VkViewportSwizzleNV*) {
  refuse_dynamic_state();
}
void api::CmdSetCoverageToColorEnableNV(CommandBuffer&, VkBool32) { refuse_dynamic_state(); }
void api::CmdSetCoverageToColorLocationNV(CommandBuffer&, uint32_t) { refuse_dynamic_state(); }
void api::CmdSetCoverageModulationModeNV(CommandBuffer&, VkCoverageModulationModeNV) { refuse_dynamic_state(); }
void api::CmdSetCoverageModulationTableEnableNV(CommandBuffer&, VkBool32) { refuse_dynamic_state(); }
void api::CmdSetCoverageModulationTableNV(CommandBuffer&, uint32_t, const float*) { refuse_dynamic_state(); }
void api::CmdSetShadingRateImageEnableNV(CommandBuffer&, VkBool32) { refuse_dynamic_state(); }
void api::CmdSetRepresentativeFragmentTestEnableNV(CommandBuffer&, VkBool32) { refuse_dynamic_state(); }
void api::CmdSetCoverageReductionModeNV(CommandBuffer&, VkCoverageReductionModeNV) { refuse_dynamic_state(); }

// Zero says that an address cannot be captured for replay.
uint64_t api::GetBufferOpaqueCaptureAddress(Device&, const VkBufferDeviceAddressInfo*) { return 0; }
uint64_t api::GetDeviceMemoryOpaqueCaptureAddress(Device&, const VkDeviceMemoryOpaqueCaptureAddressInfo*) { return 0; }

}  // namespace tachylite::icd

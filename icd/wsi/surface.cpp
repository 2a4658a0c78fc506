#include "icd/wsi/surface.h"

#include <vulkan/vk_icd.h>

#include <array>

#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/physical_device.h"
#include "icd/structures.h"

namespace tachylite::icd {
namespace {

constexpr auto kFormats = std::to_array<VkSurfaceFormatKHR>({
    {VK_FORMAT_B8G8R8A8_UNORM, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
    {VK_FORMAT_B8G8R8A8_SRGB, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
    {VK_FORMAT_R8G8B8A8_UNORM, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
    {VK_FORMAT_R8G8B8A8_SRGB, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR},
});

/// They all show every image, in order, as soon as it is ready.
constexpr std::array kPresentModes = {VK_PRESENT_MODE_FIFO_KHR, VK_PRESENT_MODE_FIFO_RELAXED_KHR,
                                      VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_IMMEDIATE_KHR};

constexpr VkExtent2D kSizeOfTheSwapchain = {UINT32_MAX, UINT32_MAX};

/// For a window system that only another driver knows, the loader hands us a structure of its own, which starts with
/// a platform's number where an Object has the loader's magic.
bool is_ours(Surface* surface) { return valid_loader_magic_value(surface); }

}  // namespace

const wsi::NativeWindow& Surface::window_of(Surface* surface) {
  if (!is_ours(surface)) throw VulkanError(VK_ERROR_SURFACE_LOST_KHR, "the surface's window system is not supported");
  return *surface->window_;
}

void api::DestroySurfaceKHR(Instance& instance, Surface* surface, const VkAllocationCallbacks* callbacks) {
  destroy_object(instance, callbacks, surface);
}

VkResult api::GetPhysicalDeviceSurfaceSupportKHR(PhysicalDevice&, uint32_t, Surface* surface, VkBool32* out) {
  *out = is_ours(surface) && Surface::window_of(surface).can_present();
  return VK_SUCCESS;
}

VkResult api::GetPhysicalDeviceSurfaceCapabilitiesKHR(PhysicalDevice& device, Surface* surface,
                                                      VkSurfaceCapabilitiesKHR* out) {
  const std::optional<VkExtent2D> size = Surface::window_of(surface).size();
  const uint32_t largest = device.properties().limits.maxImageDimension2D;
  *out = {.minImageCount = 2,
          .maxImageCount = 0,
          .currentExtent = size.value_or(kSizeOfTheSwapchain),
          .minImageExtent = size.value_or(VkExtent2D{1, 1}),
          .maxImageExtent = size.value_or(VkExtent2D{largest, largest}),
          .maxImageArrayLayers = 1,
          .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
          .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
          .supportedCompositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR | VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR |
                                     VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR,
          .supportedUsageFlags = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                 VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                                 VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT};
  return VK_SUCCESS;
}

VkResult api::GetPhysicalDeviceSurfaceCapabilities2KHR(PhysicalDevice& device,
                                                       const VkPhysicalDeviceSurfaceInfo2KHR* info,
                                                       VkSurfaceCapabilities2KHR* out) {
  return GetPhysicalDeviceSurfaceCapabilitiesKHR(device, from_handle(info->surface), &out->surfaceCapabilities);
}

VkResult api::GetPhysicalDeviceSurfaceFormatsKHR(PhysicalDevice&, Surface*, uint32_t* count, VkSurfaceFormatKHR* out) {
  return enumerate(kFormats, count, out);
}

VkResult api::GetPhysicalDeviceSurfaceFormats2KHR(PhysicalDevice&, const VkPhysicalDeviceSurfaceInfo2KHR*,
                                                  uint32_t* count, VkSurfaceFormat2KHR* out) {
  return enumerate(kFormats, count, out,
                   [](VkSurfaceFormat2KHR& target, VkSurfaceFormatKHR format) { target.surfaceFormat = format; });
}

VkResult api::GetPhysicalDeviceSurfacePresentModesKHR(PhysicalDevice&, Surface*, uint32_t* count,
                                                      VkPresentModeKHR* out) {
  return enumerate(kPresentModes, count, out);
}

VkResult api::GetPhysicalDevicePresentRectanglesKHR(PhysicalDevice& device, Surface* surface, uint32_t* count,
                                                    VkRect2D* out) {
  VkSurfaceCapabilitiesKHR capabilities;
  GetPhysicalDeviceSurfaceCapabilitiesKHR(device, surface, &capabilities);
  return enumerate(std::array{VkRect2D{.extent = capabilities.maxImageExtent}}, count, out);
}

VkResult api::GetDeviceGroupPresentCapabilitiesKHR(Device&, VkDeviceGroupPresentCapabilitiesKHR* out) {
  *out = {out->sType, out->pNext, {1}, VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR};
  return VK_SUCCESS;
}

VkResult api::GetDeviceGroupSurfacePresentModesKHR(Device&, Surface*, VkDeviceGroupPresentModeFlagsKHR* out) {
  *out = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR;
  return VK_SUCCESS;
}

}  // namespace tachylite::icd

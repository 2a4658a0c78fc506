#include "icd/image.h"

#include "icd/device.h"
#include "icd/device_memory.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/structures.h"
#include "icd/wsi/swapchain.h"
#include "runtime/image/descriptors.h"

namespace tachylite::icd {

Image::Image(const VkImageCreateInfo& info) {
  if (abi::image_features(info.format) == 0) {
    throw VulkanError(VK_ERROR_FORMAT_NOT_SUPPORTED,
                      fmt::format("images of VkFormat {} are not supported", static_cast<int>(info.format)));
  }
  if (info.mipLevels > abi::kMaxImageLevels) {
    fail("an image has {} mip levels, and the limit is {}", info.mipLevels, abi::kMaxImageLevels);
  }
  layout_ = runtime::Image(info);
  if (layout_.size_bytes() > abi::kMaxImageBytes) throw VulkanError(VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

const runtime::Image& Image::bound() const {
  if (layout_.address() == 0) {
    fail("an image of {} by {} texels is used before memory is bound to it", layout_.extent().width,
         layout_.extent().height);
  }
  return layout_;
}

ImageView::ImageView(const VkImageViewCreateInfo& info)
    : image_(from_handle(info.image)->bound()),
      format_(info.format),
      range_(info.subresourceRange),
      descriptor_(runtime::make_image_descriptor(image_, info)) {}

runtime::Surface ImageView::surface(VkImageAspectFlags aspect) const {
  if ((abi::format_of(format_).aspects & aspect) == 0) return {};
  return image_.view_surface(format_, range_, aspect);
}

VkResult api::CreateImage(Device& device, const VkImageCreateInfo* info, const VkAllocationCallbacks* callbacks,
                          VkImage* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroyImage(Device& device, Image* image, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, image);
}

void api::GetDeviceImageMemoryRequirements(Device&, const VkDeviceImageMemoryRequirements* info,
                                           VkMemoryRequirements2* out) {
  fill_requirements(runtime::Image(*info->pCreateInfo).size_bytes(), runtime::kImageAlignmentBytes, *out);
}

void api::GetImageMemoryRequirements2(Device&, const VkImageMemoryRequirementsInfo2* info, VkMemoryRequirements2* out) {
  fill_requirements(from_handle(info->image)->layout().size_bytes(), runtime::kImageAlignmentBytes, *out);
}

void api::GetImageMemoryRequirements(Device& device, Image* image, VkMemoryRequirements* out) {
  const VkImageMemoryRequirementsInfo2 info = {.image = to_handle(image)};
  VkMemoryRequirements2 requirements{};
  GetImageMemoryRequirements2(device, &info, &requirements);
  *out = requirements.memoryRequirements;
}

VkResult api::BindImageMemory2(Device&, uint32_t count, const VkBindImageMemoryInfo* infos) {
  for (const VkBindImageMemoryInfo& info : std::span(infos, count)) {
    Image& image = *from_handle(info.image);
    const auto* shared = find_in_chain<VkBindImageMemorySwapchainInfoKHR>(info.pNext);
    if (shared != nullptr && shared->swapchain != VK_NULL_HANDLE) {
      image.bind(from_handle(shared->swapchain)->image_address(shared->imageIndex));
    } else {
      image.bind(from_handle(info.memory)->place(info.memoryOffset, image.layout().size_bytes()));
    }
  }
  return VK_SUCCESS;
}

VkResult api::BindImageMemory(Device& device, Image* image, DeviceMemory* memory, VkDeviceSize offset) {
  const VkBindImageMemoryInfo info = {.image = to_handle(image), .memory = to_handle(memory), .memoryOffset = offset};
  return BindImageMemory2(device, 1, &info);
}

void api::GetImageSubresourceLayout(Device&, Image* image, const VkImageSubresource* subresource,
                                    VkSubresourceLayout* out) {
  *out = image->layout().subresource_layout(*subresource);
}

VkResult api::CreateImageView(Device& device, const VkImageViewCreateInfo* info, const VkAllocationCallbacks* callbacks,
                              VkImageView* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroyImageView(Device& device, ImageView* view, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, view);
}

}  // namespace tachylite::icd

#include "icd/image.h"

#include "icd/device.h"
#include "icd/device_memory.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/inspection.h"
#include "icd/structures.h"
#include "icd/wsi/swapchain.h"
#include "runtime/image/descriptors.h"

namespace tachylite::icd {

Image::Image(const VkImageCreateInfo& info)
    : disjoint_((info.flags & VK_IMAGE_CREATE_DISJOINT_BIT) != 0),
      allows_host_memory_(names_host_memory(find_in_chain<VkExternalMemoryImageCreateInfo>(info.pNext))) {
  if (abi::image_features(info.format) == 0) {
    throw VulkanError(VK_ERROR_FORMAT_NOT_SUPPORTED,
                      fmt::format("images of VkFormat {} are not supported", static_cast<int>(info.format)));
  }
  layout_ = runtime::Image(info);
  if (layout_.size_bytes() > abi::kMaxImageBytes) throw VulkanError(VK_ERROR_OUT_OF_DEVICE_MEMORY);
  if (info.mipLevels > abi::kMaxImageLevels) {
    fail("an image has {} mip levels, and the limit is {}", info.mipLevels, abi::kMaxImageLevels);
  }
}

const runtime::Image& Image::bound() const {
  if (layout_.address() == 0) {
    fail("an image of {} by {} texels is used before memory is bound to it", layout_.extent().width,
         layout_.extent().height);
  }
  return layout_;
}

ImageView::ImageView(const VkImageViewCreateInfo& info)
    : image_(from_handle(info.image)->bound()), format_(info.format), range_(info.subresourceRange) {
  if (runtime::ycbcr_part_count(format_) == 1) {
    descriptor_ = runtime::make_image_descriptor(image_, info);
    return;
  }
  chroma_ = runtime::make_ycbcr_descriptors(image_, info);
  descriptor_ = chroma_.front();
  chroma_.erase(chroma_.begin());
}

const abi::ImageDescriptor& ImageView::descriptor(uint32_t part) const {
  static constexpr abi::ImageDescriptor kNull;
  if (part == 0) return descriptor_;
  return part <= chroma_.size() ? chroma_[part - 1] : kNull;
}

runtime::Surface ImageView::surface(VkImageAspectFlags aspect) const {
  if ((abi::format_of(format_).aspects & aspect) == 0) return {};
  const bool is_of_plane = range_.aspectMask >= VK_IMAGE_ASPECT_PLANE_0_BIT;
  return image_.view_surface(format_, range_, is_of_plane ? range_.aspectMask : aspect);
}

VkResult api::CreateImage(Device& device, const VkImageCreateInfo* info, const VkAllocationCallbacks* callbacks,
                          VkImage* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroyImage(Device& device, Image* image, const VkAllocationCallbacks* callbacks) {
  note_destruction(device, image);
  destroy_object(device, callbacks, image);
}

void api::GetDeviceImageMemoryRequirements(Device&, const VkDeviceImageMemoryRequirements* info,
                                           VkMemoryRequirements2* out) {
  const VkImageCreateInfo& image = *info->pCreateInfo;
  const bool disjoint = (image.flags & VK_IMAGE_CREATE_DISJOINT_BIT) != 0;
  fill_requirements(runtime::Image(image).size_bytes(disjoint ? info->planeAspect : 0), runtime::kImageAlignmentBytes,
                    names_host_memory(find_in_chain<VkExternalMemoryImageCreateInfo>(image.pNext)), *out);
}

void api::GetImageMemoryRequirements2(Device&, const VkImageMemoryRequirementsInfo2* info, VkMemoryRequirements2* out) {
  const Image& image = *from_handle(info->image);
  const auto* plane = find_in_chain<VkImagePlaneMemoryRequirementsInfo>(info->pNext);
  fill_requirements(image.layout().size_bytes(plane != nullptr && image.is_disjoint() ? plane->planeAspect : 0),
                    runtime::kImageAlignmentBytes, image.allows_host_memory(), *out);
}

void api::GetImageMemoryRequirements(Device& device, Image* image, VkMemoryRequirements* out) {
  const VkImageMemoryRequirementsInfo2 info = {.image = to_handle(image)};
  VkMemoryRequirements2 requirements{};
  GetImageMemoryRequirements2(device, &info, &requirements);
  *out = requirements.memoryRequirements;
}

VkResult api::BindImageMemory2(Device& device, uint32_t count, const VkBindImageMemoryInfo* infos) {
  for (const VkBindImageMemoryInfo& info : std::span(infos, count)) {
    Image& image = *from_handle(info.image);
    const auto* shared = find_in_chain<VkBindImageMemorySwapchainInfoKHR>(info.pNext);
    if (shared != nullptr && shared->swapchain != VK_NULL_HANDLE) {
      image.bind(from_handle(shared->swapchain)->image_address(shared->imageIndex));
    } else {
      const auto* plane = find_in_chain<VkBindImagePlaneMemoryInfo>(info.pNext);
      const VkImageAspectFlags aspect = plane != nullptr && image.is_disjoint() ? plane->planeAspect : 0;
      image.bind(from_handle(info.memory)->place(info.memoryOffset, image.layout().size_bytes(aspect)), aspect);
    }
    if (!image.is_disjoint()) note_binding(device, &image, image.layout().address(), image.layout().size_bytes(), true);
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

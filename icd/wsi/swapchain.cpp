#include "icd/wsi/swapchain.h"

#include <algorithm>

#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/fence.h"
#include "icd/queue.h"
#include "icd/semaphore.h"
#include "icd/structures.h"
#include "icd/wsi/surface.h"

namespace tachylite::icd {

Swapchain::Slot::Slot(Device& device, const VkImageCreateInfo& info)
    : image(info), memory(device.allocate(image.layout().size_bytes())) {
  image.bind(memory.address());
}

Swapchain::Swapchain(Device& device, const VkSwapchainCreateInfoKHR& info)
    : device_(device), window_(Surface::window_of(from_handle(info.surface))), extent_(info.imageExtent) {
  const uint32_t largest = device.physical_device().properties().limits.maxImageDimension2D;
  if (std::min(extent_.width, extent_.height) == 0 || std::max(extent_.width, extent_.height) > largest) {
    fail("a swapchain cannot be {} by {} pixels; each side takes 1 to {}", extent_.width, extent_.height, largest);
  }
  presenter_ = window_.make_presenter(info);
  // Any image can be viewed in any compatible format, so VK_KHR_swapchain_mutable_format asks for nothing here.
  const VkImageCreateInfo image_info = {.imageType = VK_IMAGE_TYPE_2D,
                                        .format = info.imageFormat,
                                        .extent = {extent_.width, extent_.height, 1},
                                        .mipLevels = 1,
                                        .arrayLayers = info.imageArrayLayers,
                                        .samples = VK_SAMPLE_COUNT_1_BIT,
                                        .tiling = VK_IMAGE_TILING_OPTIMAL,
                                        .usage = info.imageUsage};
  while (slots_.size() < info.minImageCount) slots_.emplace_back(device, image_info);
}

Swapchain::~Swapchain() {
  device_.synchronizer().wait_on_host([&] { return std::ranges::none_of(slots_, &Slot::is_queued); }, UINT64_MAX);
}

std::vector<VkImage> Swapchain::image_handles() {
  std::vector<VkImage> handles(slots_.size());
  std::ranges::transform(slots_, handles.begin(), [](Slot& slot) { return to_handle(&slot.image); });
  return handles;
}

uint64_t Swapchain::image_address(uint32_t index) const {
  if (index >= slots_.size()) fail("a swapchain of {} images has no image {}", slots_.size(), index);
  return slots_[index].memory.address();
}

VkResult Swapchain::acquire(uint64_t timeout_ns, uint32_t& index) {
  const VkExtent2D size = window_.size().value_or(extent_);
  if (size.width != extent_.width || size.height != extent_.height) status_ = VK_ERROR_OUT_OF_DATE_KHR;
  if (status_ != VK_SUCCESS) return status_;

  const auto find_free_image = [&] {
    for (size_t step = 0; step < slots_.size(); ++step) {
      const size_t candidate = (next_index_ + step) % slots_.size();
      if (slots_[candidate].acquired || slots_[candidate].is_queued()) continue;
      index = static_cast<uint32_t>(candidate);
      return true;
    }
    return false;
  };
  const runtime::WaitResult waited = device_.synchronizer().wait_on_host(find_free_image, timeout_ns);
  if (waited == runtime::WaitResult::reached) {
    slots_[index].acquired = true;
    next_index_ = index + 1;
  }
  return to_result(waited, timeout_ns == 0 ? VK_NOT_READY : VK_TIMEOUT);
}

void Swapchain::check_acquired(uint32_t index) const {
  if (index >= slots_.size() || !slots_[index].acquired) fail("image {} is presented without being acquired", index);
}

void Swapchain::release(uint32_t index) {
  slots_[index].acquired = false;
  ++slots_[index].times_released;
}

void Swapchain::show(uint32_t index) {
  Slot& slot = slots_[index];
  {
    const std::lock_guard lock(presenter_mutex_);
    if (!presenter_->show(slot.image.layout().surface(VK_IMAGE_ASPECT_COLOR_BIT, 0))) {
      status_ = VK_ERROR_SURFACE_LOST_KHR;
    }
  }
  // The application may destroy the swapchain from here on.
  device_.synchronizer().set(slot.times_shown, slot.times_shown + 1);
}

void Swapchain::finish_presenting(uint32_t index) {
  if (!presenter_->is_synchronous()) return;
  device_.synchronizer().wait_on_host([&] { return !slots_[index].is_queued(); }, UINT64_MAX);
}

VkResult api::CreateSwapchainKHR(Device& device, const VkSwapchainCreateInfoKHR* info,
                                 const VkAllocationCallbacks* callbacks, VkSwapchainKHR* out) {
  return create_object(device, callbacks, out, device, *info);
}

void api::DestroySwapchainKHR(Device& device, Swapchain* swapchain, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, swapchain);
}

VkResult api::GetSwapchainImagesKHR(Device&, Swapchain* swapchain, uint32_t* count, VkImage* out) {
  return enumerate(swapchain->image_handles(), count, out);
}

VkResult api::AcquireNextImage2KHR(Device& device, const VkAcquireNextImageInfoKHR* info, uint32_t* index) {
  const VkResult result = from_handle(info->swapchain)->acquire(info->timeout, *index);
  if (result != VK_SUCCESS) return result;
  if (Semaphore* semaphore = from_handle(info->semaphore)) device.synchronizer().signal(semaphore->next_signal(0));
  if (const Fence* fence = from_handle(info->fence)) device.synchronizer().signal(fence->signalled());
  return VK_SUCCESS;
}

VkResult api::AcquireNextImageKHR(Device& device, Swapchain* swapchain, uint64_t timeout_ns, Semaphore* semaphore,
                                  Fence* fence, uint32_t* index) {
  const VkAcquireNextImageInfoKHR info = {.swapchain = to_handle(swapchain),
                                          .timeout = timeout_ns,
                                          .semaphore = to_handle(semaphore),
                                          .fence = to_handle(fence)};
  return AcquireNextImage2KHR(device, &info, index);
}

VkResult api::QueuePresentKHR(Queue& queue, const VkPresentInfoKHR* info) {
  std::vector<std::pair<Swapchain*, uint32_t>> images(info->swapchainCount);
  for (size_t i = 0; i < images.size(); ++i) {
    images[i] = {from_handle(info->pSwapchains[i]), info->pImageIndices[i]};
    images[i].first->check_acquired(images[i].second);
  }
  // Even a swapchain that is out of date must wait for the semaphores and take its image back.
  queue.submit({info->pWaitSemaphores, info->waitSemaphoreCount}, [images] {
    for (const auto& [swapchain, index] : images) swapchain->show(index);
  });

  VkResult worst = VK_SUCCESS;
  for (size_t i = 0; i < images.size(); ++i) {
    images[i].first->release(images[i].second);
    images[i].first->finish_presenting(images[i].second);
    const VkResult status = images[i].first->status();
    if (info->pResults != nullptr) info->pResults[i] = status;
    if (status != VK_SUCCESS && worst != VK_ERROR_SURFACE_LOST_KHR) worst = status;
  }
  return worst;
}

}  // namespace tachylite::icd

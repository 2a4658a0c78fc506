#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "icd/device.h"
#include "icd/image.h"
#include "icd/wsi/window.h"

namespace tachylite::icd {

class Swapchain : public Object {
 public:
  Swapchain(Device& device, const VkSwapchainCreateInfoKHR& info);
  /// Waits for the images that queues have yet to show.
  ~Swapchain();

  std::vector<VkImage> image_handles();
  /// Where an image's memory is, for another that is to share it.
  uint64_t image_address(uint32_t index) const;

  /// Gives the index of an image that nothing uses, or a result that says why there is none.
  VkResult acquire(uint64_t timeout_ns, uint32_t& index);

  /// Takes an image back. It can be acquired again once a queue has called `show` for it.
  void release(uint32_t index);
  /// For a queue's thread.
  void show(uint32_t index);
  /// Waits for that, if the window system needs it.
  void finish_presenting(uint32_t index);

  /// VK_SUCCESS, or the error that the swapchain has come to.
  VkResult status() const { return status_; }
  /// Throws an Error unless the application holds the image.
  void check_acquired(uint32_t index) const;

 private:
  struct Slot {
    Slot(Device& device, const VkImageCreateInfo& info);
    bool is_queued() const { return times_shown < times_released; }

    Image image;
    runtime::Heap::Block memory;
    bool acquired = false;
    uint64_t times_released = 0;
    runtime::Timeline times_shown = 0;
  };

  Device& device_;
  const wsi::NativeWindow& window_;
  VkExtent2D extent_;
  std::deque<Slot> slots_;
  uint32_t next_index_ = 0;
  std::atomic<VkResult> status_ = VK_SUCCESS;
  /// Two queues may present at once.
  std::mutex presenter_mutex_;
  std::unique_ptr<wsi::Presenter> presenter_;
};

}  // namespace tachylite::icd

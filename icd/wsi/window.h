// What a window system provides. Surfaces and swapchains know nothing else of it.
#pragma once

#include <memory>
#include <optional>

#include "icd/platform_types.h"
#include "runtime/image/image.h"

namespace tachylite::icd::wsi {

/// Puts one swapchain's images on a window, on one thread at a time.
class Presenter {
 public:
  virtual ~Presenter() = default;

  /// Returns when it has finished with the picture: false if the window is gone.
  virtual bool show(const runtime::Surface& picture) = 0;
  /// Whether `show` must be over by the time that vkQueuePresentKHR returns.
  virtual bool is_synchronous() const { return false; }
};

/// Its functions throw VK_ERROR_SURFACE_LOST_KHR if the window is gone.
class NativeWindow {
 public:
  virtual ~NativeWindow() = default;

  virtual bool can_present() const = 0;
  /// Nothing if the window takes the size of its swapchain.
  virtual std::optional<VkExtent2D> size() const = 0;
  virtual std::unique_ptr<Presenter> make_presenter(const VkSwapchainCreateInfoKHR& info) const = 0;
};

}  // namespace tachylite::icd::wsi

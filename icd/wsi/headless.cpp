// VK_EXT_headless_surface: a window of any size that shows nothing.
#include "icd/entry_points.h"
#include "icd/instance.h"
#include "icd/wsi/surface.h"

namespace tachylite::icd {
namespace {

class HeadlessPresenter : public wsi::Presenter {
 public:
  bool show(const runtime::Surface&) override { return true; }
};

class HeadlessWindow : public wsi::NativeWindow {
 public:
  bool can_present() const override { return true; }
  std::optional<VkExtent2D> size() const override { return std::nullopt; }
  std::unique_ptr<wsi::Presenter> make_presenter(const VkSwapchainCreateInfoKHR&) const override {
    return std::make_unique<HeadlessPresenter>();
  }
};

}  // namespace

VkResult api::CreateHeadlessSurfaceEXT(Instance& instance, const VkHeadlessSurfaceCreateInfoEXT*,
                                       const VkAllocationCallbacks* callbacks, VkSurfaceKHR* out) {
  return create_object(instance, callbacks, out, std::make_unique<HeadlessWindow>());
}

}  // namespace tachylite::icd

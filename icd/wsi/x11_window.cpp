// VK_KHR_xcb_surface, and VK_KHR_xlib_surface on top of it.
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/instance.h"
#include "icd/wsi/surface.h"
#include "icd/wsi/x11_presenter.h"
#include "icd/wsi/xcb_library.h"

namespace tachylite::icd {
namespace {

using wsi::Reply;
using wsi::Xcb;

/// Whether a visual's pixels are B8G8R8A8 texels, as on any desktop's default visual.
bool is_supported(xcb_connection_t* connection, xcb_visualid_t id) {
  const Xcb& xcb = Xcb::get();
  const xcb_setup_t* setup = xcb.get_setup(connection);
  if (setup == nullptr || setup->image_byte_order != XCB_IMAGE_ORDER_LSB_FIRST) return false;
  for (auto screen = xcb.setup_roots_iterator(setup); screen.rem > 0; xcb.screen_next(&screen)) {
    for (auto depth = xcb.screen_allowed_depths_iterator(screen.data); depth.rem > 0; xcb.depth_next(&depth)) {
      for (auto visual = xcb.depth_visuals_iterator(depth.data); visual.rem > 0; xcb.visualtype_next(&visual)) {
        if (visual.data->visual_id != id) continue;
        return visual.data->red_mask == 0xff0000 && visual.data->green_mask == 0xff00 && visual.data->blue_mask == 0xff;
      }
    }
  }
  return false;
}

class X11Window : public wsi::NativeWindow {
 public:
  X11Window(xcb_connection_t* connection, xcb_window_t window) : connection_(connection), window_(window) {}

  bool can_present() const override {
    return is_supported(connection_, ask(xcb_.get_window_attributes, xcb_.get_window_attributes_reply)->visual);
  }

  std::optional<VkExtent2D> size() const override {
    const auto geometry = ask(xcb_.get_geometry, xcb_.get_geometry_reply);
    return VkExtent2D{geometry->width, geometry->height};
  }

  std::unique_ptr<wsi::Presenter> make_presenter(const VkSwapchainCreateInfoKHR& info) const override {
    if (!can_present()) fail("the window's visual is not supported: it must have 8 bits each of red, green and blue");
    return wsi::make_x11_presenter(connection_, window_, ask(xcb_.get_geometry, xcb_.get_geometry_reply)->depth, info);
  }

 private:
  template <typename Request, typename Answer, typename Cookie>
  Reply<Answer> ask(Request request, Answer* (*await)(xcb_connection_t*, Cookie, xcb_generic_error_t**)) const {
    xcb_generic_error_t* error = nullptr;
    Reply<Answer> answer(await(connection_, request(connection_, window_), &error));
    std::free(error);
    if (!answer) throw VulkanError(VK_ERROR_SURFACE_LOST_KHR);
    return answer;
  }

  const Xcb& xcb_ = Xcb::get();
  xcb_connection_t* connection_;
  xcb_window_t window_;
};

}  // namespace

VkResult api::CreateXcbSurfaceKHR(Instance& instance, const VkXcbSurfaceCreateInfoKHR* info,
                                  const VkAllocationCallbacks* callbacks, VkSurfaceKHR* out) {
  return create_object(instance, callbacks, out, std::make_unique<X11Window>(info->connection, info->window));
}

VkResult api::CreateXlibSurfaceKHR(Instance& instance, const VkXlibSurfaceCreateInfoKHR* info,
                                   const VkAllocationCallbacks* callbacks, VkSurfaceKHR* out) {
  const VkXcbSurfaceCreateInfoKHR same = {.connection = wsi::connection_of(info->dpy),
                                          .window = static_cast<xcb_window_t>(info->window)};
  return CreateXcbSurfaceKHR(instance, &same, callbacks, out);
}

VkBool32 api::GetPhysicalDeviceXcbPresentationSupportKHR(PhysicalDevice&, uint32_t, xcb_connection_t* connection,
                                                         xcb_visualid_t visual) {
  return is_supported(connection, visual);
}

VkBool32 api::GetPhysicalDeviceXlibPresentationSupportKHR(PhysicalDevice&, uint32_t, Display* display,
                                                          VisualID visual) {
  return is_supported(wsi::connection_of(display), static_cast<xcb_visualid_t>(visual));
}

}  // namespace tachylite::icd

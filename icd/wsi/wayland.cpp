// VK_KHR_wayland_surface: pictures go to the compositor in wl_shm buffers.
//
// The protocol header's inline functions would link the library, so requests are sent by their opcodes. Our objects
// have an event queue of their own, and the application's never sees them.
#include <wayland-client-protocol.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/instance.h"
#include "icd/wsi/library.h"
#include "icd/wsi/pixels.h"
#include "icd/wsi/surface.h"

namespace tachylite::icd {
namespace {

/// Each member is the symbol of that name after "wl_".
struct Wayland {
  /// Throws an Error if libwayland-client is missing.
  static const Wayland& get() {
    static const Wayland symbols;
    return symbols;
  }

#define TL_WAYLAND(name)      \
  decltype(&wl_##name) name = \
      reinterpret_cast<decltype(&wl_##name)>(wsi::require_symbol("libwayland-client.so.0", "wl_" #name))
  TL_WAYLAND(buffer_interface);
  TL_WAYLAND(display_create_queue);
  TL_WAYLAND(display_flush);
  TL_WAYLAND(display_roundtrip_queue);
  TL_WAYLAND(event_queue_destroy);
  TL_WAYLAND(proxy_add_listener);
  TL_WAYLAND(proxy_create_wrapper);
  TL_WAYLAND(proxy_destroy);
  TL_WAYLAND(proxy_marshal);
  TL_WAYLAND(proxy_marshal_constructor);
  TL_WAYLAND(proxy_marshal_constructor_versioned);
  TL_WAYLAND(proxy_set_queue);
  TL_WAYLAND(proxy_wrapper_destroy);
  TL_WAYLAND(registry_interface);
  TL_WAYLAND(shm_interface);
  TL_WAYLAND(shm_pool_interface);
#undef TL_WAYLAND
};

using Proxy = std::unique_ptr<wl_proxy, void (*)(wl_proxy*)>;

/// Throws std::bad_alloc for null. `kDestructor` is the request that ends the object, where it has one.
template <int kDestructor = -1>
Proxy own(wl_proxy* proxy) {
  if (proxy == nullptr) throw std::bad_alloc();
  return {proxy, [](wl_proxy* owned) {
            if (kDestructor >= 0) Wayland::get().proxy_marshal(owned, kDestructor);
            Wayland::get().proxy_destroy(owned);
          }};
}

template <typename Listener>
void listen(const Proxy& proxy, const Listener& listener, void* data) {
  Wayland::get().proxy_add_listener(proxy.get(), reinterpret_cast<void (**)()>(const_cast<Listener*>(&listener)), data);
}

class WaylandPresenter : public wsi::Presenter {
 public:
  WaylandPresenter(wl_display* display, wl_surface* surface, const VkSwapchainCreateInfoKHR& info)
      : display_(display),
        surface_(reinterpret_cast<wl_proxy*>(surface)),
        extent_(info.imageExtent),
        opaque_(info.compositeAlpha == VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR),
        queue_(wl_.display_create_queue(display), wl_.event_queue_destroy),
        shm_(bind_shm()) {
    add_buffer();
  }
  ~WaylandPresenter() override {
    buffers_.clear();
    wl_.display_flush(display_);
  }

  /// The application orders its own requests on the surface by the return of vkQueuePresentKHR.
  bool is_synchronous() const override { return true; }

  bool show(const runtime::Surface& picture) override {
    Buffer& buffer = idle_buffer();
    wsi::convert_rows(picture, 0, picture.height, false, buffer.pixels.data());
    buffer.busy = true;
    wl_.proxy_marshal(surface_, WL_SURFACE_ATTACH, buffer.proxy.get(), 0, 0);
    wl_.proxy_marshal(surface_, WL_SURFACE_DAMAGE, 0, 0, INT32_MAX, INT32_MAX);
    wl_.proxy_marshal(surface_, WL_SURFACE_COMMIT);
    return round_trip();
  }

 private:
  static constexpr size_t kMaxBuffers = 4;

  struct Buffer {
    wsi::SharedPixels pixels;
    Proxy proxy;
    /// The compositor may still read it.
    bool busy = false;
  };

  bool round_trip() const { return wl_.display_roundtrip_queue(display_, queue_.get()) >= 0; }

  Proxy bind_shm() const {
    const std::unique_ptr<void, void (*)(void*)> wrapper(wl_.proxy_create_wrapper(display_), wl_.proxy_wrapper_destroy);
    if (!queue_ || !wrapper) throw std::bad_alloc();
    auto* display = static_cast<wl_proxy*>(wrapper.get());
    wl_.proxy_set_queue(display, queue_.get());
    const Proxy registry =
        own(wl_.proxy_marshal_constructor(display, WL_DISPLAY_GET_REGISTRY, wl_.registry_interface, nullptr));

    static constexpr wl_registry_listener kListener = {
        [](void* found, wl_registry*, uint32_t name, const char* interface, uint32_t) {
          if (std::string_view(interface) == "wl_shm") *static_cast<std::optional<uint32_t>*>(found) = name;
        },
        [](void*, wl_registry*, uint32_t) {}};
    std::optional<uint32_t> name;
    listen(registry, kListener, &name);
    if (!round_trip()) throw VulkanError(VK_ERROR_SURFACE_LOST_KHR);
    if (!name) fail("the Wayland compositor has no wl_shm");
    return own(wl_.proxy_marshal_constructor_versioned(registry.get(), WL_REGISTRY_BIND, wl_.shm_interface, 1, *name,
                                                       wl_.shm_interface->name, 1, nullptr));
  }

  Buffer& add_buffer() {
    wsi::SharedPixels pixels(extent_);
    if (!pixels) throw std::bad_alloc();
    const SharedFile file = pixels.take_file();
    const Proxy pool = own<WL_SHM_POOL_DESTROY>(
        wl_.proxy_marshal_constructor(shm_.get(), WL_SHM_CREATE_POOL, wl_.shm_pool_interface, nullptr,
                                      file.descriptor(), static_cast<int32_t>(pixels.size_bytes())));
    Proxy proxy = own<WL_BUFFER_DESTROY>(wl_.proxy_marshal_constructor(
        pool.get(), WL_SHM_POOL_CREATE_BUFFER, wl_.buffer_interface, nullptr, 0, extent_.width, extent_.height,
        extent_.width * 4, opaque_ ? WL_SHM_FORMAT_XRGB8888 : WL_SHM_FORMAT_ARGB8888));

    static constexpr wl_buffer_listener kListener = {
        [](void* released, wl_buffer*) { static_cast<Buffer*>(released)->busy = false; }};
    buffers_.push_back({std::move(pixels), std::move(proxy)});
    listen(buffers_.back().proxy, kListener, &buffers_.back());
    return buffers_.back();
  }

  /// A compositor that holds them all risks a torn picture, which is better than a program that hangs.
  Buffer& idle_buffer() {
    const auto idle = std::ranges::find(buffers_, false, &Buffer::busy);
    if (idle != buffers_.end()) return *idle;
    return buffers_.size() < kMaxBuffers ? add_buffer() : buffers_.front();
  }

  const Wayland& wl_ = Wayland::get();
  wl_display* display_;
  wl_proxy* surface_;
  VkExtent2D extent_;
  bool opaque_;
  std::unique_ptr<wl_event_queue, void (*)(wl_event_queue*)> queue_;
  Proxy shm_;
  std::deque<Buffer> buffers_;
};

class WaylandWindow : public wsi::NativeWindow {
 public:
  WaylandWindow(wl_display* display, wl_surface* surface) : display_(display), surface_(surface) {}

  bool can_present() const override { return true; }
  std::optional<VkExtent2D> size() const override { return std::nullopt; }
  std::unique_ptr<wsi::Presenter> make_presenter(const VkSwapchainCreateInfoKHR& info) const override {
    return std::make_unique<WaylandPresenter>(display_, surface_, info);
  }

 private:
  wl_display* display_;
  wl_surface* surface_;
};

}  // namespace

VkResult api::CreateWaylandSurfaceKHR(Instance& instance, const VkWaylandSurfaceCreateInfoKHR* info,
                                      const VkAllocationCallbacks* callbacks, VkSurfaceKHR* out) {
  return create_object(instance, callbacks, out, std::make_unique<WaylandWindow>(info->display, info->surface));
}

// Every compositor has wl_shm, with both of our pixel formats.
VkBool32 api::GetPhysicalDeviceWaylandPresentationSupportKHR(PhysicalDevice&, uint32_t, wl_display*) { return VK_TRUE; }

}  // namespace tachylite::icd

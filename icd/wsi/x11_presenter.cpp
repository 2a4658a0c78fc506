// Sends pictures to an X server: through shared memory where it can, and down the connection otherwise.
//
// Every request is of the checked kind. The error of any other would go to the application's event queue, where Xlib's
// default handler ends the process.
#include "icd/wsi/x11_presenter.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <vector>

#include "icd/wsi/xcb_library.h"

namespace tachylite::icd::wsi {
namespace {

/// A window with a graphics context, and what turns the swapchain's texels into its pixels.
class X11Presenter : public Presenter {
 public:
  X11Presenter(xcb_connection_t* connection, xcb_window_t window, uint8_t depth, const VkSwapchainCreateInfoKHR& info);
  ~X11Presenter() override;
  X11Presenter(const X11Presenter&) = delete;
  X11Presenter& operator=(const X11Presenter&) = delete;

  bool show(const runtime::Surface& picture) override;

 private:
  struct Unmap {
    size_t size_bytes;
    void operator()(uint32_t* pixels) const { munmap(pixels, size_bytes); }
  };

  /// Waits until the server has carried the request out.
  bool succeeds(xcb_void_cookie_t request) const {
    return !Reply<xcb_generic_error_t>(xcb_.request_check(connection_, request));
  }
  void ignore(xcb_void_cookie_t request) const { xcb_.discard_reply(connection_, request.sequence); }

  bool can_share_memory() const;
  /// Leaves `shared_pixels_` null if the server will not have it.
  void share_memory(size_t size_bytes);
  void convert_rows(const runtime::Surface& picture, uint32_t first, uint32_t count, uint32_t* pixels) const;

  const Xcb& xcb_ = Xcb::get();
  xcb_connection_t* connection_;
  xcb_window_t window_;
  uint8_t depth_;
  bool swap_red_and_blue_;
  uint32_t forced_alpha_;
  xcb_gcontext_t context_ = 0;
  xcb_shm_seg_t segment_ = 0;
  std::unique_ptr<uint32_t, Unmap> shared_pixels_;
  /// Without shared memory: as many rows as one request carries.
  std::vector<uint32_t> band_;
};

X11Presenter::X11Presenter(xcb_connection_t* connection, xcb_window_t window, uint8_t depth,
                           const VkSwapchainCreateInfoKHR& info)
    : connection_(connection),
      window_(window),
      depth_(depth),
      swap_red_and_blue_(info.imageFormat == VK_FORMAT_R8G8B8A8_UNORM || info.imageFormat == VK_FORMAT_R8G8B8A8_SRGB),
      forced_alpha_(depth == 32 && info.compositeAlpha == VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR ? 0xff000000 : 0) {
  const auto [width, height] = info.imageExtent;
  if (can_share_memory()) share_memory(size_t{width} * height * sizeof(uint32_t));
  if (!shared_pixels_) {
    // Bands that fit a cache are quickest. The server's limit is in words, as are pixels, and includes a header.
    constexpr uint32_t kBandWords = 1 << 16, kHeaderWords = 8;
    const uint32_t limit = std::clamp(xcb_.get_maximum_request_length(connection), kHeaderWords, kBandWords);
    band_.resize(size_t{std::max((limit - kHeaderWords) / width, 1u)} * width);
  }
  context_ = xcb_.generate_id(connection);
  ignore(xcb_.create_gc_checked(connection, context_, window, 0, nullptr));
}

X11Presenter::~X11Presenter() {
  if (shared_pixels_) ignore(xcb_.shm_detach_checked(connection_, segment_));
  ignore(xcb_.free_gc_checked(connection_, context_));
  xcb_.flush(connection_);
}

bool X11Presenter::can_share_memory() const {
  // xcb closes a connection on which it cannot pass a file, or that lacks the extension of a request.
  sockaddr address{};
  socklen_t length = sizeof address;
  if (getsockname(xcb_.get_file_descriptor(connection_), &address, &length) != 0) return false;
  if (address.sa_family != AF_UNIX || xcb_.shm_attach_fd_checked == nullptr) return false;
  const xcb_query_extension_reply_t* extension = xcb_.get_extension_data(connection_, xcb_.shm_id);
  return extension != nullptr && extension->present != 0;
}

// A file, unlike a System V segment, means the same to a server outside our container.
void X11Presenter::share_memory(size_t size_bytes) {
  const int file = memfd_create("tachylite-swapchain", MFD_CLOEXEC);
  if (file < 0) return;
  void* mapped = MAP_FAILED;
  if (posix_fallocate(file, 0, static_cast<off_t>(size_bytes)) == 0) {
    mapped = mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  }
  if (mapped == MAP_FAILED) {
    close(file);
    return;
  }
  shared_pixels_ = {static_cast<uint32_t*>(mapped), Unmap{size_bytes}};
  segment_ = xcb_.generate_id(connection_);
  // xcb closes the file once it is sent.
  if (!succeeds(xcb_.shm_attach_fd_checked(connection_, segment_, file, /*read_only=*/1))) shared_pixels_.reset();
}

void X11Presenter::convert_rows(const runtime::Surface& picture, uint32_t first, uint32_t count,
                                uint32_t* pixels) const {
  for (uint32_t y = first; y < first + count; ++y, pixels += picture.width) {
    std::memcpy(pixels, reinterpret_cast<const void*>(picture.address_at(0, y)), picture.width * sizeof *pixels);
    if (!swap_red_and_blue_ && forced_alpha_ == 0) continue;
    for (uint32_t& pixel : std::span(pixels, picture.width)) {
      if (swap_red_and_blue_) pixel = (pixel & 0xff00ff00) | std::rotl(pixel & 0x00ff00ff, 16);
      pixel |= forced_alpha_;
    }
  }
}

bool X11Presenter::show(const runtime::Surface& picture) {
  const uint32_t width = picture.width, height = picture.height;
  if (shared_pixels_) {
    convert_rows(picture, 0, height, shared_pixels_.get());
    return succeeds(xcb_.shm_put_image_checked(connection_, window_, context_, width, height, 0, 0, width, height, 0, 0,
                                               depth_, XCB_IMAGE_FORMAT_Z_PIXMAP, /*send_event=*/0, segment_, 0));
  }
  for (uint32_t y = 0;;) {
    const uint32_t rows = std::min<uint32_t>(band_.size() / width, height - y);
    convert_rows(picture, y, rows, band_.data());
    const xcb_void_cookie_t request =
        xcb_.put_image_checked(connection_, XCB_IMAGE_FORMAT_Z_PIXMAP, window_, context_, width, rows, 0, y, 0, depth_,
                               rows * width * sizeof(uint32_t), reinterpret_cast<const uint8_t*>(band_.data()));
    y += rows;
    if (y == height) return succeeds(request);
    ignore(request);
  }
}

}  // namespace

std::unique_ptr<Presenter> make_x11_presenter(xcb_connection_t* connection, xcb_window_t window, uint8_t depth,
                                              const VkSwapchainCreateInfoKHR& info) {
  return std::make_unique<X11Presenter>(connection, window, depth, info);
}

}  // namespace tachylite::icd::wsi

// Sends pictures to an X server: through shared memory where it can, and down the connection otherwise.
//
// Every request is of the checked kind. The error of any other would go to the application's event queue, where Xlib's
// default handler ends the process.
#include "icd/wsi/x11_presenter.h"

#include <sys/socket.h>

#include <algorithm>
#include <vector>

#include "icd/wsi/pixels.h"
#include "icd/wsi/xcb_library.h"

namespace tachylite::icd::wsi {
namespace {

/// A window with a graphics context.
class X11Presenter : public Presenter {
 public:
  X11Presenter(xcb_connection_t* connection, xcb_window_t window, uint8_t depth, const VkSwapchainCreateInfoKHR& info);
  ~X11Presenter() override;
  X11Presenter(const X11Presenter&) = delete;
  X11Presenter& operator=(const X11Presenter&) = delete;

  bool show(const runtime::Surface& picture) override;

 private:
  /// Waits until the server has carried the request out.
  bool succeeds(xcb_void_cookie_t request) const {
    return !Reply<xcb_generic_error_t>(xcb_.request_check(connection_, request));
  }
  void ignore(xcb_void_cookie_t request) const { xcb_.discard_reply(connection_, request.sequence); }

  bool can_share_memory() const;
  /// Leaves `shared_pixels_` empty if the server will not have it.
  void share_memory(VkExtent2D extent);

  const Xcb& xcb_ = Xcb::get();
  xcb_connection_t* connection_;
  xcb_window_t window_;
  uint8_t depth_;
  bool opaque_;
  xcb_gcontext_t context_ = 0;
  xcb_shm_seg_t segment_ = 0;
  SharedPixels shared_pixels_;
  /// Without shared memory: as many rows as one request carries.
  std::vector<uint32_t> band_;
};

X11Presenter::X11Presenter(xcb_connection_t* connection, xcb_window_t window, uint8_t depth,
                           const VkSwapchainCreateInfoKHR& info)
    : connection_(connection),
      window_(window),
      depth_(depth),
      opaque_(depth == 32 && info.compositeAlpha == VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR) {
  const uint32_t width = info.imageExtent.width;
  if (can_share_memory()) share_memory(info.imageExtent);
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

void X11Presenter::share_memory(VkExtent2D extent) {
  shared_pixels_ = SharedPixels(extent);
  if (!shared_pixels_) return;
  segment_ = xcb_.generate_id(connection_);
  // xcb closes the file once it is sent.
  const int file = shared_pixels_.take_file().release();
  if (!succeeds(xcb_.shm_attach_fd_checked(connection_, segment_, file, /*read_only=*/1))) shared_pixels_ = {};
}

bool X11Presenter::show(const runtime::Surface& picture) {
  const uint32_t width = picture.width, height = picture.height;
  if (shared_pixels_) {
    convert_rows(picture, 0, height, opaque_, shared_pixels_.data());
    return succeeds(xcb_.shm_put_image_checked(connection_, window_, context_, width, height, 0, 0, width, height, 0, 0,
                                               depth_, XCB_IMAGE_FORMAT_Z_PIXMAP, /*send_event=*/0, segment_, 0));
  }
  for (uint32_t y = 0;;) {
    const uint32_t rows = std::min<uint32_t>(band_.size() / width, height - y);
    convert_rows(picture, y, rows, opaque_, band_.data());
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

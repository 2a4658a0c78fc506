// The functions of the X libraries that the driver calls.
#pragma once

#include <xcb/shm.h>
#include <xcb/xcb.h>

#include <cstdlib>
#include <memory>

#include "icd/platform_types.h"
#include "icd/wsi/library.h"

namespace tachylite::icd::wsi {

/// Each member is the function of that name after "xcb_".
struct Xcb {
  /// Throws an Error if libxcb is missing.
  static const Xcb& get();

#define TL_XCB(name) \
  decltype(&xcb_##name) name = reinterpret_cast<decltype(&xcb_##name)>(require_symbol("libxcb.so.1", "xcb_" #name))
  TL_XCB(create_gc_checked);
  TL_XCB(depth_next);
  TL_XCB(depth_visuals_iterator);
  TL_XCB(discard_reply);
  TL_XCB(free_gc_checked);
  TL_XCB(flush);
  TL_XCB(generate_id);
  TL_XCB(get_extension_data);
  TL_XCB(get_file_descriptor);
  TL_XCB(get_geometry);
  TL_XCB(get_geometry_reply);
  TL_XCB(get_maximum_request_length);
  TL_XCB(get_setup);
  TL_XCB(get_window_attributes);
  TL_XCB(get_window_attributes_reply);
  TL_XCB(put_image_checked);
  TL_XCB(request_check);
  TL_XCB(screen_allowed_depths_iterator);
  TL_XCB(screen_next);
  TL_XCB(setup_roots_iterator);
  TL_XCB(visualtype_next);
#undef TL_XCB

  // These are null without libxcb-shm.
#define TL_XCB_SHM(name) \
  decltype(&xcb_##name) name = reinterpret_cast<decltype(&xcb_##name)>(find_symbol("libxcb-shm.so.0", "xcb_" #name))
  TL_XCB_SHM(shm_attach_fd_checked);
  TL_XCB_SHM(shm_detach_checked);
  TL_XCB_SHM(shm_id);
  TL_XCB_SHM(shm_put_image_checked);
#undef TL_XCB_SHM
};

/// The connection beneath an Xlib display. Throws an Error if libX11-xcb is missing.
xcb_connection_t* connection_of(Display* display);

struct FreeReply {
  void operator()(void* reply) const { std::free(reply); }
};
template <typename T>
using Reply = std::unique_ptr<T, FreeReply>;

}  // namespace tachylite::icd::wsi

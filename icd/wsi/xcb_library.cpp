#include "icd/wsi/xcb_library.h"

namespace tachylite::icd::wsi {

const Xcb& Xcb::get() {
  static const Xcb functions;
  return functions;
}

xcb_connection_t* connection_of(Display* display) {
  using GetConnection = xcb_connection_t* (*)(Display*);
  return reinterpret_cast<GetConnection>(require_symbol("libX11-xcb.so.1", "XGetXCBConnection"))(display);
}

}  // namespace tachylite::icd::wsi

#include "icd/wsi/xcb_library.h"

#include <dlfcn.h>

#include "base/error.h"

namespace tachylite::icd::wsi {

void* find_symbol(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
  if (handle == nullptr) return nullptr;
  void* symbol = dlsym(handle, name);
  dlclose(handle);
  return symbol;
}

void* require_symbol(const char* library, const char* name) {
  void* symbol = find_symbol(library, name);
  if (symbol == nullptr) fail("X11 windows need {} from {}, which could not be loaded", name, library);
  return symbol;
}

const Xcb& Xcb::get() {
  static const Xcb functions;
  return functions;
}

xcb_connection_t* connection_of(Display* display) {
  using GetConnection = xcb_connection_t* (*)(Display*);
  return reinterpret_cast<GetConnection>(require_symbol("libX11-xcb.so.1", "XGetXCBConnection"))(display);
}

}  // namespace tachylite::icd::wsi

#include "icd/wsi/library.h"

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
  if (symbol == nullptr) fail("the window system needs {} from {}, which could not be loaded", name, library);
  return symbol;
}

}  // namespace tachylite::icd::wsi

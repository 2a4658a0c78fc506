#pragma once

#include "icd/object.h"
#include "icd/wsi/window.h"

namespace tachylite::icd {

class Surface : public Object {
 public:
  explicit Surface(std::unique_ptr<wsi::NativeWindow> window) : window_(std::move(window)) {}

  /// Throws VK_ERROR_SURFACE_LOST_KHR for a surface that this driver did not make.
  static const wsi::NativeWindow& window_of(Surface* surface);

 private:
  std::unique_ptr<wsi::NativeWindow> window_;
};

}  // namespace tachylite::icd

#pragma once

#include "icd/wsi/window.h"

namespace tachylite::icd::wsi {

/// For a window whose pixels are 32-bit words with blue lowest, and whose depth is 24 or 32.
std::unique_ptr<Presenter> make_x11_presenter(xcb_connection_t* connection, xcb_window_t window, uint8_t depth,
                                              const VkSwapchainCreateInfoKHR& info);

}  // namespace tachylite::icd::wsi

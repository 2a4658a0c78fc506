// Vulkan's window-system structures, without the window systems' headers and their macros. The declarations agree with
// the real ones, which may be included as well.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>

struct xcb_connection_t;
using xcb_window_t = uint32_t;
using xcb_visualid_t = uint32_t;
using Display = struct _XDisplay;
using Window = unsigned long;
using VisualID = unsigned long;
struct wl_display;
struct wl_surface;

#include <vulkan/vulkan_wayland.h>
#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>

// What a Renderer draws into: Vulkan's dynamic rendering, with surfaces in place of image views.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstdint>

#include "hw/abi/raster_limits.h"
#include "runtime/image/image.h"

namespace tachylite::runtime {

struct Attachment {
  /// Its format is undefined where there is no attachment.
  Surface surface;
  VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_LOAD;
  /// Only DONT_CARE drops what was drawn.
  VkAttachmentStoreOp store = VK_ATTACHMENT_STORE_OP_STORE;
  VkClearValue clear_value{};
  VkResolveModeFlagBits resolve_mode = VK_RESOLVE_MODE_NONE;
  Surface resolve_surface;

  bool exists() const { return surface.format != VK_FORMAT_UNDEFINED; }
};

struct RenderTargets {
  VkRect2D area{};
  /// Ignored where there is a view mask: view v is drawn into layer v.
  uint32_t layer_count = 1;
  uint32_t view_mask = 0;
  std::array<Attachment, abi::kMaxColorAttachments> colors;
  Attachment depth;
  Attachment stencil;
};

}  // namespace tachylite::runtime

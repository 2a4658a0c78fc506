#pragma once

#include <initializer_list>
#include <vector>

#include "samples/support/device.h"

namespace tachylite::support {

class Image;
class Pipeline;

/// The attachments of one rendering pass, which covers them whole.
struct RenderTargets {
  std::vector<const Image*> colors{};
  const Image* depth = nullptr;    ///< Depth, stencil or both, as its format says.
  const Image* resolve = nullptr;  ///< Receives the average of the first colour attachment's samples.
  VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_CLEAR;
  VkClearColorValue clear_color{};
  VkClearDepthStencilValue clear_depth{1, 0};
  VkAttachmentStoreOp color_store = VK_ATTACHMENT_STORE_OP_STORE;
  VkAttachmentStoreOp depth_store = VK_ATTACHMENT_STORE_OP_STORE;
};

/// A primary command buffer that is recording from the start. Converts to VkCommandBuffer, so any vkCmd takes it.
class Commands {
 public:
  explicit Commands(const Device& device) : Commands(device, device.queue()) {}
  Commands(const Device& device, const Queue& queue);

  operator VkCommandBuffer() const { return buffer_; }

  /// Binds the pipeline, and the sets from number 0.
  void bind(const Pipeline& pipeline, std::initializer_list<VkDescriptorSet> sets = {});
  void bind_set(uint32_t number, VkDescriptorSet set);
  /// Sets the push constants of the pipeline last bound.
  template <class T>
  void push(const T& constants) {
    push_bytes(&constants, sizeof constants);
  }
  void bind_vertices(VkBuffer buffer, uint32_t binding = 0);

  /// Begins dynamic rendering, and sets the viewport and the scissor to all of it. vkCmdEndRendering ends it.
  void begin_rendering(const RenderTargets& targets);

  /// Makes all earlier writes visible to all later commands and to the host.
  void barrier();
  void transition(const Image& image, VkImageLayout from, VkImageLayout to);

  /// Ends recording with a barrier, if it has not ended, for those who submit the buffer themselves.
  VkCommandBuffer finish();
  /// Finishes, submits and waits. It may be called again to repeat the work.
  void run();

 private:
  void push_bytes(const void* constants, uint32_t size_bytes);

  VkDevice device_;
  VkQueue queue_;
  Owned<VkCommandPool> pool_;
  Owned<VkFence> fence_;
  VkCommandBuffer buffer_ = VK_NULL_HANDLE;
  const Pipeline* pipeline_ = nullptr;
  bool recording_ = true;
};

}  // namespace tachylite::support

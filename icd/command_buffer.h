#pragma once

#include <array>
#include <span>
#include <type_traits>
#include <vector>

#include "icd/object.h"
#include "runtime/queue/command_stream.h"
#include "runtime/queue/commands.h"

namespace tachylite::icd {

namespace command = runtime::command;
using runtime::kInitialState;

/// What vkCmdBeginRenderPass said, for the subpasses that follow.
struct RenderPassInstance {
  const RenderPass* pass = nullptr;
  uint32_t subpass = 0;
  VkRect2D area{};
  uint32_t layer_count = 1;
  /// By attachment.
  std::vector<VkImageView> views;
  std::vector<VkClearValue> clear_values;
};

class CommandBuffer : public Object {
 public:
  explicit CommandBuffer(Device& device);

  Device& device() const { return device_; }
  runtime::CommandStream& stream() { return stream_; }
  bool is_inspected() const { return is_inspected_; }

  void reset(bool release_memory);
  /// The first failure since the last reset.
  VkResult result() const { return result_; }
  void record_failure(VkResult result) {
    if (result_ == VK_SUCCESS) result_ = result;
  }

  template <typename Command>
  void record(const Command& command) {
    stream_.append(command);
  }

  /// Records that a register takes a value. Name the register by its member of kInitialState.
  template <typename T>
  void set(const T& member, const std::type_identity_t<T>& value) {
    set_bytes(runtime::range_of(member), &value);
  }

  /// The same for a run of an array's elements. Throws an Error if they do not fit.
  template <typename T, size_t kSize>
  void set(const std::array<T, kSize>& member, uint32_t first, std::span<const std::type_identity_t<T>> values) {
    if (first + values.size() > kSize) fail_range(first, values.size(), kSize);
    if (values.empty()) return;
    set_bytes({runtime::range_of(member[first]).offset_bytes, static_cast<uint32_t>(values.size_bytes())},
              values.data());
  }

  RenderPassInstance& render_pass() { return render_pass_; }
  /// The descriptors last pushed to a bind point, which a later push may update in part.
  std::span<const std::byte>& pushed_descriptors(VkPipelineBindPoint bind_point) {
    return pushed_descriptors_[bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS  ? 0
                               : bind_point == VK_PIPELINE_BIND_POINT_COMPUTE ? 1
                                                                              : 2];
  }

 private:
  [[noreturn]] static void fail_range(uint32_t first, size_t count, size_t limit);

  void set_bytes(runtime::StateRange range, const void* bytes) {
    record(command::SetState{range, stream_.copy(bytes, range.size_bytes).data()});
  }

  Device& device_;
  const bool is_inspected_;
  runtime::CommandStream stream_;
  VkResult result_ = VK_SUCCESS;
  RenderPassInstance render_pass_;
  std::array<std::span<const std::byte>, 3> pushed_descriptors_;
};

}  // namespace tachylite::icd

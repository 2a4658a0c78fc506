#include "icd/queue.h"

#include "icd/command_buffer.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "icd/fence.h"
#include "icd/semaphore.h"
#include "icd/structures.h"

namespace tachylite::icd {
namespace {

void check_not_lost(Device& device) {
  if (device.synchronizer().lost()) throw VulkanError(VK_ERROR_DEVICE_LOST);
}

/// Makes room for everything first, since a failed submission must leave its semaphores as they were.
runtime::Submission gather_streams(const VkSubmitInfo2& batch, uint64_t null_set) {
  runtime::Submission submission = {.null_set = null_set};
  submission.waits.reserve(batch.waitSemaphoreInfoCount);
  submission.signals.reserve(batch.signalSemaphoreInfoCount + 1);
  submission.streams.reserve(batch.commandBufferInfoCount);
  for (const VkCommandBufferSubmitInfo& info : std::span(batch.pCommandBufferInfos, batch.commandBufferInfoCount)) {
    submission.streams.push_back(&from_handle(info.commandBuffer)->stream());
  }
  return submission;
}

void add_semaphores(const VkSubmitInfo2& batch, runtime::Submission& submission) {
  for (const VkSemaphoreSubmitInfo& info : std::span(batch.pWaitSemaphoreInfos, batch.waitSemaphoreInfoCount)) {
    submission.waits.push_back(from_handle(info.semaphore)->next_wait(info.value));
  }
  for (const VkSemaphoreSubmitInfo& info : std::span(batch.pSignalSemaphoreInfos, batch.signalSemaphoreInfoCount)) {
    submission.signals.push_back(from_handle(info.semaphore)->next_signal(info.value));
  }
}

/// A VkSubmitInfo's arrays in their newer form.
class UpgradedBatch {
 public:
  explicit UpgradedBatch(const VkSubmitInfo& batch) {
    VkTimelineSemaphoreSubmitInfo values{};
    if (const auto* given = find_in_chain<VkTimelineSemaphoreSubmitInfo>(batch.pNext)) values = *given;
    waits_ = upgrade({batch.pWaitSemaphores, batch.waitSemaphoreCount}, values.pWaitSemaphoreValues);
    signals_ = upgrade({batch.pSignalSemaphores, batch.signalSemaphoreCount}, values.pSignalSemaphoreValues);
    for (VkCommandBuffer commands : std::span(batch.pCommandBuffers, batch.commandBufferCount)) {
      commands_.push_back({.commandBuffer = commands});
    }
  }

  VkSubmitInfo2 info() const {
    return {.waitSemaphoreInfoCount = static_cast<uint32_t>(waits_.size()),
            .pWaitSemaphoreInfos = waits_.data(),
            .commandBufferInfoCount = static_cast<uint32_t>(commands_.size()),
            .pCommandBufferInfos = commands_.data(),
            .signalSemaphoreInfoCount = static_cast<uint32_t>(signals_.size()),
            .pSignalSemaphoreInfos = signals_.data()};
  }

 private:
  static std::vector<VkSemaphoreSubmitInfo> upgrade(std::span<const VkSemaphore> semaphores, const uint64_t* values) {
    std::vector<VkSemaphoreSubmitInfo> infos;
    for (size_t index = 0; index < semaphores.size(); ++index) {
      const bool has_value = values != nullptr && from_handle(semaphores[index])->is_timeline();
      infos.push_back({.semaphore = semaphores[index], .value = has_value ? values[index] : 0});
    }
    return infos;
  }

  std::vector<VkSemaphoreSubmitInfo> waits_;
  std::vector<VkCommandBufferSubmitInfo> commands_;
  std::vector<VkSemaphoreSubmitInfo> signals_;
};

}  // namespace

void Queue::submit(std::span<const VkSubmitInfo2> batches, Fence* fence) {
  check_not_lost(device_);
  std::list<runtime::Submission> submissions;
  for (const VkSubmitInfo2& batch : batches) submissions.push_back(gather_streams(batch, device_.null_set()));
  if (batches.empty()) submissions.push_back(gather_streams({}, device_.null_set()));
  queue_.start();

  auto submission = submissions.begin();
  for (const VkSubmitInfo2& batch : batches) add_semaphores(batch, *submission++);
  if (fence != nullptr) submissions.back().signals.push_back(fence->signalled());
  queue_.submit(std::move(submissions));
}

void Queue::submit(std::span<const VkSemaphore> waits, std::function<void()> action) {
  check_not_lost(device_);
  std::list<runtime::Submission> submissions(1);
  runtime::Submission& submission = submissions.front();
  submission.action = std::move(action);
  submission.waits.reserve(waits.size());
  queue_.start();

  for (VkSemaphore semaphore : waits) submission.waits.push_back(from_handle(semaphore)->next_wait(0));
  queue_.submit(std::move(submissions));
}

VkResult api::QueueSubmit2(Queue& queue, uint32_t count, const VkSubmitInfo2* batches, Fence* fence) {
  queue.submit({batches, count}, fence);
  return VK_SUCCESS;
}

VkResult api::QueueSubmit(Queue& queue, uint32_t count, const VkSubmitInfo* batches, Fence* fence) {
  const std::vector<UpgradedBatch> upgraded(batches, batches + count);
  std::vector<VkSubmitInfo2> infos(count);
  std::ranges::transform(upgraded, infos.begin(), &UpgradedBatch::info);
  return QueueSubmit2(queue, count, infos.data(), fence);
}

VkResult api::QueueWaitIdle(Queue& queue) { return queue.wait_idle(); }

}  // namespace tachylite::icd

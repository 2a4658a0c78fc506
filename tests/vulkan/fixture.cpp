#include "tests/vulkan/fixture.h"

#include <cmath>
#include <random>

namespace tachylite::test {
namespace {

DeviceOptions validated(DeviceOptions options) {
  options.validate = true;
  options.all_features = true;
  return options;
}

}  // namespace

DeviceTest::DeviceTest(DeviceOptions options) : device_(validated(std::move(options))) {}

void DeviceTest::TearDown() {
  for (const std::string& message : device_.take_messages()) ADD_FAILURE() << message;
}

void DeviceTest::run(const std::function<void(Commands&)>& record) const {
  Commands commands(device_);
  record(commands);
  commands.run();
}

Owned<VkFence> DeviceTest::make_fence(VkFenceCreateFlags flags) const {
  return device_.create(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr, flags});
}

Owned<VkSemaphore> DeviceTest::make_semaphore(VkSemaphoreType type) const {
  const VkSemaphoreTypeCreateInfo type_info{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr, type};
  return device_.create(vkCreateSemaphore, vkDestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type_info});
}

Words dispatch(const Device& device, Spirv shader, const Words& words, uint32_t groups, const Words& constants) {
  const Buffer buffer(device, words);
  const DescriptorSet set(device, {storage(buffer)});
  const Pipeline pipeline(device, ComputeInfo{shader, {set.layout()}, constants});
  Commands commands(device);
  commands.bind(pipeline, {set});
  vkCmdDispatch(commands, groups, 1, 1);
  commands.run();
  return buffer.read<uint32_t>();
}

void transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) {
  const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                     .oldLayout = from,
                                     .newLayout = to,
                                     .image = image,
                                     .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  constexpr VkPipelineStageFlags kAll = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  vkCmdPipelineBarrier(commands, kAll, kAll, 0, 0, nullptr, 0, nullptr, 1, &barrier);
}

Words sequence(size_t count, uint32_t first) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

Words random_words(size_t count, uint32_t limit) {
  std::mt19937 random(count);
  Words words(count);
  for (uint32_t& word : words) word = random() % limit;
  return words;
}

std::string messages_of(const std::function<void()>& action) {
  testing::internal::CaptureStderr();
  try {
    action();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  return testing::internal::GetCapturedStderr();
}

VkResult result_of(const std::function<void()>& action) {
  try {
    action();
    return VK_SUCCESS;
  } catch (const VulkanError& error) {
    return error.result();
  }
}

testing::AssertionResult near(const Vec4& actual, const Vec4& expected, float tolerance) {
  for (size_t i = 0; i < 4; ++i) {
    if (std::abs(actual[i] - expected[i]) <= tolerance) continue;
    return testing::AssertionFailure() << testing::PrintToString(actual) << " is not within " << tolerance << " of "
                                       << testing::PrintToString(expected);
  }
  return testing::AssertionSuccess();
}

}  // namespace tachylite::test

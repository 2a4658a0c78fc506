#pragma once

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "samples/support/support.h"
#include "tests/vulkan/shaders/shaders.h"

namespace tachylite::test {

using namespace support;

using Words = std::vector<uint32_t>;
using Vec4 = std::array<float, 4>;

/// For waits that must succeed: long enough for a loaded machine, and still short of the test's own limit.
inline constexpr uint64_t kPatienceNanoseconds = 60'000'000'000;

/// A device under the validation layer, any message of which fails the test.
class DeviceTest : public testing::Test {
 protected:
  explicit DeviceTest(DeviceOptions options = {});
  void TearDown() override;

  const VkPhysicalDeviceLimits& limits() const { return device_.properties().limits; }
  /// Records commands, runs them and waits.
  void run(const std::function<void(Commands&)>& record) const;
  Owned<VkFence> make_fence(VkFenceCreateFlags flags = 0) const;
  Owned<VkSemaphore> make_semaphore(VkSemaphoreType type = VK_SEMAPHORE_TYPE_BINARY) const;

  Device device_;
};

/// Runs a shader whose only resource is a buffer of words, and returns what they become.
Words dispatch(const Device& device, Spirv shader, const Words& words, uint32_t groups = 1,
               const Words& constants = {});

/// Changes the layout of a colour image that the test did not make as an Image.
void transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to);

/// first, first + 1...
Words sequence(size_t count, uint32_t first = 0);
/// The same numbers below `limit` on every run.
Words random_words(size_t count, uint32_t limit);

/// What the action writes to standard error.
std::string messages_of(const std::function<void()>& action);
/// The result of the first Vulkan call in the action that fails, or VK_SUCCESS.
VkResult result_of(const std::function<void()>& action);

testing::AssertionResult near(const Vec4& actual, const Vec4& expected, float tolerance);

/// Lists what a vkEnumerate or vkGet function gives when asked twice.
template <class T, class Function, class... Arguments>
std::vector<T> enumerate(Function function, Arguments... arguments) {
  uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<T> items(count);
  function(arguments..., &count, items.data());
  return items;
}

}  // namespace tachylite::test

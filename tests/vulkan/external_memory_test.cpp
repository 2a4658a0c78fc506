#include <sys/mman.h>
#include <unistd.h>

#include "tests/vulkan/fixture.h"

namespace tachylite::test {
namespace {

constexpr VkDeviceSize kPageBytes = 4096;
constexpr auto kFile = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr auto kHost = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;

DeviceOptions sharing() {
  return {.extensions = {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME,
                         VK_EXT_MEMORY_BUDGET_EXTENSION_NAME}};
}

Owned<VkDeviceMemory> allocate(const Device& device, const void* chain, VkDeviceSize size_bytes = kPageBytes) {
  return device.create(vkAllocateMemory, vkFreeMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, chain, size_bytes});
}

Owned<VkDeviceMemory> import_file(const Device& device, int file, VkDeviceSize size_bytes = kPageBytes) {
  const VkImportMemoryFdInfoKHR info{VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, nullptr, kFile, file};
  return allocate(device, &info, size_bytes);
}

uint32_t* map(const Device& device, VkDeviceMemory memory) {
  void* mapped = nullptr;
  check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "vkMapMemory");
  return static_cast<uint32_t*>(mapped);
}

class ExternalMemory : public DeviceTest {
 protected:
  ExternalMemory() : DeviceTest(sharing()) {}

  /// Has the device write the memory's first four words.
  void fill(VkDeviceMemory memory, VkFlags type, uint32_t word) const {
    const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr,
                                                    type};
    const auto buffer =
        device_.create(vkCreateBuffer, vkDestroyBuffer,
                       {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, &external, 0, 16, VK_BUFFER_USAGE_TRANSFER_DST_BIT});
    check(vkBindBufferMemory(device_, buffer, memory, 0), "vkBindBufferMemory");
    run([&](Commands& commands) { vkCmdFillBuffer(commands, buffer, 0, 16, word); });
  }

  Owned<VkDeviceMemory> allocate_for_export() const {
    const VkExportMemoryAllocateInfo info{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, nullptr, kFile};
    return allocate(device_, &info);
  }

  int file_of(VkDeviceMemory memory) const {
    const VkMemoryGetFdInfoKHR info{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, memory, kFile};
    int file = -1;
    check(vkGetMemoryFdKHR(device_, &info, &file), "vkGetMemoryFdKHR");
    return file;
  }
};

TEST_F(ExternalMemory, AnotherDeviceSeesTheWritesAndOutlivesTheExporter) {
  auto exported = allocate_for_export();
  const Device other(sharing());
  const auto imported = import_file(other, file_of(exported));
  const uint32_t* seen = map(other, imported);
  fill(exported, kFile, 7);
  EXPECT_EQ(seen[3], 7);

  // The next allocation takes the same addresses, which must no longer show the file.
  exported = {};
  const auto plain = allocate(device_, nullptr);
  map(device_, plain)[3] = 9;
  EXPECT_EQ(seen[3], 7);
}

TEST_F(ExternalMemory, AWrongFileIsRefusedAndLeftOpen) {
  const auto exported = allocate_for_export();
  const Device other(sharing());
  for (const int file : {file_of(exported), memfd_create("unsealed", MFD_CLOEXEC)}) {
    const std::string messages = messages_of([&] {
      EXPECT_EQ(result_of([&] { import_file(other, file, 2 * kPageBytes); }), VK_ERROR_INVALID_EXTERNAL_HANDLE);
    });
    EXPECT_NE(messages.find("is not exported memory of 8192 bytes"), std::string::npos) << messages;
    EXPECT_EQ(close(file), 0);
  }
}

TEST_F(ExternalMemory, TheDeviceWritesTheApplicationsOwn) {
  alignas(kPageBytes) std::array<uint32_t, kPageBytes / 4> words{};
  const VkImportMemoryHostPointerInfoEXT info{VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr, kHost,
                                              words.data()};
  fill(allocate(device_, &info), kHost, 5);
  EXPECT_EQ(Words(words.begin(), words.begin() + 5), (Words{5, 5, 5, 5, 0}));
}

TEST_F(ExternalMemory, UsageFollowsAllocations) {
  const auto used_bytes = [&] {
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget};
    vkGetPhysicalDeviceMemoryProperties2(device_.physical(), &all);
    EXPECT_GE(budget.heapBudget[0], budget.heapUsage[0]);
    EXPECT_LE(budget.heapBudget[0], all.memoryProperties.memoryHeaps[0].size);
    return budget.heapUsage[0];
  };
  auto memory = allocate(device_, nullptr, 1 << 20);
  EXPECT_EQ(used_bytes(), 1 << 20);
  memory = {};
  EXPECT_EQ(used_bytes(), 0);
}

}  // namespace
}  // namespace tachylite::test

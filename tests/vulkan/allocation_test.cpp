// Allocations that fail. The validation layer is off, since it does not survive them.
#include <cstdlib>
#include <set>
#include <thread>

#include "tests/vulkan/fixture.h"

namespace tachylite::test {
namespace {

/// Callbacks that allow so many allocations and refuse the rest.
class Ration {
 public:
  explicit Ration(int allowed) : allowed_(allowed) {}
  Ration(const Ration&) = delete;
  Ration& operator=(const Ration&) = delete;

  const VkAllocationCallbacks* callbacks() const { return &callbacks_; }
  bool refused() const { return allowed_ < 0; }
  size_t live() const { return live_.size(); }

 private:
  static void* reallocate(void* self, void* old, size_t size, size_t alignment, VkSystemAllocationScope) {
    Ration& ration = *static_cast<Ration*>(self);
    EXPECT_EQ(std::this_thread::get_id(), ration.thread_);
    EXPECT_LE(alignment, alignof(std::max_align_t));
    if (ration.allowed_-- <= 0) return nullptr;
    ration.live_.erase(old);
    return *ration.live_.insert(std::realloc(old, size)).first;
  }

  static void* allocate(void* self, size_t size, size_t alignment, VkSystemAllocationScope scope) {
    return reallocate(self, nullptr, size, alignment, scope);
  }

  static void release(void* self, void* memory) {
    if (memory == nullptr) return;
    EXPECT_EQ(static_cast<Ration*>(self)->live_.erase(memory), 1);
    std::free(memory);
  }

  int allowed_;
  std::set<void*> live_;
  std::thread::id thread_ = std::this_thread::get_id();
  VkAllocationCallbacks callbacks_{this, allocate, reallocate, release};
};

using Attempt = std::function<VkResult(const VkAllocationCallbacks*)>;

/// Fails each allocation in turn of something that is made and then destroyed.
void expect_clean_failures(const char* what, const Attempt& attempt) {
  SCOPED_TRACE(what);
  for (int allowed = 0;; ++allowed) {
    Ration ration(allowed);
    const VkResult result = attempt(ration.callbacks());
    ASSERT_EQ(ration.live(), 0) << "after " << allowed << " allocations";
    ASSERT_EQ(result, ration.refused() ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS) << allowed;
    if (ration.refused()) continue;
    EXPECT_GT(allowed, 0) << "the callbacks were not used";
    return;
  }
}

class Allocation : public testing::Test {
 protected:
  template <class Info, class Handle>
  void try_object(const char* what, VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                  typename Owned<Handle>::Destroy destroy, const Info& info) {
    expect_clean_failures(what, [&](const VkAllocationCallbacks* callbacks) {
      Handle handle = VK_NULL_HANDLE;
      const VkResult result = create(device_, &info, callbacks, &handle);
      if (result == VK_SUCCESS) destroy(device_, handle, callbacks);
      return result;
    });
  }

  Device device_;
};

TEST_F(Allocation, SimpleObjects) {
#define TL_TRY(Name, type, ...) \
  try_object(#Name, vkCreate##Name, vkDestroy##Name, {VK_STRUCTURE_TYPE_##type##_CREATE_INFO, nullptr, __VA_ARGS__})
  const Image image(device_, {});
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL};
  const VkDescriptorPoolSize size{binding.descriptorType, 1};
  const VkSubpassDescription subpass{};
  TL_TRY(Buffer, BUFFER, 0, 64, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  TL_TRY(CommandPool, COMMAND_POOL, 0);
  TL_TRY(DescriptorPool, DESCRIPTOR_POOL, 0, 1, 1, &size);
  TL_TRY(DescriptorSetLayout, DESCRIPTOR_SET_LAYOUT, 0, 1, &binding);
  TL_TRY(Event, EVENT, 0);
  TL_TRY(Fence, FENCE, 0);
  TL_TRY(Image, IMAGE, 0, VK_IMAGE_TYPE_2D, image.info().format, {4, 4, 1}, 1, 1, VK_SAMPLE_COUNT_1_BIT,
         VK_IMAGE_TILING_OPTIMAL, VK_IMAGE_USAGE_SAMPLED_BIT);
  TL_TRY(ImageView, IMAGE_VIEW, 0, image, VK_IMAGE_VIEW_TYPE_2D, image.info().format, {}, image.range());
  TL_TRY(PipelineCache, PIPELINE_CACHE, 0);
  TL_TRY(PipelineLayout, PIPELINE_LAYOUT, 0);
  TL_TRY(QueryPool, QUERY_POOL, 0, VK_QUERY_TYPE_OCCLUSION, 4);
  TL_TRY(RenderPass, RENDER_PASS, 0, 0, nullptr, 1, &subpass);
  TL_TRY(Sampler, SAMPLER, 0);
  TL_TRY(Semaphore, SEMAPHORE, 0);
  TL_TRY(ShaderModule, SHADER_MODULE, 0, sizeof shaders::kTangleComp, shaders::kTangleComp);
#undef TL_TRY
  try_object("Memory", vkAllocateMemory, vkFreeMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, 4096});
}

TEST_F(Allocation, PipelinesMadeTogether) {
  const Buffer buffer(device_, 16);
  const DescriptorSet set(device_, {storage(buffer)});
  const Pipeline model(device_, ComputeInfo{shaders::kTangleComp, {set.layout()}});
  const auto module = make_shader_module(device_, shaders::kTangleComp);
  const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                                                   VK_SHADER_STAGE_COMPUTE_BIT, module, "main"},
                                         .layout = model.layout()};
  expect_clean_failures("pipelines", [&](const VkAllocationCallbacks* callbacks) {
    // Those that fail must become null.
    std::vector<VkPipeline> pipelines(2, model);
    const VkResult result =
        vkCreateComputePipelines(device_, VK_NULL_HANDLE, 2, std::vector(2, info).data(), callbacks, pipelines.data());
    for (VkPipeline pipeline : pipelines) vkDestroyPipeline(device_, pipeline, callbacks);
    return result;
  });
}

TEST_F(Allocation, PoolDestroyedWithItsCommandBuffers) {
  expect_clean_failures("command buffers", [&](const VkAllocationCallbacks* callbacks) {
    const VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 3};
    VkResult result = vkCreateCommandPool(device_, &pool_info, callbacks, &info.commandPool);
    if (result != VK_SUCCESS) return result;
    VkCommandBuffer buffers[3];
    result = vkAllocateCommandBuffers(device_, &info, buffers);
    vkDestroyCommandPool(device_, info.commandPool, callbacks);
    return result;
  });
}

TEST_F(Allocation, Devices) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  const VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue};
  expect_clean_failures("device", [&](const VkAllocationCallbacks* callbacks) {
    VkDevice device = VK_NULL_HANDLE;
    const VkResult result = vkCreateDevice(device_.physical(), &info, callbacks, &device);
    if (result == VK_SUCCESS) vkDestroyDevice(device, callbacks);
    return result;
  });
}

TEST_F(Allocation, DeviceMemoryRunsOutAndComesBack) {
  VkPhysicalDeviceMemoryProperties properties;
  vkGetPhysicalDeviceMemoryProperties(device_.physical(), &properties);
  const VkMemoryRequirements eighth{properties.memoryHeaps[0].size / 8, 1, ~0u};
  for (int turn = 0; turn < 2; ++turn) {
    std::vector<Owned<VkDeviceMemory>> held;
    const VkResult result = result_of([&] {
      while (held.size() < 9) held.push_back(device_.allocate(eighth, 0));
    });
    EXPECT_EQ(result, VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_GE(held.size(), 7);
  }
}

}  // namespace
}  // namespace tachylite::test

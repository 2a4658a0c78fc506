#include "tests/vulkan/canvas.h"

namespace tachylite::test {
namespace {

constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

class Descriptors : public DeviceTest {
 protected:
  /// The layout of buffer_array.comp, which leaves a gap in its binding numbers.
  Owned<VkDescriptorSetLayout> make_array_layout() const {
    const VkDescriptorSetLayoutBinding bindings[] = {{3, kStorage, 3, VK_SHADER_STAGE_COMPUTE_BIT},
                                                     {0, kStorage, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    return device_.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                          {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 2, bindings});
  }

  Owned<VkDescriptorPool> make_pool(uint32_t sets) const {
    const VkDescriptorPoolSize size{kStorage, 4 * sets};
    return device_.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                          {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr,
                           VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT, sets, 1, &size});
  }

  VkDescriptorSet allocate(VkDescriptorPool pool, VkDescriptorSetLayout layout) const {
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &layout};
    VkDescriptorSet set = VK_NULL_HANDLE;
    check(vkAllocateDescriptorSets(device_, &info, &set), "vkAllocateDescriptorSets");
    return set;
  }

  void dispatch_with(Spirv shader, VkDescriptorSetLayout layout, VkDescriptorSet set, uint32_t x, uint32_t y = 1) {
    const Pipeline pipeline(device_, ComputeInfo{shader, {layout}});
    run([&](Commands& commands) {
      commands.bind(pipeline, {set});
      vkCmdDispatch(commands, x, y, 1);
    });
  }
};

TEST_F(Descriptors, DynamicOffsetsAddToTheDescriptorsOwn) {
  const Buffer source(device_, sequence(512), VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  const Buffer result(device_, Words(3));
  const DescriptorSet first(device_, {storage(result)});
  const DescriptorSet second(device_, {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, {source, 256, 16}},
                                       {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, {source, 0, 28}}});
  const Pipeline pipeline(device_, ComputeInfo{shaders::kGatherSetsComp, {first.layout(), second.layout()}});
  run([&](Commands& commands) {
    commands.bind(pipeline, {first});
    for (const Words& offsets : {Words{0, 512}, Words{1024, 256}}) {
      const VkDescriptorSet set = second;
      vkCmdBindDescriptorSets(commands, pipeline.bind_point(), pipeline.layout(), 1, 1, &set, 2, offsets.data());
      vkCmdDispatch(commands, 1, 1, 1);
      commands.barrier();
    }
  });
  EXPECT_EQ(result.read<uint32_t>(), (Words{2, 7'128'064, 7'064'320}));
}

TEST_F(Descriptors, PushConstantsAreUpdatedInPartsBetweenDispatches) {
  const Buffer result(device_, Words(4));
  const DescriptorSet set(device_, {storage(result)});
  const Pipeline pipeline(device_, ComputeInfo{shaders::kStoreConstantsComp, {set.layout()}});
  run([&](Commands& commands) {
    commands.bind(pipeline, {set});
    vkCmdPushConstants(commands, pipeline.layout(), pipeline.stages(), 0, 128, sequence(32).data());
    vkCmdDispatch(commands, 1, 1, 1);
    commands.push(1u);
    vkCmdDispatch(commands, 1, 1, 1);
    commands.push(3u);
    vkCmdPushConstants(commands, pipeline.layout(), pipeline.stages(), 124, 4, Words{500}.data());
    vkCmdDispatch(commands, 1, 1, 1);
  });
  EXPECT_EQ(result.read<uint32_t>(), (Words{29, 30, 0, 501}));
}

TEST_F(Descriptors, ArraysWrittenByTemplateAndCopied) {
  const Buffer source(device_, sequence(256));
  const Buffer result(device_, Words(3));
  const auto layout = make_array_layout();
  const auto pool = make_pool(2);
  const VkDescriptorSet from = allocate(pool, layout), to = allocate(pool, layout);

  const VkDescriptorBufferInfo infos[] = {{result, 0, 12}, {source, 256, 4}, {source, 512, 4}, {source, 768, 4}};
  const VkDescriptorUpdateTemplateEntry entries[] = {{0, 0, 1, kStorage, 0, 0},
                                                     {3, 0, 3, kStorage, sizeof infos[0], sizeof infos[0]}};
  const auto update = device_.create(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
                                     {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                                      .descriptorUpdateEntryCount = 2,
                                      .pDescriptorUpdateEntries = entries,
                                      .descriptorSetLayout = layout});
  vkUpdateDescriptorSetWithTemplate(device_, from, update, infos);
  const VkCopyDescriptorSet copies[] = {{VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, from, 0, 0, to, 0, 0, 1},
                                        {VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, from, 3, 1, to, 3, 0, 2},
                                        {VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, from, 3, 0, to, 3, 2, 1}};
  vkUpdateDescriptorSets(device_, 0, nullptr, 3, copies);

  dispatch_with(shaders::kBufferArrayComp, layout, from, 3);
  EXPECT_EQ(result.read<uint32_t>(), (Words{64, 128, 192}));
  dispatch_with(shaders::kBufferArrayComp, layout, to, 3);
  EXPECT_EQ(result.read<uint32_t>(), (Words{128, 192, 64}));
}

TEST_F(Descriptors, PoolsTakeBackWhatIsFreedOrReset) {
  const auto layout = make_array_layout();
  const auto pool = make_pool(2);
  for (int turn = 0; turn < 50; ++turn) {
    const VkDescriptorSet kept = allocate(pool, layout), freed = allocate(pool, layout);
    ASSERT_EQ(vkFreeDescriptorSets(device_, pool, 1, &freed), VK_SUCCESS);
    ASSERT_NE(allocate(pool, layout), kept);
    ASSERT_EQ(vkResetDescriptorPool(device_, pool, 0), VK_SUCCESS);
  }
}

TEST_F(Descriptors, TexelBuffersConvertTheirFormats) {
  Words texels(64);
  texels.insert(texels.end(), {0xff0000ff, 0x00335500, 0xaa000000});
  const Buffer source(device_, texels, VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT);
  const Buffer result(device_, 3 * sizeof(Vec4), VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT);
  const auto make_view = [&](VkBuffer buffer, VkFormat format, VkDeviceSize offset) {
    return device_.create(
        vkCreateBufferView, vkDestroyBufferView,
        {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, buffer, format, offset, VK_WHOLE_SIZE});
  };
  const auto source_view = make_view(source, kBytes, 256), result_view = make_view(result, kFloats, 0);
  const DescriptorSet set(device_, {{.type = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, .texel_buffer = source_view},
                                    {.type = VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, .texel_buffer = result_view}});
  dispatch_with(shaders::kTexelBuffersComp, set.layout(), set, 1);
  EXPECT_TRUE(near(result.view<Vec4>()[0], {3, 0, 0, 3}, 1e-5f));
  EXPECT_TRUE(near(result.view<Vec4>()[1], {0, 1, 0.6f, 0}, 1e-5f));
  EXPECT_TRUE(near(result.view<Vec4>()[2], {0, 0, 0, 2}, 1e-5f));
}

TEST_F(Descriptors, StorageImagesAreLoadedStoredAndAddedTo) {
  const Image picture(device_, {kBytes, 21, 10, VK_IMAGE_USAGE_STORAGE_BIT});
  const Image counts(device_, {VK_FORMAT_R32_UINT, 2, 1, VK_IMAGE_USAGE_STORAGE_BIT});
  Words texels = random_words(210, ~0u);
  picture.write(texels);
  counts.write(Words{0, 1000});
  const DescriptorSet set(device_, {storage(picture), storage(counts)});
  dispatch_with(shaders::kStorageImagesComp, set.layout(), set, 3, 2);
  for (uint32_t& texel : texels) texel = ~(texel >> 8 | texel << 24);
  EXPECT_EQ(picture.read(), texels);
  EXPECT_EQ(counts.read(), (Words{110, 1100}));
}

}  // namespace
}  // namespace tachylite::test

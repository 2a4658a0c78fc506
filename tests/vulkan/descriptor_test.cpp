#include <cmath>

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

  VkDescriptorSet allocate(VkDescriptorPool pool, VkDescriptorSetLayout layout, const void* next = nullptr) const {
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, next, pool, 1, &layout};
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

TEST_F(Descriptors, AnArrayMixesFormatsSamplersAndGaps) {
  constexpr VkDescriptorType kCombined = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  const VkDescriptorSetLayoutBinding bindings[] = {{0, kStorage, 1, VK_SHADER_STAGE_COMPUTE_BIT},
                                                   {1, kCombined, 5, VK_SHADER_STAGE_COMPUTE_BIT}};
  const VkDescriptorBindingFlags flags[] = {0, VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT};
  const VkDescriptorSetLayoutBindingFlagsCreateInfo partial{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 2, flags};
  const auto layout = device_.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                     {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &partial, 0, 2, bindings});
  const VkDescriptorPoolSize sizes[] = {{kStorage, 1}, {kCombined, 5}};
  const auto pool = device_.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                   {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 2, sizes});
  const VkDescriptorSet set = allocate(pool, layout);

  const Image narrow(device_, {kBytes, 2});
  const Image wide(device_, {kBytes, 4});
  const Image blue_first(device_, {VK_FORMAT_B8G8R8A8_UNORM, 1});
  narrow.write(Words{10, 50});
  wide.write(Words{0, 100, 200, 0});
  blue_first.write(Words{70 << 16});
  const auto linear = make_sampler(device_);
  const auto nearest = make_sampler(device_, {VK_FILTER_NEAREST});
  const VkDescriptorImageInfo images[] = {sampled(narrow, linear).image, sampled(wide, linear).image,
                                          sampled(blue_first, linear).image, sampled(narrow, nearest).image};
  std::vector<Vec4> points(16);
  for (size_t i = 0; i < points.size(); ++i) points[i] = {0.5f, 0.5f, float(i < 8 ? i % 4 : 1)};
  const Buffer buffer(device_, points);
  const Binding whole = storage(buffer);
  constexpr VkStructureType kWrite = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET;
  const VkWriteDescriptorSet writes[] = {{kWrite, nullptr, set, 0, 0, 1, kStorage, nullptr, &whole.buffer},
                                         {kWrite, nullptr, set, 1, 0, 4, kCombined, images}};
  vkUpdateDescriptorSets(device_, 2, writes, 0, nullptr);

  dispatch_with(shaders::kSampleIndexedComp, layout, set, 2);
  Words reds;
  for (const Vec4& color : buffer.read<Vec4>()) reds.push_back(uint32_t(std::lround(color[0] * 255)));
  EXPECT_EQ(reds, (Words{30, 150, 70, 50, 30, 150, 70, 50, 150, 150, 150, 150, 150, 150, 150, 150}));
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

TEST_F(Descriptors, AGuardedIndexMayLiePastAVariableCount) {
  const VkDescriptorSetLayoutBinding bindings[] = {{0, kStorage, 1, VK_SHADER_STAGE_COMPUTE_BIT},
                                                   {1, kStorage, 1000, VK_SHADER_STAGE_COMPUTE_BIT}};
  const VkDescriptorBindingFlags each[] = {0, VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT};
  const VkDescriptorSetLayoutBindingFlagsCreateInfo flags{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 2, each};
  const auto layout = device_.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                     {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &flags, 0, 2, bindings});
  // Read as a descriptor, the bytes that follow the set in its pool are a large buffer at a wild address.
  const Words wild(8192, 0x55555555);
  const auto wild_bytes = static_cast<uint32_t>(wild.size() * 4);
  const VkDescriptorSetLayoutBinding block{0, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, wild_bytes};
  const auto wild_layout = device_.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                          {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &block});
  const Buffer source(device_, Words{40});

  for (const uint32_t count : {0U, 1U}) {
    const VkDescriptorPoolSize sizes[] = {{kStorage, 1 + count}, {block.descriptorType, wild_bytes}};
    const VkDescriptorPoolInlineUniformBlockCreateInfo blocks{
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO, nullptr, 1};
    const auto pool = device_.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                     {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, &blocks, 0, 2, 2, sizes});
    const VkDescriptorSetVariableDescriptorCountAllocateInfo counts{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, 1, &count};
    const VkDescriptorSet set = allocate(pool, layout, &counts);

    const Buffer words(device_, Words{~0U, count - 1});
    const VkDescriptorBufferInfo buffers[] = {{words, 0, VK_WHOLE_SIZE}, {source, 0, VK_WHOLE_SIZE}};
    const VkWriteDescriptorSetInlineUniformBlock bytes{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK,
                                                       nullptr, wild_bytes, wild.data()};
    constexpr VkStructureType kWrite = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET;
    const VkWriteDescriptorSet writes[] = {
        {kWrite, &bytes, allocate(pool, wild_layout), 0, 0, wild_bytes, block.descriptorType},
        {kWrite, nullptr, set, 0, 0, 1, kStorage, nullptr, &buffers[0]},
        {kWrite, nullptr, set, 1, 0, 1, kStorage, nullptr, &buffers[1]}};
    vkUpdateDescriptorSets(device_, 2 + count, writes, 0, nullptr);
    dispatch_with(shaders::kGuardedIndexComp, layout, set, 2);
    EXPECT_EQ(words.read<uint32_t>(), (Words{1, 1 + 40 * count}));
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

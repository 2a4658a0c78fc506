#include "tests/vulkan/fixture.h"

namespace tachylite::test {
namespace {

using Bytes = std::vector<uint8_t>;

struct Video {
  VkFormat format;
  VkExtent2D extent;
  /// Tightly packed.
  std::vector<Bytes> planes;
  VkImageCreateFlags flags = 0;
};

class Ycbcr : public DeviceTest {
 protected:
  Ycbcr() : DeviceTest({.extensions = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}}) {}

  static VkImageAspectFlagBits aspect_of(const Video& video, size_t plane) {
    return video.planes.size() == 1 ? VK_IMAGE_ASPECT_COLOR_BIT
                                    : VkImageAspectFlagBits(VK_IMAGE_ASPECT_PLANE_0_BIT << plane);
  }

  void bind_memory(VkImage image, const Video& video) {
    const bool disjoint = video.flags != 0;
    for (size_t index = 0; index < (disjoint ? video.planes.size() : 1); ++index) {
      const VkImagePlaneMemoryRequirementsInfo plane{VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO, nullptr,
                                                     aspect_of(video, index)};
      const VkImageMemoryRequirementsInfo2 asked{VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2,
                                                 disjoint ? &plane : nullptr, image};
      VkMemoryRequirements2 needs{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
      vkGetImageMemoryRequirements2(device_, &asked, &needs);
      memory_.push_back(device_.allocate(needs.memoryRequirements, 0));
      planes_[index] = {VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO, nullptr, plane.planeAspect};
      binds_[index] = {VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, disjoint ? &planes_[index] : nullptr, image,
                       memory_.back()};
    }
    check(vkBindImageMemory2(device_, disjoint ? uint32_t(video.planes.size()) : 1, binds_.data()), "binding");
  }

  /// All the formats with several planes here are 4:2:0.
  Owned<VkImage> upload(const Video& video) {
    auto image = device_.create(vkCreateImage, vkDestroyImage,
                                {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .flags = video.flags,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = video.format,
                                 .extent = {video.extent.width, video.extent.height, 1},
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
    bind_memory(image, video);
    run([&](Commands& commands) { transition(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL); });
    for (size_t plane = 0; plane < video.planes.size(); ++plane) {
      const Buffer texels(device_, video.planes[plane]);
      const uint32_t step = plane == 0 ? 1 : 2;
      const VkBufferImageCopy region{.imageSubresource = {VkFlags(aspect_of(video, plane)), 0, 0, 1},
                                     .imageExtent = {video.extent.width / step, video.extent.height / step, 1}};
      run([&](Commands& commands) {
        vkCmdCopyBufferToImage(commands, texels, image, VK_IMAGE_LAYOUT_GENERAL, 1, &region);
      });
    }
    return image;
  }

  /// The colour at the centre of each texel of the first row.
  std::vector<Vec4> first_row(const Video& video, VkSamplerYcbcrConversionCreateInfo how) {
    how.sType = VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO;
    how.format = video.format;
    const auto conversion = device_.create(vkCreateSamplerYcbcrConversion, vkDestroySamplerYcbcrConversion, how);
    const VkSamplerYcbcrConversionInfo named{VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO, nullptr, conversion};
    constexpr VkSamplerAddressMode kClamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    const auto sampler = device_.create(vkCreateSampler, vkDestroySampler,
                                        {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                         .pNext = &named,
                                         .addressModeU = kClamp,
                                         .addressModeV = kClamp,
                                         .addressModeW = kClamp});
    const auto image = upload(video);
    const auto view = device_.create(vkCreateImageView, vkDestroyImageView,
                                     {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                      .pNext = &named,
                                      .image = image,
                                      .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                      .format = video.format,
                                      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}});
    std::vector<Vec4> points(video.extent.width);
    for (uint32_t x = 0; x < video.extent.width; ++x) {
      points[x] = {(float(x) + 0.5f) / float(video.extent.width), 0.5f / float(video.extent.height)};
    }
    return sample(points, view, sampler);
  }

  static void expect_colors(const std::vector<Vec4>& actual, const std::vector<Vec4>& bytes, float tolerance = 0.01f) {
    ASSERT_EQ(actual.size(), bytes.size());
    for (size_t i = 0; i < actual.size(); ++i) {
      const auto [red, green, blue, alpha] = actual[i];
      EXPECT_TRUE(near({red * 255, green * 255, blue * 255, alpha - 1}, bytes[i], tolerance)) << "texel " << i;
    }
  }

 private:
  std::vector<Vec4> sample(const std::vector<Vec4>& points, VkImageView view, VkSampler sampler) const {
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
        {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_COMPUTE_BIT, &sampler}};
    const auto layout = device_.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                       {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr,
                                        VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 2, bindings});
    const Buffer buffer(device_, points);
    const VkDescriptorBufferInfo buffer_info{buffer, 0, VK_WHOLE_SIZE};
    const VkDescriptorImageInfo image_info{sampler, view, VK_IMAGE_LAYOUT_GENERAL};
    const Pipeline pipeline(device_, ComputeInfo{shaders::kSampleAtComp, {layout}});
    run([&](Commands& commands) {
      commands.bind(pipeline);
      for (const VkDescriptorSetLayoutBinding& binding : bindings) {
        const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                         .dstBinding = binding.binding,
                                         .descriptorCount = 1,
                                         .descriptorType = binding.descriptorType,
                                         .pImageInfo = &image_info,
                                         .pBufferInfo = &buffer_info};
        vkCmdPushDescriptorSetKHR(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout(), 0, 1, &write);
      }
      vkCmdDispatch(commands, uint32_t(points.size()), 1, 1);
    });
    return buffer.read<Vec4>();
  }

  std::vector<Owned<VkDeviceMemory>> memory_;
  std::array<VkBindImagePlaneMemoryInfo, 3> planes_{};
  std::array<VkBindImageMemoryInfo, 3> binds_{};
};

const Bytes kLuma = {10, 20, 30, 40, 0, 0, 0, 0};
const Video kThreePlanes = {VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM, {4, 2}, {kLuma, {100, 200}, {80, 0}}};

TEST_F(Ycbcr, EveryLayoutGivesTheSameChannels) {
  Video disjoint = kThreePlanes;
  disjoint.flags = VK_IMAGE_CREATE_DISJOINT_BIT;
  for (const Video& video :
       {kThreePlanes, disjoint, Video{VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, {4, 2}, {kLuma, {100, 80, 200, 0}}},
        Video{VK_FORMAT_G8B8G8R8_422_UNORM, {4, 1}, {{10, 100, 20, 80, 30, 200, 40, 0}}},
        Video{VK_FORMAT_B8G8R8G8_422_UNORM, {4, 1}, {{100, 10, 80, 20, 200, 30, 0, 40}}}}) {
    SCOPED_TRACE(video.format);
    expect_colors(first_row(video, {}), {{80, 10, 100}, {80, 20, 100}, {0, 30, 200}, {0, 40, 200}});
  }
}

// The weights are those of the specification's explicit reconstruction.
TEST_F(Ycbcr, ChromaIsInterpolatedFromWhereItLies) {
  expect_colors(
      first_row(kThreePlanes, {.xChromaOffset = VK_CHROMA_LOCATION_COSITED_EVEN, .chromaFilter = VK_FILTER_LINEAR}),
      {{80, 10, 100}, {40, 20, 150}, {0, 30, 200}, {0, 40, 200}});
  expect_colors(
      first_row(kThreePlanes, {.xChromaOffset = VK_CHROMA_LOCATION_MIDPOINT, .chromaFilter = VK_FILTER_LINEAR}),
      {{80, 10, 100}, {60, 20, 125}, {20, 30, 175}, {0, 40, 200}});
}

// The codes are those that the ITU's recommendations give the colour bars.
TEST_F(Ycbcr, ColourBarsBecomeTheirPrimaries) {
  const auto bars = [&](VkSamplerYcbcrModelConversion model, VkSamplerYcbcrRange range, const Bytes& red,
                        const Bytes& blue) {
    const Bytes texels = {red[0], red[1], red[0], red[2], blue[0], blue[1], blue[0], blue[2]};
    expect_colors(
        first_row({VK_FORMAT_G8B8G8R8_422_UNORM, {4, 1}, {texels}}, {.ycbcrModel = model, .ycbcrRange = range}),
        {{255, 0, 0}, {255, 0, 0}, {0, 0, 255}, {0, 0, 255}}, 1.5f);
  };
  constexpr VkSamplerYcbcrRange kNarrow = VK_SAMPLER_YCBCR_RANGE_ITU_NARROW;
  bars(VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_601, kNarrow, {81, 90, 240}, {41, 240, 110});
  bars(VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709, kNarrow, {63, 102, 240}, {32, 240, 118});
  bars(VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_2020, kNarrow, {74, 97, 240}, {29, 240, 119});
  bars(VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_601, VK_SAMPLER_YCBCR_RANGE_ITU_FULL, {76, 85, 255}, {29, 255, 107});
}

TEST_F(Ycbcr, TenBitBlackAndWhite) {
  // 64 and 940, then 512 for no colour, each at the top of a word.
  const Video video = {
      VK_FORMAT_G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16, {2, 2}, {{0, 16, 0, 235, 0, 0, 0, 0}, {0, 128, 0, 128}}};
  expect_colors(first_row(video, {.ycbcrModel = VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_2020,
                                  .ycbcrRange = VK_SAMPLER_YCBCR_RANGE_ITU_NARROW}),
                {{0, 0, 0}, {255, 255, 255}});
}

}  // namespace
}  // namespace tachylite::test

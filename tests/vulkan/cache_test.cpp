#include <gmock/gmock.h>

#include <cstring>
#include <filesystem>

#include "tests/vulkan/fixture.h"

namespace tachylite::test {
namespace {

using testing::HasSubstr;

/// Sets variables for the devices that are made while it lives.
class Variables {
 public:
  Variables(std::initializer_list<std::pair<const char*, std::string>> values) {
    for (const auto& [name, value] : values) {
      const char* before = std::getenv(name);
      saved_.emplace_back(name, before != nullptr ? before : "");
      setenv(name, value.c_str(), 1);
    }
  }
  ~Variables() {
    for (const auto& [name, value] : saved_) setenv(name, value.c_str(), 1);
  }

 private:
  std::vector<std::pair<const char*, std::string>> saved_;
};

struct Outcome {
  std::string messages;
  std::string cache_data;
};

/// Runs one shader on a new device, whose messages say whether it had to compile.
Outcome run_once(const std::string& folder, const std::string& initial_data = {}) {
  const Variables variables({{"TACHYLITE_TIER", "jit"}, {"TACHYLITE_DEBUG", "timing"}, {"TACHYLITE_CACHE", folder}});
  Outcome outcome;
  outcome.messages = messages_of([&] {
    const Device device;
    const auto cache = device.create(vkCreatePipelineCache, vkDestroyPipelineCache,
                                     {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                      .initialDataSize = initial_data.size(),
                                      .pInitialData = initial_data.data()});
    const Buffer buffer(device, Words(4));
    const DescriptorSet set(device, {storage(buffer)});
    const Pipeline pipeline(device, ComputeInfo{shaders::kLongLoopComp, {set.layout()}, {}, cache});
    Commands commands(device);
    commands.bind(pipeline, {set});
    vkCmdDispatch(commands, 1, 1, 1);
    commands.run();
    EXPECT_EQ(buffer.read<uint32_t>(), (Words{100000, 199722289, 0, 0}));

    size_t size = 0;
    vkGetPipelineCacheData(device, cache, &size, nullptr);
    outcome.cache_data.resize(size);
    EXPECT_EQ(vkGetPipelineCacheData(device, cache, &size, outcome.cache_data.data()), VK_SUCCESS);
  });
  return outcome;
}

TEST(PipelineCache, ItsDataSparesAnotherDeviceTheCompilation) {
  const Outcome first = run_once("off");
  EXPECT_THAT(first.messages, HasSubstr("compiled in"));
  const Outcome second = run_once("off", first.cache_data);
  EXPECT_THAT(second.messages, HasSubstr("found in a cache"));
  EXPECT_EQ(second.cache_data, first.cache_data);
}

TEST(PipelineCache, DamagedDataOrAnotherBuildsIsNotUsed) {
  const std::string data = run_once("off").cache_data;
  for (const size_t position : {offsetof(VkPipelineCacheHeaderVersionOne, pipelineCacheUUID), data.size() / 2}) {
    std::string changed = data;
    changed[position] ^= 1;
    EXPECT_THAT(run_once("off", changed).messages, HasSubstr("compiled in"));
  }
  EXPECT_THAT(run_once("off", data.substr(0, data.size() - 1)).messages, HasSubstr("compiled in"));
}

TEST(DiskCache, KeepsCodeBetweenDevicesAndRecompilesADamagedEntry) {
  std::string folder = testing::TempDir() + "cacheXXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  EXPECT_THAT(run_once(folder).messages, HasSubstr("compiled in"));
  EXPECT_THAT(run_once(folder).messages, HasSubstr("found in a cache"));
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) std::filesystem::resize_file(entry, entry.file_size() / 2);
  }
  EXPECT_THAT(run_once(folder).messages, HasSubstr("compiled in"));
  EXPECT_THAT(run_once(folder).messages, HasSubstr("found in a cache"));
  std::filesystem::remove_all(folder);
}

TEST(DiskCache, IsNotNeededForAKernelThatRecursOnOneDevice) {
  const Variables variables({{"TACHYLITE_TIER", "jit"}, {"TACHYLITE_DEBUG", "timing"}, {"TACHYLITE_CACHE", "off"}});
  const Device device;
  const Buffer buffer(device, Words(4));
  const DescriptorSet set(device, {storage(buffer)});
  const auto run_new_pipeline = [&] {
    const Pipeline pipeline(device, ComputeInfo{shaders::kLongLoopComp, {set.layout()}});
    Commands commands(device);
    commands.bind(pipeline, {set});
    vkCmdDispatch(commands, 1, 1, 1);
    commands.run();
  };
  EXPECT_THAT(messages_of(run_new_pipeline), HasSubstr("compiled in"));
  EXPECT_THAT(messages_of(run_new_pipeline), HasSubstr("found in a cache"));
}

TEST(Executables, GiveIrAssemblyAndStatistics) {
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, nullptr, VK_TRUE};
  const Device device(
      {.extension_features = &feature, .extensions = {VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME}});
  const Buffer buffer(device, Words(4));
  const DescriptorSet set(device, {storage(buffer)});
  const Pipeline pipeline(device, ComputeInfo{shaders::kLongLoopComp, {set.layout()}});
  const VkPipelineExecutableInfoKHR info{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, pipeline, 0};

  const auto statistics =
      enumerate<VkPipelineExecutableStatisticKHR>(vkGetPipelineExecutableStatisticsKHR, VkDevice{device}, &info);
  ASSERT_FALSE(statistics.empty());
  EXPECT_STREQ(statistics[0].name, "Instructions");
  EXPECT_GT(statistics[0].value.u64, 0u);

  auto listings = enumerate<VkPipelineExecutableInternalRepresentationKHR>(
      vkGetPipelineExecutableInternalRepresentationsKHR, VkDevice{device}, &info);
  std::vector<std::string> texts(listings.size());
  for (size_t index = 0; index < listings.size(); ++index) {
    texts[index].resize(listings[index].dataSize);
    listings[index].pData = texts[index].data();
  }
  auto count = static_cast<uint32_t>(listings.size());
  EXPECT_EQ(vkGetPipelineExecutableInternalRepresentationsKHR(device, &info, &count, listings.data()), VK_SUCCESS);
  EXPECT_THAT(texts.front(), HasSubstr("const u32 0x19660d"));
  EXPECT_THAT(texts.back(), HasSubstr("$1664525"));

  listings[0].dataSize = 7;
  EXPECT_EQ(vkGetPipelineExecutableInternalRepresentationsKHR(device, &info, &count, listings.data()), VK_INCOMPLETE);
  EXPECT_STREQ(texts.front().c_str(), "shader");
}

}  // namespace
}  // namespace tachylite::test

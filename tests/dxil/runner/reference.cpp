// dxil_reference FOLDER...
// Dispatches each folder's shader.spv on Vulkan, with the resources of compute/common.glsl from the files beside it,
// and writes the outputs to the file `expected`.
#include <array>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <iterator>

#include "samples/support/support.h"

namespace tachylite::support {
namespace {

constexpr uint32_t kArrayLength = 3;
constexpr std::array<const char*, 3 + kArrayLength> kFiles = {"inputs",  "outputs", "uniforms",
                                                              "table_0", "table_1", "table_2"};
constexpr VkDescriptorSetLayoutBinding kBindings[] = {
    {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr},
    {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr},
    {2, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT, nullptr},
    {3, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kArrayLength, VK_SHADER_STAGE_COMPUTE_BIT, nullptr}};

std::vector<uint32_t> read_words(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  return words;
}

void dispatch(const Device& device, const std::string& folder) {
  const auto layout = device.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                    {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 4, kBindings});
  const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kFiles.size()},
                                        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1}};
  const auto pool = device.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                  {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 2, sizes});
  const VkDescriptorSetAllocateInfo allocation{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                               layout.address()};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(device, &allocation, &set), "vkAllocateDescriptorSets");

  std::vector<Buffer> buffers;
  std::vector<VkDescriptorBufferInfo> ranges;
  for (const char* name : kFiles) {
    buffers.emplace_back(device, read_words(folder + "/" + name),
                         VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT);
    ranges.push_back({buffers.back(), 0, VK_WHOLE_SIZE});
  }
  for (const VkDescriptorSetLayoutBinding& binding : kBindings) {
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set,
                                     .dstBinding = binding.binding,
                                     .descriptorCount = binding.descriptorCount,
                                     .descriptorType = binding.descriptorType,
                                     .pBufferInfo = &ranges[binding.binding]};
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  }

  const std::vector<uint32_t> shader = read_words(folder + "/shader.spv");
  const std::vector<uint32_t> pushed = read_words(folder + "/push");
  const Pipeline pipeline(device, ComputeInfo{shader, {layout}});
  Commands commands(device);
  commands.bind(pipeline, {set});
  vkCmdPushConstants(commands, pipeline.layout(), pipeline.stages(), 0, pushed.size() * sizeof(uint32_t),
                     pushed.data());
  vkCmdDispatch(commands, 2, 2, 1);
  commands.run();
  const std::span<const char> outputs = buffers[1].view<const char>();
  std::ofstream(folder + "/expected", std::ios::binary).write(outputs.data(), std::ssize(outputs));
}

}  // namespace
}  // namespace tachylite::support

int main(int argc, char** argv) {
  try {
    const tachylite::support::Device device({.all_features = true});
    for (int index = 1; index < argc; ++index) tachylite::support::dispatch(device, argv[index]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

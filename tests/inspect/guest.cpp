// The program that the tests inspect. It runs a compute shader; or the stages of a draw; or ray generation, miss and
// closest-hit shaders. They get the resources that shaders/resources.glsl declares, and it prints the results.
//
//   inspect_guest [groups=N] [vertices=N] [size=N] [name=TEXT] [robust] [rays] [abandon] NAME.STAGE.spv...
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "samples/support/support.h"

namespace {

using namespace tachylite::support;

constexpr uint32_t kWordCount = 1024;
constexpr VkShaderStageFlags kStages = VK_SHADER_STAGE_ALL;

struct Arguments {
  std::map<std::string, std::string> options = {
      {"groups", "1"}, {"vertices", "3"}, {"size", "32"}, {"name", "under test"}};
  /// By the suffix of its stage, such as ".frag".
  std::map<std::string, std::vector<uint32_t>> shaders;

  /// Empty if it was not given.
  Spirv shader(const std::string& stage) const { return shaders.contains(stage) ? Spirv(shaders.at(stage)) : Spirv(); }
};

Arguments read_arguments(std::span<char*> given) {
  Arguments arguments;
  for (const std::string argument : given) {
    if (argument.ends_with(".spv")) {
      std::vector<uint32_t>& words = arguments.shaders[std::filesystem::path(argument).stem().extension()];
      words.resize(std::filesystem::file_size(argument) / 4);
      std::ifstream(argument, std::ios::binary).read(reinterpret_cast<char*>(words.data()), words.size() * 4);
    } else {
      arguments.options[argument.substr(0, argument.find('='))] = argument.substr(argument.find('=') + 1);
    }
  }
  return arguments;
}

template <typename Handle>
void name(const Device& device, VkObjectType type, Handle handle, const std::string& text) {
  const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, type,
                                           reinterpret_cast<uint64_t>(handle), text.c_str()};
  check(vkSetDebugUtilsObjectNameEXT(device, &info), "naming an object");
}

Buffer named_buffer(const Device& device, const char* text) {
  Buffer buffer(device, kWordCount * 4, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
  name<VkBuffer>(device, VK_OBJECT_TYPE_BUFFER, buffer, text);
  return buffer;
}

uint64_t device_address(const Device& device, VkBuffer buffer) {
  const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
  return vkGetBufferDeviceAddress(device, &info);
}

/// Two arrays of two descriptors, of which the second is written only in the first array of each type.
struct Arrays {
  Arrays(const Device& device, VkBuffer buffer, VkImageView view) {
    constexpr std::array kTypes = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    std::vector<VkDescriptorPoolSize> sizes;
    for (const VkDescriptorType type : kTypes) {
      bindings.push_back({static_cast<uint32_t>(bindings.size()), type, 2, kStages});
      sizes.push_back({type, 2});
    }
    layout = device.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                           {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 3, bindings.data()});
    pool = device.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                         {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 3, sizes.data()});
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                           layout.address()};
    check(vkAllocateDescriptorSets(device, &info, &set), "vkAllocateDescriptorSets");
    const std::array<VkDescriptorBufferInfo, 2> buffers = {{{buffer, 0, VK_WHOLE_SIZE}, {buffer, 0, VK_WHOLE_SIZE}}};
    const VkDescriptorImageInfo image{VK_NULL_HANDLE, view, VK_IMAGE_LAYOUT_GENERAL};
    for (uint32_t binding = 0; binding < kTypes.size(); ++binding) {
      const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       nullptr,
                                       set,
                                       binding,
                                       0,
                                       binding == 0 ? 2U : 1U,
                                       kTypes[binding],
                                       &image,
                                       buffers.data()};
      vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
    }
  }

  Owned<VkDescriptorSetLayout> layout;
  Owned<VkDescriptorPool> pool;
  VkDescriptorSet set = VK_NULL_HANDLE;
};

/// One triangle at z = 2, over the half of the square from (0, 0) to (4, 4) that is nearer the origin.
struct Scene {
  explicit Scene(const Device& device)
      : vertices(device, std::vector<float>{0, 0, 2, 4, 0, 2, 0, 4, 2}, kBuildInput),
        bottom(device, {triangles(vertices, 12)}),
        placed(device, std::vector{bottom.instance()}, kBuildInput),
        top(device, {instances(placed)}),
        set(device, {traced(top)}, kStages) {
    Commands commands(device);
    bottom.build(commands);
    top.build(commands);
    commands.run();
  }

  Buffer vertices;
  AccelerationStructure bottom;
  Buffer placed;
  AccelerationStructure top;
  DescriptorSet set;
};

VkBool32 print_message(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                       const VkDebugUtilsMessengerCallbackDataEXT* data, void*) {
  std::printf("messenger: %s\n", data->pMessage);
  return VK_FALSE;
}

void print_words(const char* title, const std::vector<uint32_t>& words) {
  std::printf("%s:", title);
  for (const uint32_t word : words) std::printf(" %u", word);
  std::printf("\n");
}

GraphicsInfo graphics_info(const Arguments& arguments, const std::vector<VkDescriptorSetLayout>& layouts) {
  GraphicsInfo info{.vertex = arguments.shader(".vert"),
                    .fragment = arguments.shader(".frag"),
                    .sets = layouts,
                    .blend = kAlphaBlend};
  for (const auto& [suffix, stage] : {std::pair(".tesc", VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT),
                                      {".tese", VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT},
                                      {".geom", VK_SHADER_STAGE_GEOMETRY_BIT},
                                      {".task", VK_SHADER_STAGE_TASK_BIT_EXT},
                                      {".mesh", VK_SHADER_STAGE_MESH_BIT_EXT}}) {
    if (arguments.shaders.contains(suffix)) info.more_stages.emplace_back(stage, arguments.shader(suffix));
  }
  if (arguments.shaders.contains(".tese")) info.topology = VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
  return info;
}

void work(const Device& device, const Arguments& arguments) {
  const std::string& title = arguments.options.at("name");
  const Buffer words = named_buffer(device, "results");
  const Buffer spare = named_buffer(device, "spare");
  const Image picture(device,
                      {.format = VK_FORMAT_R32_UINT, .width = 8, .height = 4, .usage = VK_IMAGE_USAGE_STORAGE_BIT});
  const uint32_t size = std::stoi(arguments.options.at("size"));
  const Image frame(device, {.width = size, .height = size, .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT});
  name<VkImage>(device, VK_OBJECT_TYPE_IMAGE, picture, "canvas");
  const DescriptorSet set(device, {storage(words), storage(picture), storage(words), storage(spare)}, kStages);
  const Arrays arrays(device, spare, picture.view());

  std::vector<VkDescriptorSetLayout> layouts = {set.layout(), arrays.layout};
  std::optional<Scene> scene;
  if (arguments.options.contains("rays")) layouts.push_back(scene.emplace(device).set.layout());

  const bool draws = arguments.shaders.contains(".frag");
  std::optional<RayPipeline> rays;
  std::optional<Pipeline> other;
  if (arguments.shaders.contains(".rgen")) {
    rays.emplace(device, RayInfo{.generation = arguments.shader(".rgen"),
                                 .misses = {arguments.shader(".rmiss")},
                                 .hits = {{arguments.shader(".rchit")}},
                                 .sets = layouts});
  } else if (draws) {
    other.emplace(device, graphics_info(arguments, layouts));
  } else {
    other.emplace(device, ComputeInfo{arguments.shader(".comp"), layouts});
  }
  const Pipeline& pipeline = rays ? *rays : *other;
  name<VkPipeline>(device, VK_OBJECT_TYPE_PIPELINE, pipeline, title);

  Commands commands(device);
  name<VkCommandBuffer>(device, VK_OBJECT_TYPE_COMMAND_BUFFER, commands, "frame");
  const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, title.c_str()};
  vkCmdBeginDebugUtilsLabelEXT(commands, &label);
  commands.bind(pipeline, {set, arrays.set});
  if (scene) commands.bind_set(2, scene->set);
  const uint64_t freed = device_address(device, named_buffer(device, "gone"));
  commands.push(std::array{device_address(device, spare), freed});
  if (draws) {
    commands.begin_rendering({.colors = {&frame}});
    if (arguments.shaders.contains(".mesh")) {
      vkCmdDrawMeshTasksEXT(commands, std::stoi(arguments.options.at("groups")), 1, 1);
    } else {
      vkCmdDraw(commands, std::stoi(arguments.options.at("vertices")), 1, 0, 0);
    }
    vkCmdEndRendering(commands);
  } else if (rays) {
    rays->trace(commands, 8, 8);
  } else {
    vkCmdDispatch(commands, std::stoi(arguments.options.at("groups")), 1, 1);
  }
  vkCmdEndDebugUtilsLabelEXT(commands);
  commands.run();
  print_words("words", words.read<uint32_t>());
  if (draws) print_words("pixels", frame.read());
  std::fflush(stdout);
  if (arguments.options.contains("abandon")) std::_Exit(0);
}

}  // namespace

int main(int argc, char** argv) try {
  const Arguments arguments = read_arguments({argv + 1, argv + argc});
  DeviceOptions options{.all_features = !arguments.options.contains("robust"),
                        .instance_extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME}};
  options.features.v10.robustBufferAccess = options.features.v13.robustImageAccess = !options.all_features;
  options.ray_tracing = arguments.options.contains("rays");
  options.features.v12.bufferDeviceAddress = VK_TRUE;
  VkPhysicalDeviceMeshShaderFeaturesEXT meshes{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
                                               .taskShader = VK_TRUE,
                                               .meshShader = VK_TRUE};
  if (arguments.shaders.contains(".mesh")) {
    options.extension_features = &meshes;
    options.extensions.push_back(VK_EXT_MESH_SHADER_EXTENSION_NAME);
  }
  const Device device(options);
  const VkDebugUtilsMessengerCreateInfoEXT info{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = print_message};
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  check(vkCreateDebugUtilsMessengerEXT(device.instance(), &info, nullptr, &messenger), "making a messenger");
  try {
    work(device, arguments);
  } catch (const VulkanError& error) {
    if (error.result() != VK_ERROR_DEVICE_LOST) throw;
    std::printf("device lost\n");
  }
  vkDestroyDebugUtilsMessengerEXT(device.instance(), messenger, nullptr);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

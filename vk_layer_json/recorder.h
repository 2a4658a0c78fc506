#pragma once

#include <vulkan/vulkan_core.h>

#include <memory>

namespace tachylite::capture {

/// Saves one device's pipelines. Files are named by their contents, so any number of runs can share a folder.
/// Thread-safe. Its methods throw an Error that names the file which could not be written.
class Recorder {
 public:
  Recorder();
  ~Recorder();

  // Each is told of an object that has been made. A handle that comes round again replaces the one before.
  void add(const VkShaderModuleCreateInfo& info, VkShaderModule module);
  void add(const VkDescriptorSetLayoutCreateInfo& info, VkDescriptorSetLayout layout);
  void add(const VkPipelineLayoutCreateInfo& info, VkPipelineLayout layout);

  // These come before the driver is called, so that a pipeline which crashes it has been saved.
  void save(const VkComputePipelineCreateInfo& info);
  void save(const VkGraphicsPipelineCreateInfo& info);
  void save(const VkRayTracingPipelineCreateInfoKHR& info);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tachylite::capture

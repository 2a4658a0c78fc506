// Commands that show shaders their descriptors and push constants.
#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "icd/command_buffer.h"
#include "icd/descriptor_set.h"
#include "icd/entry_points.h"
#include "icd/pipeline_layout.h"
#include "icd/shader_stages.h"

namespace tachylite::icd {
namespace {

const abi::ShaderResources& resources_of(VkPipelineBindPoint bind_point) {
  if (bind_point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR) return kInitialState.rays;
  return bind_point == VK_PIPELINE_BIND_POINT_COMPUTE ? kInitialState.compute : kInitialState.graphics;
}

/// Dynamic buffers cannot be updated after binding, so they are read now. Returns the offsets that are left.
std::span<const uint32_t> bind_dynamic_buffers(CommandBuffer& commands, const uint64_t& table, const Descriptors& set,
                                               std::span<const uint32_t> offsets) {
  const std::span<const uint32_t> places = set.layout.dynamic_buffers();
  if (places.empty()) return offsets;
  if (offsets.size() < places.size()) fail("the sets have more dynamic buffers than there are offsets");
  std::byte* copies = commands.stream().allocate(places.size() * sizeof(abi::BufferDescriptor));
  for (size_t index = 0; index < places.size(); ++index) {
    abi::BufferDescriptor buffer;
    std::memcpy(&buffer, &set.memory[places[index]], sizeof buffer);
    if (buffer.address != 0) buffer.address += offsets[index];
    std::memcpy(copies + index * sizeof buffer, &buffer, sizeof buffer);
  }
  commands.set(table, address_of(copies));
  return offsets.subspan(places.size());
}

/// Binds a new copy of the pushed descriptors, for the caller to update. Earlier draws keep the copy that they saw.
Descriptors push_set(CommandBuffer& commands, VkPipelineBindPoint bind_point, const PipelineLayout& layout,
                     uint32_t index) {
  const SetLayout& set = layout.set(index);
  const std::span<std::byte> memory = {commands.stream().allocate(set.size_bytes()), set.size_bytes()};
  const std::span<const std::byte> previous = std::exchange(commands.pushed_descriptors(bind_point), memory);
  if (previous.size() == memory.size()) {
    std::ranges::copy(previous, memory.begin());
  } else {
    std::ranges::fill(memory, std::byte{0});
  }
  set.initialize(memory);
  commands.set(resources_of(bind_point).sets[index], address_of(memory.data()));
  return {set, memory};
}

}  // namespace

void api::CmdBindDescriptorSets(CommandBuffer& commands, VkPipelineBindPoint bind_point, PipelineLayout*,
                                uint32_t first, uint32_t count, const VkDescriptorSet* sets, uint32_t offset_count,
                                const uint32_t* dynamic_offsets) {
  const abi::ShaderResources& resources = resources_of(bind_point);
  if (uint64_t{first} + count > abi::kMaxDescriptorSets) {
    fail("{} sets are bound from number {} on, and the limit is {}", count, first, abi::kMaxDescriptorSets);
  }
  std::span<const uint32_t> offsets(dynamic_offsets, offset_count);
  for (uint32_t index = 0; index < count; ++index) {
    if (sets[index] == VK_NULL_HANDLE) continue;
    const Descriptors set = from_handle(sets[index])->descriptors();
    commands.set(resources.sets[first + index], address_of(set.memory.data()));
    offsets = bind_dynamic_buffers(commands, resources.dynamic_sets[first + index], set, offsets);
  }
}

void api::CmdPushDescriptorSetKHR(CommandBuffer& commands, VkPipelineBindPoint bind_point, PipelineLayout* layout,
                                  uint32_t index, uint32_t count, const VkWriteDescriptorSet* writes) {
  const Descriptors set = push_set(commands, bind_point, *layout, index);
  for (const VkWriteDescriptorSet& write : std::span(writes, count)) set.write(write);
}

void api::CmdPushDescriptorSetWithTemplateKHR(CommandBuffer& commands, DescriptorUpdateTemplate* update,
                                              PipelineLayout* layout, uint32_t index, const void* data) {
  update->apply(push_set(commands, update->bind_point(), *layout, index), data);
}

// A push names every stage of the layout that sees its bytes, so the graphics stages can share one copy.
void api::CmdPushConstants(CommandBuffer& commands, PipelineLayout*, VkShaderStageFlags stages, uint32_t offset,
                           uint32_t size, const void* values) {
  const std::span<const std::byte> bytes(static_cast<const std::byte*>(values), size);
  if ((stages & kGraphicsStages) != 0) commands.set(kInitialState.graphics.push_constants, offset, bytes);
  if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0) commands.set(kInitialState.compute.push_constants, offset, bytes);
  if ((stages & kRayStages) != 0) commands.set(kInitialState.rays.push_constants, offset, bytes);
}

}  // namespace tachylite::icd

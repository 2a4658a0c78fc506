// Draws and dispatches, and the buffers that draws read.
#include "base/error.h"
#include "icd/buffer.h"
#include "icd/command_buffer.h"
#include "icd/entry_points.h"

namespace tachylite::icd {

using Kind = command::DrawIndirect::Kind;

void api::CmdBindIndexBuffer(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, VkIndexType type) {
  commands.set(kInitialState.buffers.indices, {buffer->address(offset), buffer->size_bytes(offset), type});
}

void api::CmdBindVertexBuffers2(CommandBuffer& commands, uint32_t first, uint32_t count, const VkBuffer* buffers,
                                const VkDeviceSize* offsets, const VkDeviceSize* sizes, const VkDeviceSize* strides) {
  for (uint32_t index = 0; index < count; ++index) {
    runtime::VertexBuffer range;
    if (const Buffer* buffer = from_handle(buffers[index])) {
      range = {buffer->address(offsets[index]),
               buffer->size_bytes(offsets[index], sizes != nullptr ? sizes[index] : VK_WHOLE_SIZE)};
    }
    commands.set(kInitialState.buffers.vertices, first + index, {&range, 1});
    if (strides != nullptr) commands.set(kInitialState.draw.input.bindings[first + index].stride_bytes, strides[index]);
  }
}

void api::CmdBindVertexBuffers(CommandBuffer& commands, uint32_t first, uint32_t count, const VkBuffer* buffers,
                               const VkDeviceSize* offsets) {
  CmdBindVertexBuffers2(commands, first, count, buffers, offsets, nullptr, nullptr);
}

void api::CmdDraw(CommandBuffer& commands, uint32_t count, uint32_t instance_count, uint32_t first,
                  uint32_t first_instance) {
  commands.record(command::DrawDirect{{false, count, first, 0, instance_count, first_instance}});
}

void api::CmdDrawIndexed(CommandBuffer& commands, uint32_t count, uint32_t instance_count, uint32_t first,
                         int32_t vertex_offset, uint32_t first_instance) {
  commands.record(command::DrawDirect{{true, count, first, vertex_offset, instance_count, first_instance}});
}

void api::CmdDrawMultiEXT(CommandBuffer& commands, uint32_t count, const VkMultiDrawInfoEXT* draws,
                          uint32_t instance_count, uint32_t first_instance, uint32_t stride) {
  for (uint32_t index = 0; index < count; ++index) {
    const auto& draw = *pointer_to<const VkMultiDrawInfoEXT>(address_of(draws) + uint64_t{index} * stride);
    commands.record(
        command::DrawDirect{{false, draw.vertexCount, draw.firstVertex, 0, instance_count, first_instance, index}});
  }
}

void api::CmdDrawMultiIndexedEXT(CommandBuffer& commands, uint32_t count, const VkMultiDrawIndexedInfoEXT* draws,
                                 uint32_t instance_count, uint32_t first_instance, uint32_t stride,
                                 const int32_t* common_offset) {
  for (uint32_t index = 0; index < count; ++index) {
    const auto& draw = *pointer_to<const VkMultiDrawIndexedInfoEXT>(address_of(draws) + uint64_t{index} * stride);
    const int32_t offset = common_offset != nullptr ? *common_offset : draw.vertexOffset;
    commands.record(
        command::DrawDirect{{true, draw.indexCount, draw.firstIndex, offset, instance_count, first_instance, index}});
  }
}

void api::CmdDrawIndirect(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, uint32_t count,
                          uint32_t stride) {
  commands.record(command::DrawIndirect{Kind::vertices, buffer->address(offset), stride, count, 0});
}

void api::CmdDrawIndexedIndirect(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, uint32_t count,
                                 uint32_t stride) {
  commands.record(command::DrawIndirect{Kind::indices, buffer->address(offset), stride, count, 0});
}

void api::CmdDrawIndirectCount(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, Buffer* count,
                               VkDeviceSize count_offset, uint32_t max_count, uint32_t stride) {
  commands.record(
      command::DrawIndirect{Kind::vertices, buffer->address(offset), stride, max_count, count->address(count_offset)});
}

void api::CmdDrawIndexedIndirectCount(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, Buffer* count,
                                      VkDeviceSize count_offset, uint32_t max_count, uint32_t stride) {
  commands.record(
      command::DrawIndirect{Kind::indices, buffer->address(offset), stride, max_count, count->address(count_offset)});
}

void api::CmdBeginConditionalRenderingEXT(CommandBuffer& commands, const VkConditionalRenderingBeginInfoEXT* info) {
  commands.record(command::SetCondition{from_handle(info->buffer)->address(info->offset),
                                        (info->flags & VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT) != 0});
}

void api::CmdEndConditionalRenderingEXT(CommandBuffer& commands) { commands.record(command::SetCondition{0, false}); }

void api::CmdDrawMeshTasksEXT(CommandBuffer& commands, uint32_t x, uint32_t y, uint32_t z) {
  const uint32_t count = runtime::count_workgroups({x, y, z});
  if (count == 0 && x != 0 && y != 0 && z != 0) {
    fail("{} by {} by {} workgroups are more than the limit of {}", x, y, z, abi::kMaxMeshWorkgroups);
  }
  commands.record(command::DrawDirect{{.count = count, .workgroups = {x, y, z}}});
}

void api::CmdDrawMeshTasksIndirectEXT(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, uint32_t count,
                                      uint32_t stride) {
  commands.record(command::DrawIndirect{Kind::meshes, buffer->address(offset), stride, count, 0});
}

void api::CmdDrawMeshTasksIndirectCountEXT(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset, Buffer* count,
                                           VkDeviceSize count_offset, uint32_t max_count, uint32_t stride) {
  commands.record(
      command::DrawIndirect{Kind::meshes, buffer->address(offset), stride, max_count, count->address(count_offset)});
}

void api::CmdDispatchBase(CommandBuffer& commands, uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t count_x,
                          uint32_t count_y, uint32_t count_z) {
  commands.record(command::Dispatch{{base_x, base_y, base_z}, {count_x, count_y, count_z}});
}

void api::CmdDispatch(CommandBuffer& commands, uint32_t count_x, uint32_t count_y, uint32_t count_z) {
  CmdDispatchBase(commands, 0, 0, 0, count_x, count_y, count_z);
}

void api::CmdDispatchIndirect(CommandBuffer& commands, Buffer* buffer, VkDeviceSize offset) {
  commands.record(command::DispatchIndirect{buffer->address(offset)});
}

}  // namespace tachylite::icd

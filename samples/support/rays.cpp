#include "samples/support/rays.h"

#include <algorithm>

namespace tachylite::support {
namespace {

/// No device asks more of scratch memory or of a binding table.
constexpr VkDeviceSize kAlignmentBytes = 256;

VkDeviceSize aligned(VkDeviceSize value) { return (value + kAlignmentBytes - 1) / kAlignmentBytes * kAlignmentBytes; }

RayGeometry geometry_of(VkGeometryTypeKHR type, const VkAccelerationStructureGeometryDataKHR& data,
                        VkGeometryFlagsKHR flags, VkDeviceSize count) {
  return {{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR, nullptr, type, data, flags}, {uint32_t(count)}};
}

VkAccelerationStructureTypeKHR type_for(const std::vector<RayGeometry>& geometries) {
  return !geometries.empty() && geometries[0].geometry.geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR
             ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
             : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR;
}

VkAccelerationStructureBuildSizesInfoKHR sizes_for(const Device& device, const std::vector<RayGeometry>& geometries,
                                                   VkBuildAccelerationStructureFlagsKHR flags) {
  std::vector<VkAccelerationStructureGeometryKHR> described;
  std::vector<uint32_t> counts;
  for (const RayGeometry& geometry : geometries) {
    described.push_back(geometry.geometry);
    counts.push_back(geometry.range.primitiveCount);
  }
  const VkAccelerationStructureBuildGeometryInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
      .type = type_for(geometries),
      .flags = flags,
      .geometryCount = uint32_t(described.size()),
      .pGeometries = described.data()};
  VkAccelerationStructureBuildSizesInfoKHR sizes{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
  vkGetAccelerationStructureBuildSizesKHR(device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info, counts.data(),
                                          &sizes);
  return sizes;
}

}  // namespace

RayGeometry triangles(const Buffer& vertices, uint32_t stride_bytes, const Buffer* indices, VkGeometryFlagsKHR flags) {
  const auto vertex_count = uint32_t(vertices.size_bytes() / stride_bytes);
  return geometry_of(VK_GEOMETRY_TYPE_TRIANGLES_KHR,
                     {.triangles = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
                                    .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
                                    .vertexData = {vertices.address()},
                                    .vertexStride = stride_bytes,
                                    .maxVertex = vertex_count - 1,
                                    .indexType = indices ? VK_INDEX_TYPE_UINT32 : VK_INDEX_TYPE_NONE_KHR,
                                    .indexData = {indices ? indices->address() : 0}}},
                     flags, (indices ? indices->size_bytes() / sizeof(uint32_t) : vertex_count) / 3);
}

RayGeometry boxes(const Buffer& buffer, VkGeometryFlagsKHR flags) {
  return geometry_of(VK_GEOMETRY_TYPE_AABBS_KHR,
                     {.aabbs = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                                nullptr,
                                {buffer.address()},
                                sizeof(VkAabbPositionsKHR)}},
                     flags, buffer.size_bytes() / sizeof(VkAabbPositionsKHR));
}

RayGeometry instances(const Buffer& buffer) {
  return geometry_of(VK_GEOMETRY_TYPE_INSTANCES_KHR,
                     {.instances = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                                    .data = {buffer.address()}}},
                     0, buffer.size_bytes() / sizeof(VkAccelerationStructureInstanceKHR));
}

AccelerationStructure::AccelerationStructure(const Device& device, VkAccelerationStructureTypeKHR type,
                                             VkDeviceSize size_bytes)
    : device_(&device),
      buffer_(device, size_bytes,
              VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT),
      structure_(device.create(vkCreateAccelerationStructureKHR, vkDestroyAccelerationStructureKHR,
                               {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                .buffer = buffer_,
                                .size = size_bytes,
                                .type = type})),
      type_(type) {}

AccelerationStructure::AccelerationStructure(const Device& device, const std::vector<RayGeometry>& geometries,
                                             VkBuildAccelerationStructureFlagsKHR flags)
    : AccelerationStructure(device, type_for(geometries),
                            sizes_for(device, geometries, flags).accelerationStructureSize) {
  flags_ = flags;
  for (const RayGeometry& geometry : geometries) {
    geometries_.push_back(geometry.geometry);
    ranges_.push_back(geometry.range);
  }
  const VkAccelerationStructureBuildSizesInfoKHR sizes = sizes_for(device, geometries, flags);
  scratch_.emplace(device, std::max(sizes.buildScratchSize, sizes.updateScratchSize) + kAlignmentBytes,
                   VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
}

VkDeviceAddress AccelerationStructure::address() const {
  const VkAccelerationStructureDeviceAddressInfoKHR info{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, nullptr, structure_};
  return vkGetAccelerationStructureDeviceAddressKHR(*device_, &info);
}

VkAccelerationStructureInstanceKHR AccelerationStructure::instance(const VkTransformMatrixKHR& transform,
                                                                   uint32_t custom_index, uint32_t table_offset) const {
  return {transform, custom_index, 0xff, table_offset, 0, address()};
}

VkAccelerationStructureBuildGeometryInfoKHR AccelerationStructure::build_info(bool update) const {
  return {
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
      .type = type_,
      .flags = flags_,
      .mode = update ? VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR : VK_BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR,
      .srcAccelerationStructure = update ? *structure_.address() : VK_NULL_HANDLE,
      .dstAccelerationStructure = structure_,
      .geometryCount = uint32_t(geometries_.size()),
      .pGeometries = geometries_.data(),
      .scratchData = {aligned(scratch_.value().address())}};
}

void AccelerationStructure::build(Commands& commands, bool update) const {
  const VkAccelerationStructureBuildGeometryInfoKHR info = build_info(update);
  const VkAccelerationStructureBuildRangeInfoKHR* const all_ranges = ranges();
  vkCmdBuildAccelerationStructuresKHR(commands, 1, &info, &all_ranges);
  commands.barrier();
}

uint64_t AccelerationStructure::property(VkQueryType type) const {
  const Owned<VkQueryPool> pool = device_->create(vkCreateQueryPool, vkDestroyQueryPool,
                                                  {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type, 1});
  Commands commands(*device_);
  vkCmdResetQueryPool(commands, pool, 0, 1);
  vkCmdWriteAccelerationStructuresPropertiesKHR(commands, 1, structure_.address(), type, pool, 0);
  commands.run();
  uint64_t value = 0;
  check(vkGetQueryPoolResults(*device_, pool, 0, 1, sizeof value, &value, sizeof value,
                              VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "vkGetQueryPoolResults");
  return value;
}

Binding traced(const AccelerationStructure& structure) {
  return {.type = VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, .structure = structure};
}

RayPipeline::RayPipeline(const Device& device, const RayInfo& info) : Pipeline(device, info) {
  VkPhysicalDeviceRayTracingPipelinePropertiesKHR limits{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_PROPERTIES_KHR};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &limits};
  vkGetPhysicalDeviceProperties2(device.physical(), &properties);

  const size_t counts[] = {1, info.misses.size(), info.hits.size(), info.callables.size()};
  table_.emplace(device, (counts[0] + counts[1] + counts[2] + counts[3] + 1) * kAlignmentBytes,
                 VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
  VkDeviceAddress next = aligned(table_->address());
  uint32_t group = 0;
  for (size_t region = 0; region < std::size(counts); ++region) {
    if (counts[region] != 0) regions_[region] = {next, kAlignmentBytes, counts[region] * kAlignmentBytes};
    for (size_t record = 0; record < counts[region]; ++record, next += kAlignmentBytes) {
      check(vkGetRayTracingShaderGroupHandlesKHR(device, *this, group++, 1, limits.shaderGroupHandleSize,
                                                 &table_->view<std::byte>()[next - table_->address()]),
            "vkGetRayTracingShaderGroupHandlesKHR");
    }
  }
}

void RayPipeline::trace(Commands& commands, uint32_t width, uint32_t height, uint32_t depth) const {
  vkCmdTraceRaysKHR(commands, &regions_[0], &regions_[1], &regions_[2], &regions_[3], width, height, depth);
}

}  // namespace tachylite::support

// Acceleration structures and ray pipelines. The device needs DeviceOptions::ray_tracing.
#pragma once

#include <optional>
#include <vector>

#include "samples/support/commands.h"
#include "samples/support/pipelines.h"
#include "samples/support/resources.h"

namespace tachylite::support {

/// For a buffer that builds read, and shaders too.
inline constexpr VkBufferUsageFlags kBuildInput = VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR |
                                                  VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                                  VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;

/// One geometry of a build. The buffers that it names must last until the build has run.
struct RayGeometry {
  VkAccelerationStructureGeometryKHR geometry;
  VkAccelerationStructureBuildRangeInfoKHR range;
};

/// Each vertex starts with three floats. `indices` holds 32-bit ones, or is null for a plain list.
RayGeometry triangles(const Buffer& vertices, uint32_t stride_bytes, const Buffer* indices = nullptr,
                      VkGeometryFlagsKHR flags = VK_GEOMETRY_OPAQUE_BIT_KHR);
/// A buffer of VkAabbPositionsKHR.
RayGeometry boxes(const Buffer& buffer, VkGeometryFlagsKHR flags = VK_GEOMETRY_OPAQUE_BIT_KHR);
/// A buffer of VkAccelerationStructureInstanceKHR.
RayGeometry instances(const Buffer& buffer);

inline constexpr VkTransformMatrixKHR kUnmoved{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}};

/// A structure in a buffer of its own. Converts to VkAccelerationStructureKHR.
class AccelerationStructure {
 public:
  /// Makes room for the geometries, and for building them.
  AccelerationStructure(
      const Device& device, const std::vector<RayGeometry>& geometries,
      VkBuildAccelerationStructureFlagsKHR flags = VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR);
  /// Makes room for a copy.
  AccelerationStructure(const Device& device, VkAccelerationStructureTypeKHR type, VkDeviceSize size_bytes);

  operator VkAccelerationStructureKHR() const { return structure_; }
  VkDeviceAddress address() const;
  const Buffer& buffer() const { return buffer_; }
  /// An instance of this structure that every ray can see.
  VkAccelerationStructureInstanceKHR instance(const VkTransformMatrixKHR& transform = kUnmoved,
                                              uint32_t custom_index = 0, uint32_t table_offset = 0) const;

  /// What the build commands take. An update is in place.
  VkAccelerationStructureBuildGeometryInfoKHR build_info(bool update = false) const;
  const VkAccelerationStructureBuildRangeInfoKHR* ranges() const { return ranges_.data(); }
  /// Records a build or an update, and a barrier.
  void build(Commands& commands, bool update = false) const;
  /// Runs a query of one of the types for acceleration structures.
  uint64_t property(VkQueryType type) const;

 private:
  const Device* device_;
  Buffer buffer_;
  Owned<VkAccelerationStructureKHR> structure_;
  VkAccelerationStructureTypeKHR type_;
  VkBuildAccelerationStructureFlagsKHR flags_ = 0;
  std::vector<VkAccelerationStructureGeometryKHR> geometries_;
  std::vector<VkAccelerationStructureBuildRangeInfoKHR> ranges_;
  std::optional<Buffer> scratch_;
};

Binding traced(const AccelerationStructure& structure);

/// A ray pipeline with a binding table that lists its shaders in the order given.
class RayPipeline : public Pipeline {
 public:
  RayPipeline(const Device& device, const RayInfo& info);

  /// The pipeline must be bound.
  void trace(Commands& commands, uint32_t width, uint32_t height = 1, uint32_t depth = 1) const;

 private:
  std::optional<Buffer> table_;
  /// Generation, misses, hits and callables.
  VkStridedDeviceAddressRegionKHR regions_[4]{};
};

}  // namespace tachylite::support

#include "icd/acceleration_structure.h"

#include <cstring>
#include <numeric>

#include "icd/command_buffer.h"
#include "icd/deferred_operation.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "runtime/device.h"
#include "runtime/ray/commands.h"

namespace tachylite::icd {
namespace {

namespace ray = runtime::ray;
using BuildInfo = VkAccelerationStructureBuildGeometryInfoKHR;
using BuildRange = VkAccelerationStructureBuildRangeInfoKHR;
using CopyMode = command::CopyStructure::Mode;

/// Fewer primitives than this do not keep a thread busy.
constexpr uint64_t kPrimitivesPerThread = 4096;
/// Fewer are built in less time than it takes to wake a thread.
constexpr uint64_t kFewestDeferredPrimitives = 64;

const VkAccelerationStructureGeometryKHR& geometry_of(const BuildInfo& info, uint32_t index) {
  return info.pGeometries != nullptr ? info.pGeometries[index] : *info.ppGeometries[index];
}

abi::BvhKind kind_of(const BuildInfo& info) {
  if (info.type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR) return abi::BvhKind::instances;
  const bool boxes = info.geometryCount != 0 && geometry_of(info, 0).geometryType == VK_GEOMETRY_TYPE_AABBS_KHR;
  return boxes ? abi::BvhKind::boxes : abi::BvhKind::triangles;
}

/// A host address is read as a device address: both are the same 64 bits.
ray::Geometry describe(const VkAccelerationStructureGeometryKHR& geometry, abi::BvhKind kind, const BuildRange& range) {
  const VkAccelerationStructureGeometryDataKHR& data = geometry.geometry;
  ray::Geometry result = {.opaque = (geometry.flags & VK_GEOMETRY_OPAQUE_BIT_KHR) != 0, .range = range};
  if (geometry.geometryType == VK_GEOMETRY_TYPE_TRIANGLES_KHR && kind == abi::BvhKind::triangles) {
    result.data = data.triangles.vertexData.deviceAddress;
    result.stride_bytes = data.triangles.vertexStride;
    result.vertex_format = data.triangles.vertexFormat;
    result.index_type = data.triangles.indexType;
    result.indices = data.triangles.indexData.deviceAddress;
    result.transform = data.triangles.transformData.deviceAddress;
  } else if (geometry.geometryType == VK_GEOMETRY_TYPE_AABBS_KHR && kind == abi::BvhKind::boxes) {
    result.data = data.aabbs.data.deviceAddress;
    result.stride_bytes = data.aabbs.stride;
  } else if (geometry.geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR && kind == abi::BvhKind::instances) {
    result.data = data.instances.data.deviceAddress;
    result.holds_addresses = data.instances.arrayOfPointers != VK_FALSE;
  } else {
    fail("a top-level acceleration structure holds instances, and a bottom-level one either triangles or boxes");
  }
  return result;
}

/// Copies builds into a stream's memory. `range_of(build, geometry)` gives each range.
template <typename RangeOf>
std::span<const ray::Build> describe(std::span<const BuildInfo> infos, runtime::CommandStream& stream,
                                     const RangeOf& range_of) {
  auto* const builds = reinterpret_cast<ray::Build*>(stream.allocate(infos.size() * sizeof(ray::Build)));
  for (size_t build = 0; build < infos.size(); ++build) {
    const BuildInfo& info = infos[build];
    const bool updates = info.mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR;
    if (info.dstAccelerationStructure == VK_NULL_HANDLE ||
        (updates && info.srcAccelerationStructure == VK_NULL_HANDLE)) {
      fail("build {} lacks its source or its destination", build);
    }
    const abi::BvhKind kind = kind_of(info);
    auto* const geometries =
        reinterpret_cast<ray::Geometry*>(stream.allocate(info.geometryCount * sizeof(ray::Geometry)));
    for (uint32_t index = 0; index < info.geometryCount; ++index) {
      std::construct_at(geometries + index, describe(geometry_of(info, index), kind, range_of(build, index)));
    }
    new (builds + build)
        ray::Build{.kind = kind,
                   .geometries = {geometries, info.geometryCount},
                   .prefers_fast_build = (info.flags & VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR) != 0,
                   .source = updates ? from_handle(info.srcAccelerationStructure)->address() : 0,
                   .destination = from_handle(info.dstAccelerationStructure)->memory(),
                   .scratch = info.scratchData.deviceAddress};
  }
  return {builds, infos.size()};
}

std::span<const ray::Build> describe_direct(std::span<const BuildInfo> infos, runtime::CommandStream& stream,
                                            const BuildRange* const* ranges) {
  return describe(infos, stream, [&](size_t build, uint32_t geometry) { return ranges[build][geometry]; });
}

ray::AddressSpace host_space(const Device& device) {
  const runtime::Heap& heap = device.runtime().heap();
  return {{heap.address(), heap.size_bytes()},
          [](uint64_t handle) { return pointer_to<const AccelerationStructure>(handle)->address(); }};
}

/// The pipeline cache's UUID is that of the very build.
ray::SerialVersion version_of(const Device& device) {
  const Properties& properties = device.physical_device().properties();
  ray::SerialVersion version;
  std::ranges::copy(properties.pipelineCacheUUID, std::ranges::copy(properties.driverUUID, version.begin()).out);
  return version;
}

command::CopyStructure copy_of(const Device&, const VkCopyAccelerationStructureInfoKHR& info) {
  return {CopyMode::clone, from_handle(info.src)->address(), from_handle(info.dst)->memory(), {}};
}

command::CopyStructure copy_of(const Device& device, const VkCopyAccelerationStructureToMemoryInfoKHR& info) {
  return {CopyMode::serialise, from_handle(info.src)->address(), {info.dst.deviceAddress}, version_of(device)};
}

command::CopyStructure copy_of(const Device& device, const VkCopyMemoryToAccelerationStructureInfoKHR& info) {
  return {CopyMode::deserialise, info.src.deviceAddress, from_handle(info.dst)->memory(), version_of(device)};
}

VkResult copy_on_host(Device& device, DeferredOperation* operation, const char* name,
                      const command::CopyStructure& copy) {
  return defer(device, operation, name, 1, [copy, space = host_space(device)](const ray::ParallelFor&) {
    copy.perform(space);
    return VK_SUCCESS;
  });
}

}  // namespace

std::optional<ray::Property> structure_property(VkQueryType type) {
  switch (type) {
    case VK_QUERY_TYPE_ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR:
    case VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SIZE_KHR: return ray::Property::size;
    case VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR: return ray::Property::serialised_size;
    case VK_QUERY_TYPE_ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR:
      return ray::Property::bottom_level_count;
    default: return std::nullopt;
  }
}

ray::Property required_structure_property(VkQueryType type) {
  if (const auto property = structure_property(type)) return *property;
  fail("VkQueryType {} is not a property of an acceleration structure", static_cast<int>(type));
}

AccelerationStructure::AccelerationStructure(const VkAccelerationStructureCreateInfoKHR& info)
    : buffer_(*from_handle(info.buffer)), offset_bytes_(info.offset), size_bytes_(info.size) {
  if (info.offset % alignof(abi::BvhHeader) != 0) {
    fail("an acceleration structure's offset must be a multiple of 256, and is {}", info.offset);
  }
  if (buffer_.size_bytes(info.offset, info.size) != info.size) {
    fail("an acceleration structure of {} bytes at offset {} passes the end of its buffer of {}", info.size,
         info.offset, buffer_.size_bytes());
  }
}

VkResult api::CreateAccelerationStructureKHR(Device& device, const VkAccelerationStructureCreateInfoKHR* info,
                                             const VkAllocationCallbacks* callbacks, VkAccelerationStructureKHR* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroyAccelerationStructureKHR(Device& device, AccelerationStructure* structure,
                                          const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, structure);
}

VkDeviceAddress api::GetAccelerationStructureDeviceAddressKHR(Device&,
                                                              const VkAccelerationStructureDeviceAddressInfoKHR* info) {
  return from_handle(info->accelerationStructure)->address();
}

void api::GetAccelerationStructureBuildSizesKHR(Device&, VkAccelerationStructureBuildTypeKHR, const BuildInfo* info,
                                                const uint32_t* counts, VkAccelerationStructureBuildSizesInfoKHR* out) {
  const ray::BuildSizes sizes =
      ray::build_sizes(kind_of(*info), std::accumulate(counts, counts + info->geometryCount, uint64_t{0}));
  out->accelerationStructureSize = sizes.structure_bytes;
  out->buildScratchSize = sizes.scratch_bytes;
  // An update needs none, but applications make a buffer of this size, and no buffer is empty.
  out->updateScratchSize = sizeof(uint64_t);
}

void api::GetDeviceAccelerationStructureCompatibilityKHR(Device& device,
                                                         const VkAccelerationStructureVersionInfoKHR* info,
                                                         VkAccelerationStructureCompatibilityKHR* out) {
  const ray::SerialVersion version = version_of(device);
  *out = std::equal(version.begin(), version.end(), info->pVersionData)
             ? VK_ACCELERATION_STRUCTURE_COMPATIBILITY_COMPATIBLE_KHR
             : VK_ACCELERATION_STRUCTURE_COMPATIBILITY_INCOMPATIBLE_KHR;
}

void api::CmdBuildAccelerationStructuresKHR(CommandBuffer& commands, uint32_t count, const BuildInfo* infos,
                                            const BuildRange* const* ranges) {
  commands.record(command::BuildStructures{describe_direct({infos, count}, commands.stream(), ranges), {}});
}

void api::CmdBuildAccelerationStructuresIndirectKHR(CommandBuffer& commands, uint32_t count, const BuildInfo* infos,
                                                    const VkDeviceAddress* addresses, const uint32_t* strides,
                                                    const uint32_t* const* max_counts) {
  using Indirect = command::BuildStructures::Indirect;
  auto* const indirect = reinterpret_cast<Indirect*>(commands.stream().allocate(count * sizeof(Indirect)));
  for (uint32_t index = 0; index < count; ++index) new (indirect + index) Indirect{addresses[index], strides[index]};
  const auto most = [&](size_t build, uint32_t geometry) { return BuildRange{max_counts[build][geometry]}; };
  commands.record(command::BuildStructures{describe({infos, count}, commands.stream(), most), {indirect, count}});
}

VkResult api::BuildAccelerationStructuresKHR(Device& device, DeferredOperation* operation, uint32_t count,
                                             const BuildInfo* infos, const BuildRange* const* ranges) {
  const auto memory = std::make_shared<runtime::CommandStream>();
  const std::span<const ray::Build> builds = describe_direct({infos, count}, *memory, ranges);
  uint64_t primitives = 0;
  for (const ray::Build& build : builds) primitives += ray::primitive_count(build);
  const bool declines = operation != nullptr && primitives < kFewestDeferredPrimitives;
  const VkResult result = defer(device, declines ? nullptr : operation, "vkBuildAccelerationStructuresKHR",
                                divide_rounding_up(primitives, kPrimitivesPerThread),
                                [memory, builds, space = host_space(device)](const ray::ParallelFor& parallel_for) {
                                  ray::run_builds(builds, space, parallel_for);
                                  return VK_SUCCESS;
                                });
  return declines ? operation->decline() : result;
}

void api::CmdCopyAccelerationStructureKHR(CommandBuffer& commands, const VkCopyAccelerationStructureInfoKHR* info) {
  commands.record(copy_of(commands.device(), *info));
}

void api::CmdCopyAccelerationStructureToMemoryKHR(CommandBuffer& commands,
                                                  const VkCopyAccelerationStructureToMemoryInfoKHR* info) {
  commands.record(copy_of(commands.device(), *info));
}

void api::CmdCopyMemoryToAccelerationStructureKHR(CommandBuffer& commands,
                                                  const VkCopyMemoryToAccelerationStructureInfoKHR* info) {
  commands.record(copy_of(commands.device(), *info));
}

VkResult api::CopyAccelerationStructureKHR(Device& device, DeferredOperation* operation,
                                           const VkCopyAccelerationStructureInfoKHR* info) {
  return copy_on_host(device, operation, "vkCopyAccelerationStructureKHR", copy_of(device, *info));
}

VkResult api::CopyAccelerationStructureToMemoryKHR(Device& device, DeferredOperation* operation,
                                                   const VkCopyAccelerationStructureToMemoryInfoKHR* info) {
  return copy_on_host(device, operation, "vkCopyAccelerationStructureToMemoryKHR", copy_of(device, *info));
}

VkResult api::CopyMemoryToAccelerationStructureKHR(Device& device, DeferredOperation* operation,
                                                   const VkCopyMemoryToAccelerationStructureInfoKHR* info) {
  return copy_on_host(device, operation, "vkCopyMemoryToAccelerationStructureKHR", copy_of(device, *info));
}

VkResult api::WriteAccelerationStructuresPropertiesKHR(Device& device, uint32_t count,
                                                       const VkAccelerationStructureKHR* structures, VkQueryType type,
                                                       size_t size_bytes, void* data, size_t stride_bytes) {
  for (size_t index = 0; index < count; ++index) {
    const uint64_t value = ray::property_of(from_handle(structures[index])->address(),
                                            required_structure_property(type), host_space(device));
    if (index * stride_bytes + sizeof value > size_bytes) fail("{} bytes do not hold {} properties", size_bytes, count);
    std::memcpy(static_cast<std::byte*>(data) + index * stride_bytes, &value, sizeof value);
  }
  return VK_SUCCESS;
}

}  // namespace tachylite::icd

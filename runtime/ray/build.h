// Builds and updates acceleration structures. The same input always gives the same bytes.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>
#include <span>

#include "hw/abi/bvh.h"
#include "runtime/ray/structure.h"

namespace tachylite::runtime::ray {

/// Runs a task for each index below a count, on any threads, and returns when all are done.
using ParallelFor = std::function<void(uint32_t count, const std::function<void(uint32_t index)>& task)>;

struct Geometry {
  /// The address of the vertices, boxes or instances.
  uint64_t data = 0;
  uint64_t stride_bytes = 0;
  bool opaque = false;
  /// The data is the addresses of instances.
  bool holds_addresses = false;
  VkFormat vertex_format = VK_FORMAT_R32G32B32_SFLOAT;
  VkIndexType index_type = VK_INDEX_TYPE_NONE_KHR;
  uint64_t indices = 0;
  /// The address of a VkTransformMatrixKHR, or 0.
  uint64_t transform = 0;
  VkAccelerationStructureBuildRangeInfoKHR range{};
};

struct Build {
  abi::BvhKind kind = abi::BvhKind::triangles;
  std::span<const Geometry> geometries;
  /// Sorts along a Morton curve in place of minimising surface area.
  bool prefers_fast_build = false;
  /// For an update, the address of the structure to take the tree from; otherwise 0.
  uint64_t source = 0;
  MemoryRange destination;
  uint64_t scratch = 0;
  /// With more active triangles or boxes than this, they are kept in pairs. It is at least 1.
  uint32_t max_unpaired = abi::kMaxBvhPlaces;
};

struct BuildSizes {
  uint64_t structure_bytes;
  uint64_t scratch_bytes;
};

/// The most that any input of this many primitives needs. An update needs no scratch memory.
BuildSizes build_sizes(abi::BvhKind kind, uint64_t primitive_count);

/// The builds must not depend on each other. Throws an Error for input that lies outside the address space, or that
/// does not fit its destination.
void run_builds(std::span<const Build> builds, const AddressSpace& space, const ParallelFor& parallel_for);

uint64_t primitive_count(const Build& build);

}  // namespace tachylite::runtime::ray

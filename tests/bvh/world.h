// Structures in plain memory, and rays through them, with no device.
#pragma once

#include <gmock/gmock.h>

#include <array>
#include <cstring>
#include <memory>
#include <random>
#include <vector>

#include "base/thread_pool.h"
#include "runtime/ray/build.h"
#include "runtime/ray/traversal.h"

namespace tachylite::runtime::ray {

using Point = std::array<float, 3>;
using Corners = std::array<Point, 3>;
using Instance = VkAccelerationStructureInstanceKHR;

struct Ray {
  Point origin;
  Point direction;
  float t_min = 0;
  float t_max = 1e30F;
  uint32_t flags = 0;
  uint32_t cull_mask = 0xff;
};

struct Hit {
  uint32_t flags = 0;
  float t = 0;
  float u = 0;
  float v = 0;
  uint32_t primitive = 0;
  uint32_t geometry = 0;
  uint32_t instance = 0;

  bool operator==(const Hit&) const = default;
};

/// All that the unit says of a ray whose candidates are never confirmed.
struct Answer {
  Hit closest;
  std::vector<Hit> candidates;

  bool operator==(const Answer&) const = default;
};

using Traversal = void (*)(const TraversalCall&);
Traversal best_traversal();

class World : public testing::Test {
 protected:
  uint64_t allocate(uint64_t size_bytes);
  template <typename T>
  uint64_t upload(const std::vector<T>& items) {
    const uint64_t address = allocate(items.size() * sizeof(T));
    std::copy(items.begin(), items.end(), pointer_to<T>(address));
    return address;
  }

  Geometry triangles(const std::vector<Corners>& list, bool opaque = true);
  Geometry boxes(const std::vector<VkAabbPositionsKHR>& list, bool opaque = true);
  Geometry instances(const std::vector<Instance>& list);
  static Instance instance_of(uint64_t structure, uint32_t flags = 0);

  /// Gives the structure's address.
  uint64_t build(abi::BvhKind kind, const std::vector<Geometry>& geometries, bool fast = false, uint64_t source = 0);
  uint64_t build_top(const std::vector<Instance>& list) { return build(abi::BvhKind::instances, {instances(list)}); }
  /// A top-level structure with one instance of these triangles.
  uint64_t scene_of(const std::vector<Corners>& list, bool opaque = true, bool fast = false);
  std::string bytes_of(uint64_t structure) const;

  std::vector<Answer> trace(uint64_t structure, const std::vector<Ray>& rays, uint32_t lanes = 8,
                            Traversal traverse = best_traversal()) const;
  Answer trace_one(uint64_t structure, const Ray& ray) const { return trace(structure, {ray})[0]; }

  float between(float low, float high) { return low + (high - low) * static_cast<float>(random_() >> 8) * 0x1p-24F; }
  Point point(float reach) { return {between(-reach, reach), between(-reach, reach), between(-reach, reach)}; }
  /// Triangles of about this size, all over the cube from -1 to 1.
  std::vector<Corners> soup(size_t count, float size);
  /// Runs of eight nearly parallel rays, and as many that have nothing in common.
  std::vector<Ray> rays(size_t count);

  static constexpr uint64_t kMemoryBytes = uint64_t{1} << 28;
  std::unique_ptr<std::byte[]> memory_ = std::make_unique_for_overwrite<std::byte[]>(kMemoryBytes + 4096);
  AddressSpace space_ = {{align_up(address_of(memory_.get()), 256), kMemoryBytes}};
  uint64_t used_bytes_ = 0;
  uint32_t max_unpaired_ = abi::kMaxBvhPlaces;
  std::unique_ptr<ThreadPool> threads_ = std::make_unique<ThreadPool>(2);
  std::mt19937 random_{1};
};

}  // namespace tachylite::runtime::ray

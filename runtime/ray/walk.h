// What the traversal's sources share, whatever the instruction set.
#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "hw/abi/kernel.h"
#include "runtime/ray/box.h"
#include "runtime/ray/traversal.h"

namespace tachylite::runtime::ray {

/// A structure's parts.
struct Bvh {
  const float* nodes;
  const float* primitives;
  uint32_t node_count;
  /// Where leaves may start, and the words of primitives from one such place to the next.
  uint32_t place_count;
  uint32_t place_words;
  abi::BvhKind kind;

  uint64_t address() const { return address_of(primitives) - sizeof(abi::BvhHeader); }
  const abi::BvhNode& node(size_t index) const { return reinterpret_cast<const abi::BvhNode*>(nodes)[index]; }
  uint32_t child_in(size_t slot) const { return child_in(nodes, slot); }
  static uint32_t child_in(const float* nodes, size_t slot) {
    uint32_t child = 0;
    std::memcpy(&child, nodes + slot + offsetof(abi::BvhNode, children) / 4, sizeof child);
    return child;
  }
  const float* rows(uint32_t leaf) const { return primitives + size_t{abi::bvh_leaf_place(leaf)} * place_words; }
  /// Whether a child is a leaf that starts within the primitives. Its end may lie among the nodes, which is harmless.
  bool has_leaf(uint32_t child) const { return abi::bvh_leaf_place(child) < place_count; }
  const abi::InstanceRecord& instance(uint32_t leaf) const {
    if (!has_leaf(leaf)) fail_damaged(address());
    return *reinterpret_cast<const abi::InstanceRecord*>(rows(leaf));
  }
};

[[noreturn]] void fail_wrong_level(uint64_t address, bool wanted_top);

inline Bvh open_structure(uint64_t address, bool top_level, const MemoryRange& memory) {
  const abi::BvhHeader& header = header_at(address, memory);
  const Bvh bvh = {pointer_to<const float>(address + header.nodes_offset_bytes),
                   pointer_to<const float>(address + sizeof header),
                   header.node_count,
                   header.primitive_count >> header.place_shift,
                   bvh_primitive_bytes(header.kind) / 4 << header.place_shift,
                   header.kind};
  if ((header.kind == abi::BvhKind::instances) != top_level && header.primitive_count != 0) {
    fail_wrong_level(address, top_level);
  }
  if (bvh.node(0).end != abi::kBvhNone) fail_damaged(address);
  return bvh;
}

inline bool skips(uint32_t ray_flags, abi::BvhKind kind) {
  return (ray_flags & (kind == abi::BvhKind::triangles ? abi::kRaySkipTriangles : abi::kRaySkipBoxes)) != 0;
}

/// The slot whose child is the root's `end`.
inline constexpr uint32_t kEndSlot = (offsetof(abi::BvhNode, end) - offsetof(abi::BvhNode, children)) / 4;

/// The slots that are still to be visited, the nearest on top, and then the distances at which the ray enters them.
/// It is used through pointers to its slots.
struct Stack {
  /// Enough for both levels.
  static constexpr size_t kLimit = 2 * (1 + (abi::kBvhWidth - 1) * abi::kMaxBvhDepth + 1);
  /// Vectors are stored whole. An odd number of cache lines spreads neighbouring stacks over the cache.
  static constexpr size_t kRoom = kLimit + 2 * abi::kBvhWidth + 12;

  static float distance(const uint32_t* entry) { return std::bit_cast<float>(entry[kRoom]); }
  /// Starts a level, and gives the new top.
  static uint32_t* push_end(uint32_t* top) {
    top[0] = kEndSlot;
    top[kRoom] = std::bit_cast<uint32_t>(-kInfinity);
    return top + 1;
  }

  uint32_t* bottom() { return words.data(); }
  const uint32_t* limit() const { return words.data() + kLimit; }

  alignas(64) std::array<uint32_t, 2 * kRoom> words;
};

/// A direction's component is no smaller than this for boxes, so that no distance is NaN.
inline constexpr float kSmallestComponent = 0x1p-100F;
/// A ray that leaves a box by this little before it enters may have done so only by rounding.
inline constexpr float kExitScale = 1 + 0x1p-19F;

/// As a leaf holds them.
struct Ids {
  uint32_t primitive;
  uint32_t geometry;
};

inline Ids ids_in(const float* leaf, size_t count, size_t index) {
  Ids ids;
  std::memcpy(&ids.primitive, leaf + abi::kLeafPrimitives * count + index, sizeof ids.primitive);
  std::memcpy(&ids.geometry, leaf + abi::kLeafGeometries * count + index, sizeof ids.geometry);
  return ids;
}

/// The HitFlags of a primitive, or none if the ray's flags cull it.
inline uint32_t classify(uint32_t kind, bool faces_ray, uint32_t geometry, uint32_t instance_flags,
                         uint32_t ray_flags) {
  bool opaque = (geometry & abi::kLeafOpaque) != 0;
  if ((instance_flags & VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR) != 0) opaque = true;
  if ((instance_flags & VK_GEOMETRY_INSTANCE_FORCE_NO_OPAQUE_BIT_KHR) != 0) opaque = false;
  if ((ray_flags & abi::kRayOpaque) != 0) opaque = true;
  if ((ray_flags & abi::kRayNoOpaque) != 0) opaque = false;
  uint32_t flags = kind | (opaque ? abi::kHitOpaque : abi::kHitNone);
  uint32_t culled_by = opaque ? abi::kRayCullOpaque : abi::kRayCullNoOpaque;
  if (kind == abi::kHitTriangle) {
    const uint32_t front = faces_ray != ((instance_flags & VK_GEOMETRY_INSTANCE_TRIANGLE_FLIP_FACING_BIT_KHR) != 0);
    flags |= front * abi::kHitFrontFacing;
    if ((instance_flags & VK_GEOMETRY_INSTANCE_TRIANGLE_FACING_CULL_DISABLE_BIT_KHR) == 0) {
      static_assert(abi::kRayCullBackFacing << 1 == abi::kRayCullFrontFacing);
      culled_by |= abi::kRayCullBackFacing << front;
    }
  }
  return (ray_flags & culled_by) != 0 ? abi::kHitNone : flags;
}

/// The ray's own space has the ray along its z, through its origin. Its z is the axis that the direction is longest in.
struct Shear {
  std::array<uint32_t, 3> axes;
  /// By those axes.
  std::array<float, 3> origin;
  float x_slope;
  float y_slope;
  float z_direction;
};

struct Crossing {
  /// NaN for a miss.
  float t;
  float u;
  float v;
  bool faces_ray;
};

/// Decides a ray that rounding puts on one of a triangle's edges. The triangle is a column of a leaf's coordinates.
Crossing cross_exactly(const Shear& shear, const float* column, size_t row_length);

/// One lane's words of the exchange memory.
struct LaneWords {
  uint32_t* first;
  size_t stride;

  uint32_t& operator[](uint32_t word) const { return first[word * stride]; }
  float real(uint32_t word) const { return std::bit_cast<float>((*this)[word]); }
  Float4 vector(uint32_t word) const { return Float4{real(word), real(word + 1), real(word + 2), 0}; }
  LaneWords neighbour(uint32_t lanes) const { return {first + lanes, stride}; }
  uint64_t structure() const { return (*this)[abi::kRayStructure] | uint64_t{(*this)[abi::kRayStructure + 1]} << 32; }
};

/// A cursor is the slot of the instance (plus one, so that zero is the start), the slot of the leaf, and how many of
/// the leaf's primitives are done with.
enum CursorWord : uint32_t { kCursorInstance = abi::kRayCursor, kCursorLeaf, kCursorDone };

}  // namespace tachylite::runtime::ray

// An acceleration structure as it lies in the application's buffer: a header, the primitives, then the nodes.
//
// Nothing in it is an address, except an instance's bottom-level structure, so its bytes can be copied anywhere.
#pragma once

#include <array>
#include <cstdint>

#include "hw/abi/ray.h"

namespace tachylite::abi {

/// "TLB" and the layout's version.
inline constexpr uint32_t kBvhMagic = 0x02424c54;
inline constexpr uint32_t kBvhWidth = 8;
/// Nodes on any path from the root.
inline constexpr uint32_t kMaxBvhDepth = 36;
inline constexpr uint32_t kMaxBvhPrimitives = (1U << 29) - 1;
inline constexpr uint32_t kMaxBvhInstances = (1U << 24) - 1;
/// A child has room to name this many places where a leaf may start. A structure with more primitives has them in
/// pairs: each leaf starts at an even one, and holds at least two. That also leaves it few enough nodes for a slot.
inline constexpr uint32_t kMaxBvhPlaces = (1U << 28) - 1;

enum class BvhKind : uint32_t { triangles, boxes, instances };

struct alignas(64) BvhHeader {
  uint32_t magic;
  BvhKind kind;
  /// Active triangles or boxes; all instances.
  uint32_t primitive_count;
  /// At least 1. The first is the root.
  uint32_t node_count;
  uint64_t nodes_offset_bytes;
  uint64_t size_bytes;
  /// A leaf's first primitive is its place, shifted left by this: 1 with pairs, and otherwise 0.
  uint32_t place_shift;
};

/// A child is a node's index, which is greater than its parent's, or a leaf: a run of one to eight primitives.
inline constexpr uint32_t kBvhLeafBit = 1U << 31;
inline constexpr uint32_t kBvhNone = ~0U;

constexpr uint32_t bvh_leaf(uint32_t place, uint32_t count) { return kBvhLeafBit | place << 3 | (count - 1); }
constexpr uint32_t bvh_leaf_place(uint32_t leaf) { return (leaf ^ kBvhLeafBit) >> 3; }
constexpr uint32_t bvh_leaf_count(uint32_t leaf) { return (leaf & 7) + 1; }

/// A slot names one child of one node, by the index of the first word of its box among all the nodes' words.
inline constexpr uint32_t kBvhNodeWords = 64;
constexpr uint32_t bvh_slot(uint32_t node, uint32_t child) { return node * kBvhNodeWords + child; }

struct alignas(64) BvhNode {
  /// The children's boxes: lower x, upper x, lower y and so on. An unused child's is empty.
  std::array<std::array<float, kBvhWidth>, 6> bounds;
  std::array<uint32_t, kBvhWidth> children;
  /// For each octant of directions (bit 0 for negative x, and so on), the children from the farthest to the nearest,
  /// in three bits each.
  std::array<std::array<uint8_t, 3>, 8> orders;
  /// The slot that holds this node, or kBvhNone.
  uint32_t parent;
  /// Always kBvhNone. It is the "child" at the bottom of a traversal's stack.
  uint32_t end;
};
static_assert(sizeof(BvhNode) == kBvhNodeWords * 4);

/// A leaf of triangles or boxes is rows of one word for each of its primitives, with no padding. A leaf of instances
/// is one InstanceRecord.
enum BvhLeafRow : uint32_t {
  kLeafPrimitives,
  kLeafGeometries,
  /// A triangle's first x, y and z, its second x, and so on; or a box's bounds, as in a node.
  kLeafCoordinates,
  kTriangleLeafRows = kLeafCoordinates + 9,
  kBoxLeafRows = kLeafCoordinates + 6,
};

/// Set in both of a primitive's ids. Vector loads run over them, and some CPUs are slow on denormal floats.
inline constexpr uint32_t kLeafIdTag = 1U << 30;
/// Set in the geometry's id.
inline constexpr uint32_t kLeafOpaque = 1U << 24;
inline constexpr uint32_t kLeafGeometryMask = kLeafOpaque - 1;

/// InstanceRecord::reserved, where the transform is the identity.
inline constexpr uint32_t kInstanceIsUnmoved = 1;

constexpr uint32_t bvh_primitive_bytes(BvhKind kind) {
  if (kind == BvhKind::instances) return sizeof(InstanceRecord);
  return 4 * (kind == BvhKind::triangles ? kTriangleLeafRows : kBoxLeafRows);
}

}  // namespace tachylite::abi

// How a kernel uses the traversal unit, abi::Unit::traversal.
//
// The unit keeps nothing between calls. A traversal's whole state is the ray, its current `t_max` and a cursor of a few
// words, all of which a shader holds as ordinary values. So queries can be copied, nested and spilled like any others.
//
//   Start       Set the cursor to zeros.
//   Proceed     Write the request's words and call the unit. It commits opaque triangles by itself, and returns at the
//               next candidate (a box, or a triangle that is not opaque) or at the end.
//               1. If the `closest` hit's kind is not none, that hit is now the committed one, and its t the new t_max.
//               2. If the `candidate` hit's kind is none, the traversal is over. Otherwise keep the cursor for later.
//   Confirm     No call: make the candidate the committed hit, and its t (or the t generated for a box) the new t_max.
//               Under kRayTerminateOnFirstHit the traversal is then over.
//   Terminate   No call: do not proceed again.
//
// No primitive is a candidate twice. The unit applies every ray, instance and geometry flag that culls or decides
// opacity, and the cull mask. It leaves inactive lanes' words, and all of the request but the cursor, as they were.
#pragma once

#include <array>
#include <cstdint>

namespace tachylite::abi {

/// An acceleration structure's descriptor is its 64-bit device address. Every ray misses address zero.
inline constexpr uint32_t kAccelerationStructureDescriptorBytes = 8;

/// SPIR-V's ray flags.
enum RayFlags : uint32_t {
  kRayOpaque = 0x1,
  kRayNoOpaque = 0x2,
  kRayTerminateOnFirstHit = 0x4,
  kRaySkipClosestHitShader = 0x8,
  kRayCullBackFacing = 0x10,
  kRayCullFrontFacing = 0x20,
  kRayCullOpaque = 0x40,
  kRayCullNoOpaque = 0x80,
  kRaySkipTriangles = 0x100,
  kRaySkipBoxes = 0x200,
};

/// The words of a hit, from its first. Where the kind is none, the others mean nothing.
enum HitWord : uint32_t {
  /// HitFlags.
  kHitFlags,
  /// Floats, for triangles only: the distance, and the weights of the second and third vertices.
  kHitT,
  kHitU,
  kHitV,
  kHitPrimitive,
  kHitGeometry,
  /// The device address of the InstanceRecord: the low word, then the high one.
  kHitInstance,
  kHitWords = kHitInstance + 2,
};

enum HitFlags : uint32_t {
  /// The kinds have the values of SPIR-V's committed intersection types. No hit is all zeros.
  kHitNone = 0,
  kHitTriangle = 1,
  kHitBox = 2,
  kHitKindMask = 3,
  kHitFrontFacing = 4,
  kHitOpaque = 8,
};

inline constexpr uint32_t kRayCursorWords = 3;

/// The words of the exchange memory.
enum RayWord : uint32_t {
  /// The top-level structure's address: the low word, then the high one.
  kRayStructure = 0,
  kRayFlags = 2,
  /// Only the low eight bits count.
  kRayCullMask = 3,
  /// Floats, in world space.
  kRayOrigin = 4,
  kRayDirection = 7,
  kRayTMin = 10,
  kRayTMax = 11,
  /// Read by the unit, and written where it gives a candidate.
  kRayCursor = 12,
  /// The answer: two hits, of which the unit always writes kHitFlags.
  kRayClosest = kRayCursor + kRayCursorWords,
  kRayCandidate = kRayClosest + uint32_t{kHitWords},
  /// For profiles: how many nodes and leaves this call visited for the ray. It is written only while they count.
  kRaySteps = kRayCandidate + uint32_t{kHitWords},
  kRayWords,
};

/// An instance, inside its top-level structure. Matrices are three rows of four floats.
struct InstanceRecord {
  std::array<float, 12> world_to_object;
  /// The bottom-level structure's address.
  uint64_t structure;
  uint32_t mask;
  /// VkGeometryInstanceFlagsKHR.
  uint32_t flags;
  std::array<float, 12> object_to_world;
  /// Its place in the build's array: InstanceId.
  uint32_t index;
  uint32_t custom_index;
  uint32_t binding_table_offset;
  /// The builder's own.
  uint32_t reserved;
};
static_assert(sizeof(InstanceRecord) == 128);

}  // namespace tachylite::abi

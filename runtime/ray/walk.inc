// The traversal, in terms of the including file's Float8.
//
// Packets and lone rays visit leaves in the same order, and test them with the same arithmetic, which is all here. So
// a ray's answer does not depend on the rays beside it.

/// What a box test needs of a ray, or of all the rays of a packet.
struct Slabs {
  /// The distance to a plane is (origin - plane) * scale, which lets the subtraction load the plane.
  Float4 near_origin;
  Float4 far_origin;
  Float4 near_scale;
  Float4 far_scale;
  /// Which rows of bounds the ray meets first and last.
  std::array<uint32_t, 3> near_rows;
  std::array<uint32_t, 3> far_rows;
  uint32_t octant;

  void set_octant(uint32_t negative_axes) {
    octant = negative_axes;
    for (uint32_t axis = 0; axis < 3; ++axis) {
      near_rows[axis] = 2 * axis + (negative_axes >> axis & 1);
      far_rows[axis] = near_rows[axis] ^ 1;
    }
  }
};

struct Point8 {
  Float8 x;
  Float8 y;
  Float8 z;
};

struct BoxHits {
  Float8 hit;
  Float8 distances;
};

[[gnu::always_inline]] inline BoxHits overlap(const Point8& near, const Point8& far, Float8 t_min, Float8 t_max) {
  const Float8 entry = max(max(near.x, near.y), max(near.z, t_min));
  const Float8 exit = min(min(far.x, far.y), min(far.z, t_max));
  return {at_most(entry, exit), entry};
}

[[gnu::always_inline]] inline Point8 distances_to(const float* bounds, size_t row_length,
                                                  const std::array<uint32_t, 3>& rows, const Float4& origin,
                                                  const Float4& scale) {
  const auto* const from = reinterpret_cast<const float*>(&origin);
  const auto* const by = reinterpret_cast<const float*>(&scale);
  return {(splat(from[0]) - load(bounds + rows[0] * row_length)) * splat(by[0]),
          (splat(from[1]) - load(bounds + rows[1] * row_length)) * splat(by[1]),
          (splat(from[2]) - load(bounds + rows[2] * row_length)) * splat(by[2])};
}

[[gnu::always_inline]] inline BoxHits test_boxes(const Slabs& slabs, const float* bounds, size_t row_length,
                                                 float t_min, float t_max) {
  return overlap(distances_to(bounds, row_length, slabs.near_rows, slabs.near_origin, slabs.near_scale),
                 distances_to(bounds, row_length, slabs.far_rows, slabs.far_origin, slabs.far_scale), splat(t_min),
                 splat(t_max));
}

/// Pushes the children of a node that the slabs hit. Gives the stack's new height.
[[gnu::always_inline]] inline uint32_t open_node(const Bvh& bvh, uint32_t index, const Slabs& slabs, float t_min,
                                                 float t_max, Stack& stack, uint32_t height) {
  if (height > Stack::kLimit) fail_damaged(bvh.address());
  const uint32_t first_slot = abi::bvh_slot(index, 0);
  const float* const node = bvh.nodes + first_slot;
  uint32_t order = 0;
  std::memcpy(&order, reinterpret_cast<const std::byte*>(node) + offsetof(abi::BvhNode, orders) + 3 * size_t{slabs.octant},
              sizeof order);
  const BoxHits hits = test_boxes(slabs, node, abi::kBvhWidth, t_min, t_max);
  return push_children(stack, height, first_slot, order, hits.hit, hits.distances);
}

/// Eight pairs of a ray and a triangle, in the rays' own spaces. A shared edge gives both of its triangles the same
/// weight with opposite signs, and rounding can take that to zero but never past it: no ray slips between them.
struct TriangleTest {
  [[gnu::always_inline]] TriangleTest(const Point8& first, const Point8& second, const Point8& third)
      : w(second.x * third.y - second.y * third.x),
        u(third.x * first.y - third.y * first.x),
        v(first.x * second.y - first.y * second.x),
        depth(w * first.z + u * second.z + v * third.z) {}

  /// Or on an edge.
  Float8 inside() const { return either(at_most(splat(0), min(min(u, v), w)), at_most(max(max(u, v), w), splat(0))); }
  Float8 on_edge() const { return either(either(equal(u, splat(0)), equal(v, splat(0))), equal(w, splat(0))); }
  Float8 area() const { return w + u + v; }

  /// The weights of the three corners, times the area.
  Float8 w;
  Float8 u;
  Float8 v;
  Float8 depth;
};

[[gnu::always_inline]] inline Point8 shear_corner(const Point8& corner, const Point8& origin, Float8 x_slope,
                                                  Float8 y_slope) {
  const Float8 z = corner.z - origin.z;
  return {corner.x - origin.x - x_slope * z, corner.y - origin.y - y_slope * z, z};
}

constexpr uint32_t kGroupLanes = 8;

#include "runtime/ray/walk_packet.inc"
#include "runtime/ray/walk_rays.inc"

/// With one ray, each of the walker's rounds is one step.
[[gnu::noinline]] void count_steps(const TraversalCall& call) {
  for (uint64_t mask = call.lane_mask; mask != 0; mask &= mask - 1) {
    const uint32_t lane = std::countr_zero(mask);
    RayWalker ray(call);
    ray.add(lane);
    ray.finish();
    call.exchange[abi::kRaySteps * call.lanes + lane] = ray.rounds();
  }
}

void traverse(const TraversalCall& call) {
  if (call.counts_steps) return count_steps(call);
  RayWalker rays(call);
  for (uint32_t first = 0; first < call.lanes; first += kGroupLanes) {
    uint32_t mask = call.lane_mask >> first & low_bits(kGroupLanes);
    if (call.lanes >= kGroupLanes && (mask & (mask - 1)) != 0) mask = walk_as_packet(call, first, mask);
    for (; mask != 0; mask &= mask - 1) rays.add(first + std::countr_zero(mask));
  }
  rays.finish();
}

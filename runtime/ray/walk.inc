// The traversal, in terms of the including file's Float8.
//
// Packets and lone rays visit leaves in the same order, and test them with the same arithmetic, which is all here. So
// a ray's answer does not depend on the rays beside it.

struct Point8 {
  Float8 x;
  Float8 y;
  Float8 z;
};

[[gnu::always_inline]] inline Point8 operator-(const Point8& a, const Point8& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
[[gnu::always_inline]] inline Point8 operator*(const Point8& a, const Point8& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}

Float8 magnitude(Float8 a) { return without(a, splat(-0.0F)); }

Float8 mask_of(uint32_t bits) {
  static constexpr std::array<uint32_t, 8> kLaneBits = {1, 2, 4, 8, 16, 32, 64, 128};
  return same_bits(both(splat_bits(bits), load(&kLaneBits)), load(&kLaneBits));
}

/// Which lanes' rays are finite and have a direction. No other ray hits anything.
[[gnu::always_inline]] inline Float8 is_sound(const Point8& origin, const Point8& direction) {
  const Float8 length = magnitude(direction.x) + magnitude(direction.y) + magnitude(direction.z);
  return both(less(splat(0), length), less(length + magnitude(origin.x + origin.y + origin.z), splat(kInfinity)));
}

/// The distance to a plane is (origin - plane) * scale, which lets the subtraction load the plane.
Float8 scale_of(Float8 direction) {
  return splat(-1) / either(max(magnitude(direction), splat(kSmallestComponent)), both(direction, splat(-0.0F)));
}

struct BoxHits {
  Float8 hit;
  Float8 distances;
};

/// From the distances to the planes that a ray meets first and last.
[[gnu::always_inline]] inline BoxHits overlap(const Point8& near, const Point8& far, Float8 t_min, Float8 t_max) {
  const Float8 entry = max(max(near.x, near.y), max(near.z, t_min));
  const Float8 exit = min(min(far.x, far.y), min(far.z, t_max));
  return {at_most(entry, exit * splat(kExitScale)), entry};
}

/// Three bits for each child, and then some that mean nothing.
uint32_t order_at(const float* node, size_t offset_bytes) {
  uint32_t order = 0;
  std::memcpy(&order, reinterpret_cast<const std::byte*>(node) + offsetof(abi::BvhNode, orders) + offset_bytes,
              sizeof order);
  return order;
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

/// One word of eight lanes of the exchange memory.
struct Rows {
  LaneWords words;

  Float8 operator[](uint32_t word) const { return load(&words[word]); }
  Point8 point(uint32_t word) const { return {(*this)[word], (*this)[word + 1], (*this)[word + 2]}; }
  void set(uint32_t word, Float8 mask, Float8 value) const { store(&words[word], select(mask, value, (*this)[word])); }
};

constexpr uint32_t kGroupLanes = 8;

#include "runtime/ray/walk_packet.inc"
#include "runtime/ray/walk_rays.inc"

/// Every exchange has a whole number of groups.
void traverse_groups(const TraversalCall& call) {
  RayWalker rays(call);
  for (uint64_t left = call.lane_mask; left != 0;) {
    const uint32_t first = std::countr_zero(left) / kGroupLanes * kGroupLanes;
    uint32_t mask = left >> first & low_bits(kGroupLanes);
    left ^= uint64_t{mask} << first;
    const uint32_t lane = first & (call.lanes - 1);
    const Rows rows = {{call.exchange + size_t{first - lane} * abi::kExchangeWords + lane, call.lanes}};
    if (call.counts_steps) {
      rays.count_steps(rows, mask);
      continue;
    }
    if ((mask & (mask - 1)) != 0) mask = Packet(call, rows).walk(mask);
    if (mask != 0) rays.add(rows, mask);
  }
  rays.finish();
}

void traverse(const TraversalCall& call) {
  if (call.lanes >= kGroupLanes) return traverse_groups(call);
  std::array<uint32_t, size_t{abi::kExchangeWords} * abi::kMaxSubgroupSize> wide;
  TraversalCall widened = call;
  widened.exchange = wide.data();
  widened.lanes = std::bit_ceil(std::max<uint32_t>(std::bit_width(call.lane_mask), kGroupLanes));
  std::fill_n(wide.begin(), abi::kExchangeWords * widened.lanes, 0);
  for (const bool answered : {false, true}) {
    for (uint64_t left = call.lane_mask; left != 0; left &= left - 1) {
      const size_t lane = std::countr_zero(left);
      const LaneWords narrow = {
          call.exchange + lane / call.lanes * call.lanes * abi::kExchangeWords + lane % call.lanes, call.lanes};
      for (uint32_t word = 0; word < abi::kRayWords; ++word)
        std::swap(narrow[word], wide[size_t{word} * widened.lanes + lane]);
    }
    if (!answered) traverse_groups(widened);
  }
}

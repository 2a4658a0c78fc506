// Eight rays that start near each other and point nearly the same way, walked as one.
//
// A node is tested once, with slabs that hold all the rays. Only at a leaf does each ray have a lane. A packet knows
// only opaque triangles: a ray that meets anything else is dropped, to start again by itself.

/// The rays' slopes may differ by this much.
constexpr float kMaxSpread = 1.0F / 16;
/// A packet that has come to this many slots that most of its rays miss was less coherent than it looked.
constexpr uint32_t kMaxThinSlots = 18;

/// The least of each of three vectors, over the lanes in a mask.
Float4 least(const std::array<Float8, 3>& values, Float8 mask) {
  __m128 rows[3];
  for (size_t axis = 0; axis < 3; ++axis) {
    const Float8 value = select(mask, values[axis], splat(kInfinity));
    rows[axis] = min(low_half(value), high_half(value));
  }
  const Float4 xy = min(_mm_unpacklo_ps(rows[0], rows[1]), _mm_unpackhi_ps(rows[0], rows[1]));
  const Float4 z = min(_mm_unpacklo_ps(rows[2], rows[2]), _mm_unpackhi_ps(rows[2], rows[2]));
  return min(_mm_movelh_ps(xy, z), _mm_movehl_ps(z, xy));
}

Float4 greatest(const std::array<Float8, 3>& values, Float8 mask) {
  return -least({splat(0) - values[0], splat(0) - values[1], splat(0) - values[2]}, mask);
}

float greatest(Float8 values) {
  const Float4 four = max(low_half(values), high_half(values));
  const Float4 two = max(four, _mm_movehl_ps(four, four));
  return std::max(two[0], two[1]);
}

Point8 point_of(const std::array<Float8, 3>& axes) { return {axes[0], axes[1], axes[2]}; }

/// The rays in one level's space.
struct Bundle {
  /// Gives false unless the rays in `lanes` are sound, and close enough in direction.
  bool aim(uint32_t lanes) {
    const uint32_t first = std::countr_zero(lanes);
    uint32_t octant = 0;
    uint32_t mixed = 0;
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const uint32_t negative = sign_bits(direction[axis]);
      octant |= (negative >> first & 1) << axis;
      mixed |= negative ^ -(negative >> first & 1);
    }
    if ((mixed & lanes) != 0 || (~sign_bits(is_sound(point_of(origin), point_of(direction))) & lanes) != 0)
      return false;

    // As for a lone ray, the first of the longest axes is z.
    const Float8 longest = max(max(magnitude(direction[0]), magnitude(direction[1])), magnitude(direction[2]));
    const uint32_t along_x = sign_bits(equal(magnitude(direction[0]), longest)) & lanes;
    const uint32_t along_y = sign_bits(equal(magnitude(direction[1]), longest)) & lanes & ~along_x;
    if ((along_x != 0 && along_x != lanes) || (along_y != 0 && along_y != lanes)) return false;
    const uint32_t z = along_x != 0 ? 0 : along_y != 0 ? 1 : 2;
    axes = {1U << z & 3, 1U << (1U << z & 3) & 3, z};
    x_slope = direction[axes[0]] / direction[z];
    y_slope = direction[axes[1]] / direction[z];
    std::array<float, 8> xs, ys;
    store(&xs, x_slope);
    store(&ys, y_slope);
    const Float8 spread = max(magnitude(x_slope - splat(xs[first])), magnitude(y_slope - splat(ys[first])));
    if ((sign_bits(less(splat(kMaxSpread), spread)) & lanes) != 0) return false;

    turned = {origin[axes[0]], origin[axes[1]], origin[z]};
    scale = {scale_of(direction[0]), scale_of(direction[1]), scale_of(direction[2])};
    const Float8 mask = mask_of(lanes);
    const Int4 negative = (Int4{1, 2, 4, 0} & static_cast<int32_t>(octant)) != 0;
    const Box origins = {least(origin, mask), greatest(origin, mask)};
    const Box scales = {least(scale, mask), greatest(scale, mask)};
    near_origin = spread_out(negative ? origins.lower : origins.upper);
    far_origin = spread_out(negative ? origins.upper : origins.lower);
    near_scale = spread_out(negative ? scales.lower : scales.upper);
    far_scale = spread_out(negative ? scales.upper : scales.lower);
    has_one_origin = xyz_bits(origins.lower == origins.upper) == 7;
    order_offset = 3 * size_t{octant};
    for (size_t axis = 0; axis < 3; ++axis) {
      near[axis] = (2 * axis + (octant >> axis & 1)) * abi::kBvhWidth;
      far[axis] = near[axis] ^ abi::kBvhWidth;
    }
    return true;
  }

  static Point8 spread_out(Float4 point) { return {splat(point[0]), splat(point[1]), splat(point[2])}; }

  /// The interval that holds all the rays, against a node's boxes.
  [[gnu::always_inline]] BoxHits may_hit(const float* node, Float8 t_min, Float8 t_max) const {
    return overlap(
        (near_origin - Point8{load(node + near[0]), load(node + near[1]), load(node + near[2])}) * near_scale,
        (far_origin - Point8{load(node + far[0]), load(node + far[1]), load(node + far[2])}) * far_scale, t_min, t_max);
  }

  /// Each ray against the box of one slot.
  [[gnu::always_inline]] uint32_t hits(const float* slot, Float8 t_min, Float8 t_max) const {
    const Point8 first = {splat(slot[near[0]]), splat(slot[near[1]]), splat(slot[near[2]])};
    const Point8 last = {splat(slot[far[0]]), splat(slot[far[1]]), splat(slot[far[2]])};
    return sign_bits(
        overlap((point_of(origin) - first) * point_of(scale), (point_of(origin) - last) * point_of(scale), t_min, t_max)
            .hit);
  }

  std::array<Float8, 3> origin;
  std::array<Float8, 3> direction;
  std::array<Float8, 3> scale;
  /// The origins, by `axes`.
  Point8 turned;
  Float8 x_slope;
  Float8 y_slope;
  Point8 near_origin;
  Point8 far_origin;
  Point8 near_scale;
  Point8 far_scale;
  /// Where in a node the planes are that the rays meet first and last.
  std::array<size_t, 3> near;
  std::array<size_t, 3> far;
  size_t order_offset;
  std::array<uint32_t, 3> axes;
  bool has_one_origin;
};

/// What the flags of the rays and of an instance make of its triangles.
struct Rules {
  Rules() = default;
  Rules(const abi::InstanceRecord& record, uint32_t ray_flags) : instance(address_of(&record)) {
    const uint32_t culling = ray_flags & (abi::kRayCullBackFacing | abi::kRayCullFrontFacing);
    flags_if_facing = classify(abi::kHitTriangle, true, 0, record.flags, culling | abi::kRayOpaque);
    flags_if_not = classify(abi::kHitTriangle, false, 0, record.flags, culling | abi::kRayOpaque);
    unsolid_if_opaque =
        (classify(abi::kHitBox, false, abi::kLeafOpaque, record.flags, ray_flags) & abi::kHitOpaque) != 0 ? 0 : ~0U;
    unsolid_if_clear = (classify(abi::kHitBox, false, 0, record.flags, ray_flags) & abi::kHitOpaque) != 0 ? 0 : ~0U;
  }

  uint64_t instance = 0;
  /// The HitFlags of an opaque triangle, by whether it faces the ray.
  uint32_t flags_if_facing = 0;
  uint32_t flags_if_not = 0;
  /// All ones where a geometry with, or without, the flag for opacity is anything but hit at once.
  uint32_t unsolid_if_opaque = 0;
  uint32_t unsolid_if_clear = 0;
};

class Packet {
 public:
  Packet(const TraversalCall& call, const Rows& rows) : call_(call), rows_(rows) {}

  /// Gives the lanes that it has not answered.
  uint32_t walk(uint32_t lanes) {
    Bundle world;
    for (uint32_t axis = 0; axis < 3; ++axis) {
      world.origin[axis] = rows_[abi::kRayOrigin + axis];
      world.direction[axis] = rows_[abi::kRayDirection + axis];
    }
    if (!world.aim(lanes) || !is_uniform(lanes)) return lanes;

    going_ = lanes;
#pragma GCC unroll 8
    for (Float8& word : hit_) word = splat(0);
    hit_[abi::kHitT] = rows_[abi::kRayTMax];
    t_min_ = rows_[abi::kRayTMin];
    least_t_min_ = splat(-greatest(select(mask_of(lanes), splat(0) - t_min_, splat(-kInfinity))));
    walk_level<true>(open_structure(structure_, true, call_.device_memory), world, lanes, stack_.bottom());

    const Float8 answered = mask_of(lanes & ~dropped_);
    for (uint32_t word = 0; word < abi::kHitWords; ++word) rows_.set(abi::kRayClosest + word, answered, hit_[word]);
    rows_.set(abi::kRayCandidate, answered, splat(0));
    return dropped_;
  }

 private:
  /// Whether the rays are new, and ask the same of the same structure.
  bool is_uniform(uint32_t lanes) {
    const LaneWords first = rows_.words.neighbour(std::countr_zero(lanes));
    Float8 same = both(at_most(splat(0), rows_[abi::kRayTMin]), at_most(rows_[abi::kRayTMin], rows_[abi::kRayTMax]));
    for (uint32_t word = abi::kRayStructure; word <= abi::kRayCullMask; ++word) {
      same = both(same, same_bits(rows_[word], splat_bits(first[word])));
    }
    same = both(same, same_bits(rows_[kCursorInstance], splat(0)));
    structure_ = first.structure();
    flags_ = first[abi::kRayFlags];
    cull_mask_ = first[abi::kRayCullMask];
    return (~sign_bits(same) & lanes) == 0 && structure_ != 0;
  }

  void drop(uint32_t lanes) {
    dropped_ |= lanes & going_;
    going_ &= ~lanes;
  }

  float farthest(uint32_t lanes) const { return greatest(both(mask_of(lanes & going_), hit_[abi::kHitT])); }

  template <bool kTopLevel>
  void walk_level(const Bvh bvh, const Bundle& rays, uint32_t lanes, uint32_t* floor) {
    float t_max = farthest(lanes);
    uint32_t* top = Stack::push_end(floor);
    uint32_t nodes_left = bvh.node_count;
    uint32_t child = 0;
    while (true) {
      if (nodes_left-- == 0 || top > stack_.limit()) fail_damaged(bvh.address());
      const float* const node = bvh.nodes + abi::bvh_slot(child, 0);
      const BoxHits hits = rays.may_hit(node, least_t_min_, splat(t_max));
      top = push_children(top, child, order_at(node, rays.order_offset), hits.hit, hits.distances);
      while (true) {
        const uint32_t slot = *--top;
        if (slot == kEndSlot) return;
        child = bvh.child_in(slot);
        const bool is_node = child < bvh.node_count;
        if (is_node && rays.has_one_origin) break;
        const uint32_t entering = rays.hits(bvh.nodes + slot, t_min_, hit_[abi::kHitT]) & lanes & going_;
        thin_slots_ += 2 * std::popcount(entering) < std::popcount(lanes & going_) ? 1 : 0;
        if (thin_slots_ > kMaxThinSlots) return drop(going_);
        if (entering == 0) continue;
        if (is_node) break;
        if (!bvh.has_leaf(child)) fail_damaged(bvh.address());
        const uint32_t hits_before = hit_count_;
        if constexpr (kTopLevel) {
          visit_instance(bvh.instance(child), rays, entering, top);
        } else {
          visit_triangles(bvh.rows(child), abi::bvh_leaf_count(child), rays, entering);
        }
        if ((lanes & going_) == 0) return;
        if (hit_count_ == hits_before) continue;
        t_max = farthest(lanes);
        top = drop_beyond(floor, top, t_max * kExitScale);
      }
    }
  }

  void visit_instance(const abi::InstanceRecord& instance, const Bundle& world, uint32_t lanes, uint32_t* floor) {
    if ((instance.mask & cull_mask_) == 0 || instance.structure == 0) return;
    const Bvh bvh = open_structure(instance.structure, false, call_.device_memory);
    if (skips(flags_, bvh.kind)) return;
    if (bvh.kind != abi::BvhKind::triangles) return drop(lanes);
    rules_ = Rules(instance, flags_);
    if (instance.reserved == abi::kInstanceIsUnmoved) return walk_level<false>(bvh, world, lanes, floor);

    Bundle moved;
    for (size_t axis = 0; axis < 3; ++axis) {
      const float* const by = &instance.world_to_object[4 * axis];
      moved.origin[axis] = turn(by, world.origin) + splat(by[3]);
      moved.direction[axis] = turn(by, world.direction);
    }
    if (!moved.aim(lanes)) return drop(lanes);
    walk_level<false>(bvh, moved, lanes, floor);
  }

  static Float8 turn(const float* row, const std::array<Float8, 3>& vector) {
    return splat(row[0]) * vector[0] + splat(row[1]) * vector[1] + splat(row[2]) * vector[2];
  }

  /// Whether all of a leaf's triangles are opaque, and none is culled for that.
  bool is_solid(const float* rows, size_t count) const {
    const Float8 opaque = both(load(rows + abi::kLeafGeometries * count), splat_bits(abi::kLeafOpaque));
    const uint32_t clear = sign_bits(same_bits(opaque, splat(0)));
    return (((~clear & rules_.unsolid_if_opaque) | (clear & rules_.unsolid_if_clear)) & ((1U << count) - 1)) == 0;
  }

  /// Tests all the triangles before it branches on any.
  void visit_triangles(const float* rows, size_t count, const Bundle& rays, uint32_t lanes) {
    if (!is_solid(rows, count)) return drop(lanes);
    const float* const x = rows + (abi::kLeafCoordinates + rays.axes[0]) * count;
    const float* const y = rows + (abi::kLeafCoordinates + rays.axes[1]) * count;
    const float* const z = rows + (abi::kLeafCoordinates + rays.axes[2]) * count;
    std::array<std::array<Float8, 4>, abi::kBvhWidth> weights;
    std::array<uint32_t, abi::kBvhWidth> inside;
    uint32_t crossed = 0;
    for (size_t a = 0; a < count; ++a) {
      const size_t b = a + 3 * count;
      const size_t c = a + 6 * count;
      const TriangleTest test(
          shear_corner({splat(x[a]), splat(y[a]), splat(z[a])}, rays.turned, rays.x_slope, rays.y_slope),
          shear_corner({splat(x[b]), splat(y[b]), splat(z[b])}, rays.turned, rays.x_slope, rays.y_slope),
          shear_corner({splat(x[c]), splat(y[c]), splat(z[c])}, rays.turned, rays.x_slope, rays.y_slope));
      weights[a] = {test.w, test.u, test.v, test.depth};
      inside[a] = sign_bits(test.inside()) & lanes;
      crossed |= (inside[a] != 0 ? 1U : 0U) << a;
    }
    for (; crossed != 0; crossed &= crossed - 1) {
      const size_t index = std::countr_zero(crossed);
      commit(weights[index], rays.direction[rays.axes[2]], inside[index], ids_in(rows, count, index));
    }
  }

  [[gnu::always_inline]] void commit(const std::array<Float8, 4>& weights, Float8 z_direction, uint32_t lanes,
                                     Ids ids) {
    const auto& [w, u, v, depth] = weights;
    drop(sign_bits(equal(min(min(magnitude(u), magnitude(v)), magnitude(w)), splat(0))) & lanes);
    const Float8 area = w + u + v;
    const Float8 signed_area = area * z_direction;
    const Float8 t = depth / signed_area;
    const Float8 flags =
        select(is_negative(signed_area), splat_bits(rules_.flags_if_facing), splat_bits(rules_.flags_if_not));
    const Float8 mask = without(both(both(less(t_min_, t), less(t, hit_[abi::kHitT])), mask_of(lanes & going_)),
                                same_bits(flags, splat(0)));
    ++hit_count_;
    set(abi::kHitFlags, mask, flags);
    set(abi::kHitT, mask, t);
    set(abi::kHitU, mask, u / area);
    set(abi::kHitV, mask, v / area);
    set(abi::kHitPrimitive, mask, splat_bits(ids.primitive ^ abi::kLeafIdTag));
    set(abi::kHitGeometry, mask, splat_bits(ids.geometry & abi::kLeafGeometryMask));
    set(abi::kHitInstance, mask, splat_bits(static_cast<uint32_t>(rules_.instance)));
    set(abi::kHitInstance + 1, mask, splat_bits(static_cast<uint32_t>(rules_.instance >> 32)));
    if ((flags_ & abi::kRayTerminateOnFirstHit) != 0) going_ &= ~sign_bits(mask);
  }

  void set(uint32_t word, Float8 mask, Float8 value) { hit_[word] = select(mask, value, hit_[word]); }

  /// The closest hits so far. Their t starts as the rays' t_max.
  std::array<Float8, abi::kHitWords> hit_;
  Float8 t_min_;
  Float8 least_t_min_;
  const TraversalCall& call_;
  Rows rows_;
  Rules rules_;
  uint64_t structure_ = 0;
  uint32_t flags_ = 0;
  uint32_t cull_mask_ = 0;
  uint32_t going_ = 0;
  uint32_t dropped_ = 0;
  uint32_t thin_slots_ = 0;
  uint32_t hit_count_ = 0;
  Stack stack_;
};

// Rays that go their own ways: one ray against eight boxes, or eight triangles.
//
// A step waits long for the one before it, and for memory, so the rays take turns and the CPU overlaps their steps. No
// step branches on what it finds: rays wait in lists by the kind of step that they need next. What the steps read is
// kept in columns, which eight rays can fill at once.

constexpr size_t kWalkerRays = 64;
/// A node, or most leaves.
constexpr size_t kPrefetchLines = 5;

template <typename T>
using Column = std::array<T, kWalkerRays>;

struct RayList {
  const uint32_t* begin() const { return rays.data(); }
  const uint32_t* end() const { return rays.data() + count; }

  size_t count = 0;
  /// A ray is written past the end before it is known whether it belongs.
  std::array<uint32_t, kWalkerRays + 1> rays;
};

/// What a ray needs only between levels, and at hits.
struct RayPlace {
  LaneWords words;
  Bvh top;
  Bvh bvh;
  /// Null at the top level.
  const abi::InstanceRecord* instance;
  uint32_t instance_slot;
  /// A resumed ray has no stack. Once it is done with this slot of each level, it climbs to the slot's siblings.
  uint32_t top_climb;
  uint32_t bottom_climb;
};

/// What the test of a leaf found of each triangle.
struct LeafTest {
  std::array<float, 8> depth, u, v, w;
};

class RayWalker {
 public:
  explicit RayWalker(const TraversalCall& call) : call_(call) {}

  void add(const Rows& rows, uint32_t lanes) {
    if (used_ == kWalkerRays) finish();
    const size_t first = std::exchange(used_, used_ + kGroupLanes);
    rows.set(abi::kRayClosest, mask_of(lanes), splat(0));
    rows.set(abi::kRayCandidate, mask_of(lanes), splat(0));
    store(&t_min_[first], rows[abi::kRayTMin]);
    store(&t_max_[first], rows[abi::kRayTMax]);
    for (uint32_t axis = 0; axis < 3; ++axis) {
      store(&origin_[axis][first], rows[abi::kRayOrigin + axis]);
      store(&direction_[axis][first], rows[abi::kRayDirection + axis]);
    }
    aim(first);
    const Float8 sound = is_sound(rows.point(abi::kRayOrigin), rows.point(abi::kRayDirection));
    lanes &= sign_bits(both(sound, at_most(rows[abi::kRayTMin], rows[abi::kRayTMax])));
    for (; lanes != 0; lanes &= lanes - 1) {
      const uint32_t lane = std::countr_zero(lanes);
      start(first + lane, rows.words.neighbour(lane));
    }
  }

  void finish() {
    while (true) {
      for (; unaimed_ != 0; unaimed_ &= unaimed_ - 1) aim(std::countr_zero(unaimed_) * size_t{kGroupLanes});
      // The longest list goes first, as a round costs the same however few rays it has.
      if (elsewhere_.count != 0 && 2 * elsewhere_.count >= std::max(at_nodes_.count, at_triangles_.count)) {
        step_elsewhere();
      } else if (at_nodes_.count >= at_triangles_.count && at_nodes_.count != 0) {
        step_nodes();
      } else if (at_triangles_.count != 0) {
        step_triangles();
      } else {
        break;
      }
    }
    used_ = 0;
  }

  /// With one ray, each round is one step.
  [[gnu::noinline]] void count_steps(const Rows& rows, uint32_t lanes) {
    for (; lanes != 0; lanes &= lanes - 1) {
      const uint64_t before = rounds_;
      add(rows, lanes & -lanes);
      finish();
      rows.words.neighbour(std::countr_zero(lanes))[abi::kRaySteps] = static_cast<uint32_t>(rounds_ - before);
    }
  }

 private:
  /// Works out all that follows from the origins and directions of eight rays.
  void aim(size_t first) {
    const Point8 origin = {load(&origin_[0][first]), load(&origin_[1][first]), load(&origin_[2][first])};
    const Point8 direction = {load(&direction_[0][first]), load(&direction_[1][first]), load(&direction_[2][first])};
    Float8 order_offset = splat(0);
#pragma GCC unroll 3
    for (uint32_t axis = 0; axis < 3; ++axis) {
      const Float8 along = load(&direction_[axis][first]);
      const Float8 negative = is_negative(along);
      store(&scale_[axis][first], scale_of(along));
      const Float8 near = either(splat_bits(2 * axis * abi::kBvhWidth), both(negative, splat_bits(abi::kBvhWidth)));
      store(&near_[axis][first], near);
      store(&far_[axis][first], flip(near, splat_bits(abi::kBvhWidth)));
      order_offset = order_offset + both(negative, splat(static_cast<float>(3 << axis)));
    }
    // A small whole number is the low bits of its sum with 2^23.
    store(&order_offset_[first], both(order_offset + splat(0x1p23F), splat_bits(0xff)));

    // The first of the longest axes is the ray's z, and the others follow it in turn.
    const Float8 longest = max(max(magnitude(direction.x), magnitude(direction.y)), magnitude(direction.z));
    const Float8 along_x = equal(magnitude(direction.x), longest);
    const Float8 along_y = equal(magnitude(direction.y), longest);
    const Point8 turned = turn(direction, along_x, along_y);
    store_point(axes_, first, turn({splat_bits(0), splat_bits(1), splat_bits(2)}, along_x, along_y));
    store_point(shear_origin_, first, turn(origin, along_x, along_y));
    store_point(slopes_, first, {turned.x / turned.z, turned.y / turned.z, turned.z});
  }

  [[gnu::always_inline]] static Point8 turn(const Point8& point, Float8 along_x, Float8 along_y) {
    return {select(along_x, point.y, select(along_y, point.z, point.x)),
            select(along_x, point.z, select(along_y, point.x, point.y)),
            select(along_x, point.x, select(along_y, point.y, point.z))};
  }

  template <typename T>
  [[gnu::always_inline]] static void store_point(std::array<Column<T>, 3>& columns, size_t first, const Point8& point) {
    store(&columns[0][first], point.x);
    store(&columns[1][first], point.y);
    store(&columns[2][first], point.z);
  }

  [[gnu::always_inline]] static Point8 splat_point(const std::array<Column<float>, 3>& columns, size_t ray) {
    return {splat(columns[0][ray]), splat(columns[1][ray]), splat(columns[2][ray])};
  }

  /// The bounds are rows of `count` words.
  [[gnu::always_inline]] BoxHits test_boxes(size_t ray, const float* bounds, size_t count = abi::kBvhWidth) const {
    const Point8 origin = splat_point(origin_, ray);
    const Point8 scale = splat_point(scale_, ray);
    return overlap((origin - planes(near_, ray, bounds, count)) * scale,
                   (origin - planes(far_, ray, bounds, count)) * scale, splat(t_min_[ray]), splat(t_max_[ray]));
  }

  [[gnu::always_inline]] static Point8 planes(const std::array<Column<uint32_t>, 3>& offsets, size_t ray,
                                              const float* bounds, size_t count) {
    return {load(bounds + offsets[0][ray] * count / abi::kBvhWidth),
            load(bounds + offsets[1][ray] * count / abi::kBvhWidth),
            load(bounds + offsets[2][ray] * count / abi::kBvhWidth)};
  }

  void step_nodes() {
    if (++rounds_ > round_limit_) fail_damaged(places_[at_nodes_.rays[0]].bvh.address());
    for (const size_t ray : at_nodes_) {
      const float* const node = next_[ray];
      const BoxHits hits = test_boxes(ray, node);
      if (top_[ray] > limit_[ray]) fail_damaged(places_[ray].bvh.address());
      top_[ray] = push_children(top_[ray], child_[ray], order_at(node, order_offset_[ray]), hits.hit, hits.distances);
    }
    pop_all(at_nodes_);
  }

  /// Takes each of a list's rays to its next slot, and to the list for that.
  [[gnu::always_inline]] void pop_all(RayList& list) {
    const uint32_t* const end = list.end();
    list.count = 0;
    size_t nodes = at_nodes_.count;
    size_t triangles = at_triangles_.count;
    size_t others = elsewhere_.count + nodes + triangles;
    for (const uint32_t* next = list.begin(); next != end; ++next, ++others) {
      const size_t ray = *next;
      const uint32_t slot = *--top_[ray];
      const float* const first_node = nodes_[ray];
      const uint32_t child = Bvh::child_in(first_node, slot);
      const size_t place = abi::bvh_leaf_place(child);
      const uint64_t node = address_of(first_node) + uint64_t{child} * sizeof(abi::BvhNode);
      const uint64_t leaf = address_of(triangles_[ray] + place * place_words_[ray]);
      const uint64_t is_node = child < node_count_[ray] ? 1 : 0;
      const uint64_t address = leaf ^ ((leaf ^ node) & -is_node);
#pragma GCC unroll 8
      for (size_t line = 0; line < kPrefetchLines; ++line)
        __builtin_prefetch(pointer_to<const char>(address + 64 * line));
      child_[ray] = child;
      next_[ray] = pointer_to<const float>(address);
      at_nodes_.rays[nodes] = at_triangles_.rays[triangles] = elsewhere_.rays[others - nodes - triangles] = ray;
      nodes += is_node;
      triangles += place < triangle_places_[ray] ? 1 : 0;
    }
    at_nodes_.count = nodes;
    at_triangles_.count = triangles;
    elsewhere_.count = others - nodes - triangles;
  }

  /// The slot that the ray is at.
  uint32_t slot_of(size_t ray) const { return *top_[ray]; }

  void step_triangles() {
    ++rounds_;
    RayList suspicious;
    size_t going = 0;
    size_t suspects = 0;
    for (const size_t ray : at_triangles_) {
      const size_t is_suspicious = test_triangles(ray, tests_[suspects]) != 0 ? 1 : 0;
      suspicious.rays[suspects] = at_triangles_.rays[going] = ray;
      suspects += is_suspicious;
      going += is_suspicious ^ 1;
    }
    for (size_t index = 0; index < suspects; ++index) {
      const uint32_t ray = at_triangles_.rays[going] = suspicious.rays[index];
      going += judge_triangles(ray, tests_[index]) ? 1 : 0;
    }
    at_triangles_.count = going;
    pop_all(at_triangles_);
  }

  /// Gives the triangles that the ray may hit.
  [[gnu::always_inline]] uint32_t test_triangles(size_t ray, LeafTest& out) {
    const size_t count = abi::bvh_leaf_count(child_[ray]);
    const float* const rows = next_[ray] + abi::kLeafCoordinates * count;
    const float* const x = rows + axes_[0][ray] * count;
    const float* const y = rows + axes_[1][ray] * count;
    const float* const z = rows + axes_[2][ray] * count;
    const Point8 origin = splat_point(shear_origin_, ray);
    const Point8 slopes = splat_point(slopes_, ray);
    const TriangleTest test(
        shear_corner({load(x), load(y), load(z)}, origin, slopes.x, slopes.y),
        shear_corner({load(x + 3 * count), load(y + 3 * count), load(z + 3 * count)}, origin, slopes.x, slopes.y),
        shear_corner({load(x + 6 * count), load(y + 6 * count), load(z + 6 * count)}, origin, slopes.x, slopes.y));
    store(&out.depth, test.depth);
    store(&out.u, test.u);
    store(&out.v, test.v);
    store(&out.w, test.w);
    return suspects_[ray] = sign_bits(test.inside()) & ((1U << count) - 1);
  }

  /// These give false if the ray stops.
  [[gnu::always_inline]] bool judge_triangles(size_t ray, const LeafTest& test) {
    const size_t count = abi::bvh_leaf_count(child_[ray]);
    const RayPlace& place = places_[ray];
    const LaneWords words = place.words;
    const float z_direction = slopes_[2][ray];
    uint32_t left = suspects_[ray];
    do {
      const uint32_t index = std::countr_zero(left);
      const float u = test.u[index];
      const float v = test.v[index];
      const float w = test.w[index];
      const float area = w + u + v;
      const Float4 shares = Float4{test.depth[index], u, v, w} / Float4{area * z_direction, area, area, area};
      Crossing crossing = {shares[0], shares[1], shares[2], std::signbit(area * z_direction)};
      if (xyz_bits(Float4{u, v, w, 0} == 0) != 0)
        crossing = cross_exactly(shear_of(ray), next_[ray] + abi::kLeafCoordinates * count + index, count);
      if (!(crossing.t > t_min_[ray] && crossing.t < t_max_[ray])) continue;
      const Ids ids = ids_in(next_[ray], count, index);
      const uint32_t ray_flags = words[abi::kRayFlags];
      const uint32_t flags =
          classify(abi::kHitTriangle, crossing.faces_ray, ids.geometry, place.instance->flags, ray_flags);
      if (flags == abi::kHitNone) continue;

      const bool opaque = (flags & abi::kHitOpaque) != 0;
      const LaneWords hit = {&words[opaque ? abi::kRayClosest : abi::kRayCandidate], words.stride};
      write_hit(hit, flags, ids, place.instance);
      hit[abi::kHitT] = std::bit_cast<uint32_t>(crossing.t);
      hit[abi::kHitU] = std::bit_cast<uint32_t>(crossing.u);
      hit[abi::kHitV] = std::bit_cast<uint32_t>(crossing.v);
      if (!opaque) return pause(ray, left);
      if ((ray_flags & abi::kRayTerminateOnFirstHit) != 0) return false;
      t_max_[ray] = crossing.t;
      const uint32_t slot = slot_of(ray);
      top_[ray] = drop_beyond(stacks_[ray].bottom(), top_[ray], crossing.t * kExitScale);
      *top_[ray] = slot;
    } while ((left &= left - 1) != 0);
    return true;
  }

  Shear shear_of(size_t ray) const {
    return {{axes_[0][ray], axes_[1][ray], axes_[2][ray]},
            {shear_origin_[0][ray], shear_origin_[1][ray], shear_origin_[2][ray]},
            slopes_[0][ray],
            slopes_[1][ray],
            slopes_[2][ray]};
  }

  bool visit_boxes(size_t ray, uint32_t done) {
    const RayPlace& place = places_[ray];
    const size_t count = abi::bvh_leaf_count(child_[ray]);
    const float* const rows = place.bvh.rows(child_[ray]);
    const BoxHits hits = test_boxes(ray, rows + abi::kLeafCoordinates * count, count);
    for (uint32_t left = sign_bits(hits.hit) & low_bits(count) & ~low_bits(done); left != 0; left &= left - 1) {
      const uint32_t index = std::countr_zero(left);
      const Ids ids = ids_in(rows, count, index);
      const uint32_t flags =
          classify(abi::kHitBox, false, ids.geometry, place.instance->flags, place.words[abi::kRayFlags]);
      if (flags == abi::kHitNone) continue;
      write_hit({&place.words[abi::kRayCandidate], place.words.stride}, flags, ids, place.instance);
      return pause(ray, left);
    }
    return true;
  }

  static void write_hit(const LaneWords hit, uint32_t flags, Ids ids, const abi::InstanceRecord* instance) {
    hit[abi::kHitFlags] = flags;
    hit[abi::kHitPrimitive] = ids.primitive ^ abi::kLeafIdTag;
    hit[abi::kHitGeometry] = ids.geometry & abi::kLeafGeometryMask;
    hit[abi::kHitInstance] = static_cast<uint32_t>(address_of(instance));
    hit[abi::kHitInstance + 1] = static_cast<uint32_t>(address_of(instance) >> 32);
  }

  /// At the first of the leaf's primitives that are `left`.
  bool pause(size_t ray, uint32_t left) {
    const RayPlace& place = places_[ray];
    // The stack holds only the ends of the two levels.
    const bool is_last = std::has_single_bit(left) && top_[ray] == stacks_[ray].bottom() + 2 &&
                         place.top_climb == abi::kBvhNone && place.bottom_climb == abi::kBvhNone;
    place.words[kCursorInstance] = is_last ? kSpentCursor : place.instance_slot + 1;
    place.words[kCursorLeaf] = slot_of(ray);
    place.words[kCursorDone] = std::countr_zero(left) + 1;
    return false;
  }

  void set_level(size_t ray, const Bvh& bvh) {
    places_[ray].bvh = bvh;
    nodes_[ray] = bvh.nodes;
    node_count_[ray] = bvh.node_count;
    triangles_[ray] = bvh.primitives;
    triangle_places_[ray] = bvh.kind == abi::BvhKind::triangles ? bvh.place_count : 0;
    place_words_[ray] = bvh.place_words;
  }

  /// Leaves the ray at the root, in no list.
  void start_level(size_t ray, const Bvh& bvh, uint32_t* floor) {
    set_level(ray, bvh);
    top_[ray] = Stack::push_end(floor);
    child_[ray] = 0;
    next_[ray] = bvh.nodes;
    // A ray visits nothing twice, unless the tree has been overwritten with a loop.
    round_limit_ += uint64_t{bvh.node_count} + bvh.place_count;
  }

  void start(size_t ray, const LaneWords words) {
    if (words.structure() == 0 || words[kCursorInstance] == kSpentCursor) return;
    RayPlace& place = places_[ray];
    place.words = words;
    place.top = top_level_.open(words.structure(), true, call_.device_memory);
    place.instance = nullptr;
    place.top_climb = abi::kBvhNone;
    limit_[ray] = stacks_[ray].limit();
    instances_left_ += place.top.place_count;
    start_level(ray, place.top, stacks_[ray].bottom());
    if (words[kCursorInstance] == 0) {
      at_nodes_.rays[at_nodes_.count++] = ray;
    } else if (go_to_leaf(ray, words[kCursorInstance] - 1) && enter_instance(ray) &&
               go_to_leaf(ray, words[kCursorLeaf])) {
      // The ray is not aimed yet, so the rest of its leaf waits.
      place.top_climb = place.instance_slot;
      place.bottom_climb = slot_of(ray);
      resumed_ |= uint64_t{1} << ray;
      elsewhere_.rays[elsewhere_.count++] = ray;
    }
  }

  static bool is_slot(const Bvh& bvh, uint32_t slot) {
    return slot / abi::kBvhNodeWords < bvh.node_count && slot % abi::kBvhNodeWords < abi::kBvhWidth;
  }

  /// A cursor that names no leaf ends the traversal.
  bool go_to_leaf(size_t ray, uint32_t slot) {
    const Bvh& bvh = places_[ray].bvh;
    if (!is_slot(bvh, slot)) return false;
    *top_[ray] = slot;
    child_[ray] = bvh.child_in(slot);
    return bvh.has_leaf(child_[ray]);
  }

  [[gnu::noinline]] bool finish_leaf(size_t ray) {
    const uint32_t done = places_[ray].words[kCursorDone];
    if (done >= abi::bvh_leaf_count(child_[ray])) return true;
    if (triangle_places_[ray] == 0) return visit_boxes(ray, done);
    next_[ray] = places_[ray].bvh.rows(child_[ray]);
    test_triangles(ray, tests_[0]);
    suspects_[ray] &= ~low_bits(done);
    return suspects_[ray] == 0 || judge_triangles(ray, tests_[0]);
  }

  /// Pushes the nearest of the slot's and its ancestors' siblings that are still to come. The ray must be at the end of
  /// a level. Gives false if there are none.
  [[gnu::noinline]] bool climb(size_t ray, uint32_t& slot) {
    const Bvh& bvh = places_[ray].bvh;
    while (slot != abi::kBvhNone) {
      const uint32_t index = slot / abi::kBvhNodeWords;
      const float* const node = bvh.nodes + abi::bvh_slot(index, 0);
      const uint32_t order = order_at(node, order_offset_[ray]);
      uint32_t later = 0;
      for (uint32_t turn = 0; turn < abi::kBvhWidth && (order >> 3 * turn) % 8 != slot % 8; ++turn) {
        later |= 1U << (order >> 3 * turn) % 8;
      }
      slot = bvh.node(index).parent;
      if (slot != abi::kBvhNone && (slot >= abi::bvh_slot(index, 0) || !is_slot(bvh, slot)))
        fail_damaged(bvh.address());
      const BoxHits hits = test_boxes(ray, node);
      if ((sign_bits(hits.hit) & later) == 0) continue;
      top_[ray] = push_children(top_[ray] + 1, index, order, both(hits.hit, mask_of(later)), hits.distances);
      return true;
    }
    return false;
  }

  void move(size_t ray, Float4 origin, Float4 direction) {
#pragma GCC unroll 3
    for (size_t axis = 0; axis < 3; ++axis) {
      origin_[axis][ray] = origin[axis];
      direction_[axis][ray] = direction[axis];
    }
    unaimed_ |= 1U << ray / kGroupLanes;
  }

  /// Gives false, and leaves the ray at the top level, if it cannot hit anything in the instance.
  [[gnu::always_inline]] bool enter_instance(size_t ray) {
    RayPlace& place = places_[ray];
    const LaneWords words = place.words;
    const abi::InstanceRecord& instance = place.top.instance(child_[ray]);
    if ((instance.mask & words[abi::kRayCullMask]) == 0 || instance.structure == 0) return false;
    const Bvh& bvh = bottom_level_.open(instance.structure, false, call_.device_memory);
    if (skips(words[abi::kRayFlags], bvh.kind)) return false;
    if (instance.reserved != abi::kInstanceIsUnmoved) {
      __m128 x = _mm_loadu_ps(&instance.world_to_object[0]);
      __m128 y = _mm_loadu_ps(&instance.world_to_object[4]);
      __m128 z = _mm_loadu_ps(&instance.world_to_object[8]);
      __m128 offset = _mm_setzero_ps();
      _MM_TRANSPOSE4_PS(x, y, z, offset);
      const Float4 origin = x * origin_[0][ray] + y * origin_[1][ray] + z * origin_[2][ray] + offset;
      const Float4 direction = x * direction_[0][ray] + y * direction_[1][ray] + z * direction_[2][ray];
      if (xyz_bits(abs(origin) + abs(direction) < kInfinity) != 7 || xyz_bits(direction != 0) == 0) return false;
      move(ray, origin, direction);
    }
    place.instance = &instance;
    place.instance_slot = slot_of(ray);
    place.bottom_climb = abi::kBvhNone;
    start_level(ray, bvh, top_[ray]);
    return true;
  }

  /// Visits instances, leaves of boxes, the ends of levels, and the leaves that rays paused in.
  void step_elsewhere() {
    size_t going = 0;
    for (const size_t ray : elsewhere_) {
      RayPlace& place = places_[ray];
      bool goes_on = true;
      if (slot_of(ray) == kEndSlot) {
        goes_on = end_level(ray);
      } else if (!place.bvh.has_leaf(child_[ray])) {
        fail_damaged(place.bvh.address());
      } else if (place.instance != nullptr) {
        goes_on = (resumed_ >> ray & 1) != 0 ? finish_leaf(ray) : visit_boxes(ray, 0);
      } else if (instances_left_-- == 0) {
        fail_damaged(place.bvh.address());
      } else if (enter_instance(ray)) {
        at_nodes_.rays[at_nodes_.count++] = ray;
        continue;
      }
      elsewhere_.rays[going] = ray;
      going += goes_on ? 1 : 0;
    }
    resumed_ = 0;
    elsewhere_.count = going;
    pop_all(elsewhere_);
  }

  bool end_level(size_t ray) {
    RayPlace& place = places_[ray];
    if (place.top_climb == abi::kBvhNone && top_[ray] <= stacks_[ray].bottom() + 1 &&
        (place.instance == nullptr || place.bottom_climb == abi::kBvhNone)) {
      return false;
    }
    if (place.instance == nullptr) return climb(ray, place.top_climb);
    if (place.bottom_climb != abi::kBvhNone && climb(ray, place.bottom_climb)) return true;
    if (place.instance->reserved != abi::kInstanceIsUnmoved) {
      move(ray, place.words.vector(abi::kRayOrigin), place.words.vector(abi::kRayDirection));
    }
    place.instance = nullptr;
    set_level(ray, place.top);
    return true;
  }

  /// The structure that was last opened, which is mostly the next too.
  struct Opened {
    const Bvh& open(uint64_t wanted, bool top_level, const MemoryRange& memory) {
      if (wanted != address) bvh = open_structure(wanted, top_level, memory);
      address = wanted;
      return bvh;
    }

    uint64_t address = 0;
    Bvh bvh{};
  };

  /// In the space of each ray's level.
  alignas(64) std::array<Column<float>, 3> origin_;
  std::array<Column<float>, 3> direction_;
  std::array<Column<float>, 3> scale_;
  Column<float> t_min_;
  Column<float> t_max_;
  /// Where in a node the planes are that the ray meets first and last, and its order.
  std::array<Column<uint32_t>, 3> near_;
  std::array<Column<uint32_t>, 3> far_;
  Column<uint32_t> order_offset_;
  /// The members of a Shear.
  std::array<Column<uint32_t>, 3> axes_;
  std::array<Column<float>, 3> shear_origin_;
  std::array<Column<float>, 3> slopes_;
  /// From the level's Bvh. Other primitives have no places of triangles.
  Column<const float*> nodes_;
  Column<const float*> triangles_;
  Column<uint32_t> node_count_;
  Column<uint32_t> triangle_places_;
  Column<uint32_t> place_words_;
  /// The stack's top still holds the slot that the ray is at. This is its child, and that node's or leaf's address.
  Column<uint32_t*> top_;
  Column<const uint32_t*> limit_;
  Column<uint32_t> child_;
  Column<const float*> next_;
  Column<uint32_t> suspects_;
  Column<LeafTest> tests_;

  RayList at_nodes_;
  RayList at_triangles_;
  RayList elsewhere_;
  const TraversalCall& call_;
  Opened top_level_;
  Opened bottom_level_;
  size_t used_ = 0;
  /// A bit for each group in which a ray has moved to another space.
  uint32_t unaimed_ = 0;
  /// A bit for each ray that has yet to finish the leaf that it paused in.
  uint64_t resumed_ = 0;
  uint64_t rounds_ = 0;
  uint64_t round_limit_ = 0;
  /// Each instance raises that limit, so a loop in the top level needs one of its own.
  uint64_t instances_left_ = 0;
  Column<RayPlace> places_;
  Column<Stack> stacks_;
};

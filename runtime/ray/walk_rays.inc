// Rays that go their own ways: one ray against eight boxes, or eight triangles.
//
// A step waits long for the one before it, so the rays take turns, and the CPU overlaps their steps. No step branches
// on what it finds; it only notes which kind of step its ray needs next.

struct Ray {
  Slabs slabs;
  float t_min;
  float t_max;
  Bvh bvh;
  /// What the ray visits next.
  uint32_t slot;
  uint32_t child;
  uint32_t height;
  /// The structure's primitive count if it holds triangles, and otherwise 0.
  uint32_t triangle_count;
  Shear shear;
  /// The leaf's triangles that the ray may hit, and what the test found of each.
  uint32_t suspects;
  std::array<float, 8> t, u, v, area;
  uint32_t on_edge;

  uint32_t flags;
  LaneWords words;
  Float4 origin;
  Float4 direction;
  Bvh top;
  /// Null at the top level.
  const abi::InstanceRecord* instance;
  uint32_t instance_slot;
  /// A resumed ray has no stack. Once it is done with this slot of each level, it climbs to the slot's siblings.
  uint32_t top_climb;
  uint32_t bottom_climb;
  Stack stack;
};

class RayWalker {
 public:
  explicit RayWalker(const TraversalCall& call) : call_(call) {}

  void add(uint32_t lane) {
    if (count_ == rays_.size()) finish();
    if (start(rays_[count_], {call_.exchange + lane, call_.lanes})) note(count_++);
  }

  void finish() {
    while ((at_nodes_ | at_triangles_ | elsewhere_) != 0) {
      if (at_nodes_ != 0) step_nodes();
      if (at_triangles_ != 0) step_triangles();
      for (uint32_t left = std::exchange(elsewhere_, 0); left != 0; left &= left - 1) {
        const uint32_t index = std::countr_zero(left);
        if (step_elsewhere(rays_[index])) note(index);
      }
    }
    count_ = 0;
  }

  uint32_t rounds() const { return static_cast<uint32_t>(rounds_); }

 private:
  static void pop(Ray& ray) {
    ray.slot = ray.stack.slots[--ray.height];
    ray.child = ray.bvh.child_in(ray.slot);
    const uint64_t node = address_of(ray.bvh.nodes) + uint64_t{ray.child} * sizeof(abi::BvhNode);
    const uint64_t leaf = address_of(ray.bvh.triangles(ray.child));
    const uint64_t is_leaf = static_cast<int64_t>(static_cast<int32_t>(ray.child)) >> 63;
    const char* const next = pointer_to<const char>(node + ((leaf - node) & is_leaf));
#pragma GCC unroll 8
    for (size_t line = 0; line < 5; ++line) __builtin_prefetch(next + 64 * line);
  }
  static uint32_t is_at_node(const Ray& ray) { return ray.child < ray.bvh.node_count ? 1 : 0; }
  static uint32_t is_at_triangles(const Ray& ray) { return abi::bvh_leaf_first(ray.child) < ray.triangle_count ? 1 : 0; }

  void note(uint32_t index) {
    const uint32_t node = is_at_node(rays_[index]);
    const uint32_t triangles = is_at_triangles(rays_[index]);
    at_nodes_ |= node << index;
    at_triangles_ |= triangles << index;
    elsewhere_ |= ((node | triangles) ^ 1) << index;
  }

  void step_nodes() {
    const uint32_t all = at_nodes_;
    uint32_t nodes = all;
    uint32_t triangles = 0;
    do {
      if (++rounds_ > round_limit_) fail_damaged(rays_[std::countr_zero(nodes)].bvh.address());
      for (uint32_t left = std::exchange(nodes, 0); left != 0; left &= left - 1) {
        const uint32_t index = std::countr_zero(left);
        Ray& ray = rays_[index];
        ray.height = open_node(ray.bvh, ray.child, ray.slabs, ray.t_min, ray.t_max, ray.stack, ray.height);
        pop(ray);
        nodes |= is_at_node(ray) << index;
        triangles |= is_at_triangles(ray) << index;
      }
    } while (std::popcount(nodes) > std::popcount(triangles));
    at_nodes_ = nodes;
    at_triangles_ |= triangles;
    elsewhere_ |= all & ~(nodes | triangles);
  }

  void step_triangles() {
    uint32_t going = std::exchange(at_triangles_, 0);
    uint32_t suspicious = 0;
    ++rounds_;
    for (uint32_t left = going; left != 0; left &= left - 1) {
      const uint32_t index = std::countr_zero(left);
      test_triangles(rays_[index]);
      suspicious |= (rays_[index].suspects != 0 ? 1U : 0U) << index;
    }
    for (; suspicious != 0; suspicious &= suspicious - 1) {
      const uint32_t index = std::countr_zero(suspicious);
      if (!judge_triangles(rays_[index])) going ^= 1U << index;
    }
    for (; going != 0; going &= going - 1) {
      const uint32_t index = std::countr_zero(going);
      pop(rays_[index]);
      note(index);
    }
  }

  [[gnu::always_inline]] static void test_triangles(Ray& ray) {
    const Shear& shear = ray.shear;
    const size_t count = abi::bvh_leaf_count(ray.child);
    const float* const rows = ray.bvh.triangles(ray.child) + abi::kLeafCoordinates * count;
    const float* const x = rows + shear.axes[0] * count;
    const float* const y = rows + shear.axes[1] * count;
    const float* const z = rows + shear.axes[2] * count;
    const Point8 origin = {splat(shear.origin[0]), splat(shear.origin[1]), splat(shear.origin[2])};
    const Float8 x_slope = splat(shear.x_slope);
    const Float8 y_slope = splat(shear.y_slope);
    const TriangleTest test(
        shear_corner({load(x), load(y), load(z)}, origin, x_slope, y_slope),
        shear_corner({load(x + 3 * count), load(y + 3 * count), load(z + 3 * count)}, origin, x_slope, y_slope),
        shear_corner({load(x + 6 * count), load(y + 6 * count), load(z + 6 * count)}, origin, x_slope, y_slope));
    const Float8 area = test.area();
    const Float8 t = test.depth / (area * splat(shear.z_direction));
    store(&ray.t, t);
    store(&ray.u, test.u);
    store(&ray.v, test.v);
    store(&ray.area, area);
    const Float8 on_edge = test.on_edge();
    const Float8 in_range = both(less(splat(ray.t_min), t), less(t, splat(ray.t_max)));
    ray.on_edge = sign_bits(on_edge);
    ray.suspects = sign_bits(both(test.inside(), either(in_range, on_edge))) & ((1U << count) - 1);
  }

  /// These give false if the ray stops.
  static bool judge_triangles(Ray& ray) {
    const size_t count = abi::bvh_leaf_count(ray.child);
    const float* const rows = ray.bvh.triangles(ray.child);
    for (uint32_t left = ray.suspects; left != 0; left &= left - 1) {
      const uint32_t index = std::countr_zero(left);
      const float area = ray.area[index];
      Crossing crossing = {ray.t[index], ray.u[index] / area, ray.v[index] / area,
                           std::signbit(area) != std::signbit(ray.shear.z_direction)};
      if ((ray.on_edge >> index & 1) != 0) {
        crossing = cross_exactly(ray.shear, rows + abi::kLeafCoordinates * count + index, count);
      }
      if (!(crossing.t > ray.t_min && crossing.t < ray.t_max)) continue;
      const uint32_t flags = flags_of(ray, abi::kHitTriangle, crossing.faces_ray, rows, index);
      if (flags == abi::kHitNone) continue;

      const bool opaque = (flags & abi::kHitOpaque) != 0;
      const uint32_t hit = opaque ? abi::kRayClosest : abi::kRayCandidate;
      write_hit(ray, hit, flags, rows, index);
      ray.words[hit + abi::kHitT] = std::bit_cast<uint32_t>(crossing.t);
      ray.words[hit + abi::kHitU] = std::bit_cast<uint32_t>(crossing.u);
      ray.words[hit + abi::kHitV] = std::bit_cast<uint32_t>(crossing.v);
      if (!opaque) return pause(ray, index);
      if ((ray.flags & abi::kRayTerminateOnFirstHit) != 0) return false;
      ray.t_max = crossing.t;
    }
    ray.height = drop_beyond(ray.stack, ray.height, ray.t_max);
    return true;
  }

  static bool visit_boxes(Ray& ray, uint32_t done) {
    const size_t count = abi::bvh_leaf_count(ray.child);
    const float* const rows = ray.bvh.primitives + size_t{abi::bvh_leaf_first(ray.child)} * abi::kBoxLeafRows;
    const BoxHits hits = test_boxes(ray.slabs, rows + abi::kLeafCoordinates * count, count, ray.t_min, ray.t_max);
    for (uint32_t left = sign_bits(hits.hit) & low_bits(count) & ~low_bits(done); left != 0; left &= left - 1) {
      const uint32_t index = std::countr_zero(left);
      const uint32_t flags = flags_of(ray, abi::kHitBox, false, rows, index);
      if (flags == abi::kHitNone) continue;
      write_hit(ray, abi::kRayCandidate, flags, rows, index);
      return pause(ray, index);
    }
    return true;
  }

  static uint32_t id_of(const Ray& ray, const float* rows, size_t row, uint32_t index) {
    uint32_t id = 0;
    std::memcpy(&id, rows + row * abi::bvh_leaf_count(ray.child) + index, sizeof id);
    return id;
  }

  static uint32_t flags_of(const Ray& ray, uint32_t kind, bool faces_ray, const float* rows, uint32_t index) {
    return classify(kind, faces_ray, id_of(ray, rows, abi::kLeafGeometries, index), ray.instance->flags, ray.flags);
  }

  static void write_hit(const Ray& ray, uint32_t hit, uint32_t flags, const float* rows, uint32_t index) {
    const LaneWords words = ray.words;
    const uint64_t instance = address_of(ray.instance);
    const uint32_t primitive = id_of(ray, rows, abi::kLeafPrimitives, index) ^ abi::kLeafIdTag;
    const uint32_t geometry = id_of(ray, rows, abi::kLeafGeometries, index) & abi::kLeafGeometryMask;
    words[hit + abi::kHitFlags] = flags;
    words[hit + abi::kHitPrimitive] = primitive;
    words[hit + abi::kHitGeometry] = geometry;
    words[hit + abi::kHitInstance] = static_cast<uint32_t>(instance);
    words[hit + abi::kHitInstance + 1] = static_cast<uint32_t>(instance >> 32);
  }

  static bool pause(const Ray& ray, uint32_t index) {
    ray.words[kCursorInstance] = ray.instance_slot + 1;
    ray.words[kCursorLeaf] = ray.slot;
    ray.words[kCursorDone] = index + 1;
    return false;
  }

  /// Gives false for a ray that is not finite or has no direction, which hits nothing.
  static bool aim(Ray& ray, Float4 origin, Float4 direction) {
    const Float4 length = abs(direction);
    if (xyz_bits((abs(origin) < kInfinity) & (length < kInfinity)) != 7 || xyz_bits(length > 0) == 0) return false;
    const Float4 sign = _mm_and_ps(direction, splat4(-0.0F));
    const Float4 scale = -1 / Float4{_mm_or_ps(max(length, splat4(kSmallestComponent)), sign)};
    ray.slabs.near_origin = ray.slabs.far_origin = origin;
    ray.slabs.near_scale = scale * kNearScale;
    ray.slabs.far_scale = scale * kFarScale;
    ray.slabs.set_octant(_mm_movemask_ps(direction) & 7);
    return true;
  }

  static void set_shear(Shear& shear, Float4 origin, Float4 direction) {
    const Float4 length = abs(direction);
    const uint32_t z = std::countr_zero(xyz_bits(length == largest_of_xyz(length)));
    const uint32_t x = 1U << z & 3;
    const uint32_t y = 1U << x & 3;
    const auto from = std::bit_cast<std::array<float, 4>>(origin);
    const auto along = std::bit_cast<std::array<float, 4>>(direction);
    shear = {{x, y, z}, {from[x], from[y], from[z]}, along[x] / along[z], along[y] / along[z], along[z]};
  }

  void set_level(Ray& ray, const Bvh& bvh) {
    ray.bvh = bvh;
    ray.triangle_count = bvh.kind == abi::BvhKind::triangles ? bvh.primitive_count : 0;
    ray.height = ray.stack.push_end(ray.height);
    ray.child = 0;
    // A ray opens no node twice, unless the tree has been overwritten with a loop.
    round_limit_ += uint64_t{bvh.node_count} + bvh.primitive_count;
  }

  bool start(Ray& ray, const LaneWords& words) {
    words[abi::kRayClosest] = words[abi::kRayCandidate] = abi::kHitNone;
    ray.t_min = words.real(abi::kRayTMin);
    ray.t_max = words.real(abi::kRayTMax);
    ray.origin = words.vector(abi::kRayOrigin);
    ray.direction = words.vector(abi::kRayDirection);
    if (words.structure() == 0 || !(ray.t_min <= ray.t_max) || !aim(ray, ray.origin, ray.direction)) return false;
    ray.words = words;
    ray.flags = words[abi::kRayFlags];
    ray.top = top_.open(words.structure(), true, call_.device_memory);
    ray.instance = nullptr;
    ray.top_climb = abi::kBvhNone;
    ray.height = 0;
    set_level(ray, ray.top);
    return words[kCursorInstance] == 0 || resume(ray);
  }

  /// Goes straight to the cursor's leaf. A cursor that names none ends the traversal.
  [[gnu::noinline]] bool resume(Ray& ray) {
    if (!go_to_leaf(ray, ray.words[kCursorInstance] - 1)) return false;
    ray.top_climb = ray.slot;
    if (!enter_instance(ray) || !go_to_leaf(ray, ray.words[kCursorLeaf])) return false;
    ray.bottom_climb = ray.slot;
    const uint32_t done = std::min(ray.words[kCursorDone], abi::kBvhWidth);
    if (done < abi::bvh_leaf_count(ray.child)) {
      if (ray.triangle_count == 0) {
        if (!visit_boxes(ray, done)) return false;
      } else {
        test_triangles(ray);
        ray.suspects &= ~low_bits(done);
        if (!judge_triangles(ray)) return false;
      }
    }
    pop(ray);
    return true;
  }

  static bool is_slot(const Bvh& bvh, uint32_t slot) {
    return slot / abi::kBvhNodeWords < bvh.node_count && slot % abi::kBvhNodeWords < abi::kBvhWidth;
  }

  static bool go_to_leaf(Ray& ray, uint32_t slot) {
    if (!is_slot(ray.bvh, slot)) return false;
    ray.slot = slot;
    ray.child = ray.bvh.child_in(slot);
    return ray.bvh.has_leaf(ray.child);
  }

  /// Pushes the nearest of the slot's and its ancestors' siblings that are still to come. The stack must be at the end
  /// of a level, with that end popped. Gives false if there are none.
  [[gnu::noinline]] static bool climb(Ray& ray, uint32_t& slot) {
    const uint32_t floor = ray.height + 1;
    while (slot != abi::kBvhNone) {
      const uint32_t index = slot / abi::kBvhNodeWords;
      const abi::BvhNode& node = ray.bvh.node(index);
      if (node.parent != abi::kBvhNone && (node.parent >= abi::bvh_slot(index, 0) || !is_slot(ray.bvh, node.parent))) {
        fail_damaged(ray.bvh.address());
      }
      const auto& bytes = node.orders[ray.slabs.octant];
      const uint32_t order = bytes[0] | bytes[1] << 8 | bytes[2] << 16;
      uint32_t later = 0;
      for (uint32_t turn = 0; turn < abi::kBvhWidth && (order >> 3 * turn) % 8 != slot % 8; ++turn) {
        later |= 1U << (order >> 3 * turn) % 8;
      }
      slot = node.parent;
      const BoxHits hits = test_boxes(ray.slabs, node.bounds[0].data(), abi::kBvhWidth, ray.t_min, ray.t_max);
      if ((sign_bits(hits.hit) & later) == 0) continue;
      ray.height = push_children(ray.stack, floor, abi::bvh_slot(index, 0), order, both(hits.hit, mask_of(later)),
                                 hits.distances);
      return true;
    }
    return false;
  }

  /// Gives false, and leaves the ray at the top level, if it cannot hit anything in the instance.
  bool enter_instance(Ray& ray) {
    const abi::InstanceRecord& instance = ray.bvh.instance(ray.child);
    if ((instance.mask & ray.words[abi::kRayCullMask]) == 0 || instance.structure == 0) return false;
    const Bvh& bvh = bottom_.open(instance.structure, false, call_.device_memory);
    if (skips(ray.flags, bvh.kind)) return false;
    Float4 origin = ray.origin;
    Float4 direction = ray.direction;
    if (instance.reserved != abi::kInstanceIsUnmoved) {
      __m128 x = _mm_loadu_ps(&instance.world_to_object[0]);
      __m128 y = _mm_loadu_ps(&instance.world_to_object[4]);
      __m128 z = _mm_loadu_ps(&instance.world_to_object[8]);
      __m128 offset = _mm_setzero_ps();
      _MM_TRANSPOSE4_PS(x, y, z, offset);
      origin = x * origin[0] + y * origin[1] + z * origin[2] + offset;
      direction = x * direction[0] + y * direction[1] + z * direction[2];
      if (!aim(ray, origin, direction)) return false;
    }
    set_shear(ray.shear, origin, direction);
    ray.instance = &instance;
    ray.instance_slot = ray.slot;
    ray.bottom_climb = abi::kBvhNone;
    set_level(ray, bvh);
    return true;
  }

  /// Visits an instance, a leaf of boxes or the end of a level.
  bool step_elsewhere(Ray& ray) {
    if (ray.slot != kEndSlot) {
      if (!ray.bvh.has_leaf(ray.child)) fail_damaged(ray.bvh.address());
      if (ray.instance == nullptr) {
        if (enter_instance(ray)) return true;
      } else if (!visit_boxes(ray, 0)) {
        return false;
      }
    } else if (ray.instance == nullptr) {
      if (ray.top_climb == abi::kBvhNone || !climb(ray, ray.top_climb)) return false;
    } else if (ray.bottom_climb == abi::kBvhNone || !climb(ray, ray.bottom_climb)) {
      if (ray.height == 1 && ray.top_climb == abi::kBvhNone) return false;
      if (ray.instance->reserved != abi::kInstanceIsUnmoved) aim(ray, ray.origin, ray.direction);
      ray.instance = nullptr;
      ray.bvh = ray.top;
      ray.triangle_count = 0;
    }
    pop(ray);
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

  const TraversalCall& call_;
  Opened top_;
  Opened bottom_;
  uint32_t count_ = 0;
  /// A bit for each ray, by the kind of its next step.
  uint32_t at_nodes_ = 0;
  uint32_t at_triangles_ = 0;
  uint32_t elsewhere_ = 0;
  uint64_t rounds_ = 0;
  uint64_t round_limit_ = 0;
  std::array<Ray, 32> rays_;
};

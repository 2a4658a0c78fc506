#include "tests/bvh/world.h"

#include <bit>

#include "base/instruction_set.h"
#include "hw/abi/kernel.h"

namespace tachylite::runtime::ray {

Traversal best_traversal() {
  return best_instruction_set() == InstructionSet::avx2 ? traverse_with_avx2 : traverse_with_sse2;
}

uint64_t World::allocate(uint64_t size_bytes) {
  const uint64_t address = space_.device_memory.address + used_bytes_;
  used_bytes_ += align_up(size_bytes, 256);
  if (used_bytes_ > kMemoryBytes) throw std::bad_alloc();
  return address;
}

Geometry World::triangles(const std::vector<Corners>& list, bool opaque) {
  return {.data = upload(list), .stride_bytes = sizeof(Point), .opaque = opaque, .range = {uint32_t(list.size())}};
}

Geometry World::boxes(const std::vector<VkAabbPositionsKHR>& list, bool opaque) {
  return {.data = upload(list), .stride_bytes = sizeof list[0], .opaque = opaque, .range = {uint32_t(list.size())}};
}

Geometry World::instances(const std::vector<Instance>& list) {
  return {.data = upload(list), .range = {uint32_t(list.size())}};
}

Instance World::instance_of(uint64_t structure, uint32_t flags) {
  return {{{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}, 0, 0xff, 0, flags, structure};
}

uint64_t World::build(abi::BvhKind kind, const std::vector<Geometry>& geometries, bool fast, uint64_t source) {
  Build build = {.kind = kind,
                 .geometries = geometries,
                 .prefers_fast_build = fast,
                 .source = source,
                 .max_unpaired = max_unpaired_};
  const BuildSizes sizes = build_sizes(kind, primitive_count(build));
  build.destination = {allocate(sizes.structure_bytes), sizes.structure_bytes};
  build.scratch = allocate(sizes.scratch_bytes);
  // Nothing that was there before may show in the structure.
  std::memset(pointer_to<void>(build.destination.address), static_cast<int>(random_()), sizes.structure_bytes);
  run_builds({&build, 1}, space_, [&](uint32_t count, const std::function<void(uint32_t)>& task) {
    threads_->parallel_for(count, [&](uint32_t index, uint32_t) { task(index); });
  });
  EXPECT_LE(property_of(build.destination.address, Property::size, space_), sizes.structure_bytes);
  used_bytes_ = build.scratch - space_.device_memory.address;
  return build.destination.address;
}

uint64_t World::scene_of(const std::vector<Corners>& list, bool opaque, bool fast) {
  return build_top({instance_of(build(abi::BvhKind::triangles, {triangles(list, opaque)}, fast))});
}

std::string World::bytes_of(uint64_t structure) const {
  return {pointer_to<const char>(structure), property_of(structure, Property::size, space_)};
}

std::vector<Answer> World::trace(uint64_t structure, const std::vector<Ray>& rays, uint32_t lanes,
                                 Traversal traverse) const {
  std::vector<Answer> answers(rays.size());
  std::vector<uint32_t> exchange(size_t{abi::kExchangeWords} * lanes, 0xdeadbeef);
  const auto word = [&](uint32_t index, uint32_t lane) -> uint32_t& { return exchange[index * lanes + lane]; };
  const auto read_hit = [&](uint32_t first, uint32_t lane) {
    const auto real = [&](uint32_t index) { return std::bit_cast<float>(word(first + index, lane)); };
    const uint64_t instance =
        word(first + abi::kHitInstance, lane) | uint64_t{word(first + abi::kHitInstance + 1, lane)} << 32;
    Hit hit = {word(first, lane),
               real(abi::kHitT),
               real(abi::kHitU),
               real(abi::kHitV),
               word(first + abi::kHitPrimitive, lane),
               word(first + abi::kHitGeometry, lane),
               pointer_to<const abi::InstanceRecord>(instance)->index};
    if ((hit.flags & abi::kHitKindMask) == abi::kHitBox) hit.t = hit.u = hit.v = 0;
    return hit;
  };

  for (size_t first = 0; first < rays.size(); first += lanes) {
    const auto count = static_cast<uint32_t>(std::min<size_t>(lanes, rays.size() - first));
    for (uint32_t lane = 0; lane < count; ++lane) {
      const Ray& ray = rays[first + lane];
      const auto floats = std::bit_cast<std::array<uint32_t, 10>>(ray);
      word(abi::kRayStructure, lane) = static_cast<uint32_t>(structure);
      word(abi::kRayStructure + 1, lane) = static_cast<uint32_t>(structure >> 32);
      word(abi::kRayFlags, lane) = ray.flags;
      word(abi::kRayCullMask, lane) = ray.cull_mask;
      for (uint32_t index = 0; index < 8; ++index) word(abi::kRayOrigin + index, lane) = floats[index];
      for (uint32_t index = 0; index < abi::kRayCursorWords; ++index) word(abi::kRayCursor + index, lane) = 0;
    }
    for (uint64_t going = low_bits(count); going != 0;) {
      traverse({exchange.data(), going, lanes, space_.device_memory});
      for (uint32_t lane = 0; lane < count; ++lane) {
        if ((going >> lane & 1) == 0) continue;
        Answer& answer = answers[first + lane];
        if (word(abi::kRayClosest, lane) != abi::kHitNone) {
          answer.closest = read_hit(abi::kRayClosest, lane);
          word(abi::kRayTMax, lane) = word(abi::kRayClosest + uint32_t{abi::kHitT}, lane);
        }
        if (word(abi::kRayCandidate, lane) == abi::kHitNone) {
          going ^= uint64_t{1} << lane;
        } else {
          answer.candidates.push_back(read_hit(abi::kRayCandidate, lane));
        }
      }
    }
  }
  return answers;
}

std::vector<Corners> World::soup(size_t count, float size) {
  std::vector<Corners> list(count);
  for (Corners& corners : list) {
    const Point centre = point(1);
    for (Point& corner : corners) {
      corner = point(size);
      for (size_t axis = 0; axis < 3; ++axis) corner[axis] += centre[axis];
    }
  }
  return list;
}

std::vector<Ray> World::rays(size_t count) {
  std::vector<Ray> list(count);
  for (size_t index = 0; index < count; ++index) {
    list[index] = {point(1), point(1)};
    if (index % 16 == 0 || index % 16 >= 8) continue;
    for (size_t axis = 0; axis < 3; ++axis) {
      list[index].origin[axis] = list[index - 1].origin[axis] + between(-0.004F, 0.004F);
      list[index].direction[axis] = list[index - 1].direction[axis] + between(-0.004F, 0.004F);
    }
  }
  return list;
}

}  // namespace tachylite::runtime::ray

#include "runtime/ray/build.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "runtime/ray/tree.h"

namespace tachylite::runtime::ray {
namespace {

using abi::BvhKind;

/// Areas of boxes within this, times a count of primitives, are finite. It bounds only what guides the splits.
constexpr float kReferenceLimit = 0x1p40F;
constexpr uint64_t kScratchAlignment = 64;

uint64_t nodes_offset_bytes(BvhKind kind, uint64_t primitive_count) {
  return align_up(sizeof(abi::BvhHeader) + primitive_count * bvh_primitive_bytes(kind), alignof(abi::BvhNode));
}

Float4 with_id(Float4 corner, uint32_t id) {
  const Int4 xyz = reinterpret_cast<Int4>(clamp(corner, kReferenceLimit)) & Int4{-1, -1, -1, 0};
  return reinterpret_cast<Float4>(xyz | Int4{0, 0, 0, static_cast<int32_t>(id)});
}

class Builder {
 public:
  Builder(const Build& build, const AddressSpace& space, const ParallelFor& parallel_for)
      : build_(build),
        space_(space),
        parallel_for_(parallel_for),
        header_(*pointer_to<abi::BvhHeader>(build.destination.address)) {
    const uint32_t most = build.kind == BvhKind::instances ? abi::kMaxBvhInstances : abi::kMaxBvhPrimitives;
    if (primitive_count(build) > most || build.geometries.size() > abi::kLeafGeometryMask + 1) {
      fail("an acceleration structure may have at most {} primitives, in {} geometries", most,
           abi::kLeafGeometryMask + 1);
    }
    inputs_.reserve(build.geometries.size());
    for (const Geometry& geometry : build.geometries) {
      inputs_.emplace_back(geometry, inputs_.size(), build.kind, space);
      count_ += geometry.range.primitiveCount;
      ends_.push_back(count_);
    }
  }

  void run() {
    if (build_.source != 0) {
      take_tree();
    } else {
      make_tree();
    }
    fit_tree(tree(), inputs_, space_, parallel_for_);
  }

 private:
  Tree tree() const {
    return {header_, pointer_to<uint32_t>(build_.destination.address + sizeof header_),
            pointer_to<abi::BvhNode>(build_.destination.address + header_.nodes_offset_bytes)};
  }

  abi::InstanceRecord* instances() const { return reinterpret_cast<abi::InstanceRecord*>(&header_ + 1); }

  void take_tree() {
    const abi::BvhHeader& source = header_at(build_.source, space_.device_memory);
    if (source.kind != build_.kind || (source.kind == BvhKind::instances && source.primitive_count != count_)) {
      fail("an update must keep an acceleration structure's type of geometry and number of primitives");
    }
    copy_structure(build_.source, build_.destination, space_);
    write_instances();
  }

  void make_tree() {
    const BuildSizes sizes = build_sizes(build_.kind, count_);
    if (sizes.structure_bytes > build_.destination.size_bytes) {
      fail("an acceleration structure of {} primitives needs {} bytes, and was created with {}", count_,
           sizes.structure_bytes, build_.destination.size_bytes);
    }
    if (count_ != 0) space_.check(build_.scratch, sizes.scratch_bytes, "scratch memory");
    write_instances();
    auto* const references = pointer_to<Reference>(align_up(build_.scratch, kScratchAlignment));
    const Group all = gather(references);
    const bool in_pairs = build_.kind != BvhKind::instances && all.count > build_.max_unpaired;
    const SplitterInput input = {references, references + count_, all, leaf_size(build_.kind), in_pairs};

    std::memset(&header_, 0, sizeof header_);
    header_.kind = build_.kind;
    header_.place_shift = in_pairs ? 1 : 0;
    header_.primitive_count = build_.kind == BvhKind::instances ? count_ : input.all.count;
    header_.nodes_offset_bytes = nodes_offset_bytes(build_.kind, header_.primitive_count);
    auto* const bytes = reinterpret_cast<std::byte*>(&header_);
    std::fill(bytes + sizeof header_ + uint64_t{header_.primitive_count} * bvh_primitive_bytes(build_.kind),
              bytes + header_.nodes_offset_bytes, std::byte{0});

    const std::unique_ptr<Splitter> splitter =
        build_.prefers_fast_build ? make_morton_splitter(input, parallel_for_) : make_surface_area_splitter(input);
    header_.node_count = grow_tree(tree(), *splitter, input.all, parallel_for_);
    header_.size_bytes = header_.nodes_offset_bytes + uint64_t{header_.node_count} * sizeof(abi::BvhNode);
    header_.magic = abi::kBvhMagic;
  }

  void write_instances() const {
    if (build_.kind != BvhKind::instances) return;
    if (inputs_.size() > 1) fail("a top-level acceleration structure has one geometry, not {}", inputs_.size());
    for_each_chunk(parallel_for_, 0, count_, [&](uint32_t, uint32_t begin, uint32_t end) {
      for (uint32_t index = begin; index < end; ++index) instances()[index] = inputs_[0].instance(index);
    });
  }

  /// Lists the active primitives.
  Group gather(Reference* references) const {
    std::vector<Group> chunks(divide_rounding_up(count_, kChunkPrimitives));
    for_each_chunk(parallel_for_, 0, count_, [&](uint32_t chunk, uint32_t begin, uint32_t end) {
      chunks[chunk] = gather_chunk(references, begin, end);
    });
    Group all = {.centres = Box::empty()};
    for (const Group& chunk : chunks) {
      if (chunk.first != all.count) std::copy_n(references + chunk.first, chunk.count, references + all.count);
      all.count += chunk.count;
      all.centres.add(chunk.centres);
    }
    return all;
  }

  Group gather_chunk(Reference* references, uint32_t begin, uint32_t end) const {
    Reference* out = references + begin;
    Box centres = Box::empty();
    size_t geometry = std::ranges::upper_bound(ends_, begin) - ends_.begin();
    for (uint32_t next = begin; next < end; next = ends_[geometry++]) {
      const Input& input = inputs_[geometry];
      const uint32_t first = ends_[geometry] - input.count();
      const uint32_t stop = std::min(end, ends_[geometry]) - first;
      for (uint32_t primitive = next - first; primitive < stop; ++primitive) {
        const Box box = bounds(input, primitive);
        if (box.is_empty()) continue;
        *out = {with_id(box.lower, primitive | abi::kLeafIdTag), with_id(box.upper, input.id())};
        centres.add(out++->centre2());
      }
    }
    return {.first = begin, .count = static_cast<uint32_t>(out - references - begin), .centres = centres};
  }

  Box bounds(const Input& input, uint32_t primitive) const {
    if (build_.kind == BvhKind::triangles) return bounds_of(input.triangle(primitive));
    return build_.kind == BvhKind::boxes ? input.box(primitive) : bounds_of(instances()[primitive], space_);
  }

  const Build& build_;
  const AddressSpace& space_;
  const ParallelFor& parallel_for_;
  abi::BvhHeader& header_;
  std::vector<Input> inputs_;
  /// How many primitives there are up to the end of each geometry.
  std::vector<uint32_t> ends_;
  uint32_t count_ = 0;
};

}  // namespace

BuildSizes build_sizes(BvhKind kind, uint64_t primitive_count) {
  return {nodes_offset_bytes(kind, primitive_count) + max_node_count(kind, primitive_count) * sizeof(abi::BvhNode),
          2 * primitive_count * sizeof(Reference) + kScratchAlignment};
}

uint64_t primitive_count(const Build& build) {
  uint64_t count = 0;
  for (const Geometry& geometry : build.geometries) count += geometry.range.primitiveCount;
  return count;
}

void run_builds(std::span<const Build> builds, const AddressSpace& space, const ParallelFor& parallel_for) {
  uint64_t total = 0;
  for (const Build& build : builds) total += primitive_count(build);
  // The threads share a build that is a good part of the work, and take the others whole.
  std::vector<const Build*> small;
  for (const Build& build : builds) {
    if (primitive_count(build) > std::max<uint64_t>(kChunkPrimitives, total / 32)) {
      Builder(build, space, parallel_for).run();
    } else {
      small.push_back(&build);
    }
  }
  const ParallelFor in_turn = [](uint32_t count, const std::function<void(uint32_t)>& task) {
    for (uint32_t index = 0; index < count; ++index) task(index);
  };
  parallel_for(small.size(), [&](uint32_t index) { Builder(*small[index], space, in_turn).run(); });
}

}  // namespace tachylite::runtime::ray

// Splits by the surface area heuristic: sorts centres into bins along each axis, and takes the cheapest plane.
#include <algorithm>
#include <bit>
#include <vector>

#include "runtime/ray/splitter.h"

namespace tachylite::runtime::ray {
namespace {

constexpr uint32_t kMaxBins = 32;
/// Above this, a pass to find the exact bounds of the centres costs more than it gains.
constexpr uint32_t kExactCentresCount = 512;

/// Where the bins lie.
struct Grid {
  Grid(const Box& centres, uint32_t count)
      : bins(count >= 1024 ? kMaxBins : std::min(4 + count / 12, kMaxBins / 2)), origin(centres.lower) {
    const Float4 extent = (centres.upper - centres.lower) * Float4{1, 1, 1, 0};
    scale = extent > 0x1p-100F ? static_cast<float>(bins) / extent : splat4(0);
  }

  Float4 position(const Reference& reference) const { return (reference.centre2() - origin) * scale; }

  uint32_t bins;
  Float4 origin;
  Float4 scale;
};

struct Bins {
  void fill(const Grid& grid, const Reference* begin, const Reference* end) {
    for (uint32_t bin = 0; bin < grid.bins; ++bin) {
      boxes[bin] = {Box::empty(), Box::empty(), Box::empty()};
      counts[bin] = {};
    }
    const Grid local = grid;
    const Float4 last = splat4(static_cast<float>(grid.bins - 1));
    for (const Reference* next = begin; next != end; ++next) {
      const Reference reference = *next;
      const Int4 bin = __builtin_convertvector(min(max(local.position(reference), splat4(0)), last), Int4);
      add(static_cast<uint32_t>(bin[0]), 0, reference);
      add(static_cast<uint32_t>(bin[1]), 1, reference);
      add(static_cast<uint32_t>(bin[2]), 2, reference);
    }
  }

  void add(size_t bin, size_t axis, const Reference& reference) {
    boxes[bin][axis] = {min(reference.lower, boxes[bin][axis].lower), max(reference.upper, boxes[bin][axis].upper)};
    ++counts[bin][axis];
  }

  void merge(const Bins& other, uint32_t bins) {
    for (uint32_t bin = 0; bin < bins; ++bin) {
      for (size_t axis = 0; axis < 3; ++axis) {
        boxes[bin][axis].add(other.boxes[bin][axis]);
        counts[bin][axis] += other.counts[bin][axis];
      }
    }
  }

  uint32_t count_below(uint32_t plane, uint32_t axis) const {
    uint32_t count = 0;
    for (uint32_t bin = 0; bin < plane; ++bin) count += counts[bin][axis];
    return count;
  }

  std::array<std::array<Box, 3>, kMaxBins> boxes;
  std::array<std::array<int32_t, 4>, kMaxBins> counts;
};

/// The bins on one side of a plane, along all three axes at once.
class Sweep {
 public:
  explicit Sweep(uint32_t leaf_size) : leaf_shift_(std::countr_zero(leaf_size)) {}

  /// Takes in one more bin, and gives the side's cost on each axis: NaN where it has nothing.
  Float4 add(const Bins& bins, uint32_t bin) {
    x_.add(bins.boxes[bin][0]);
    y_.add(bins.boxes[bin][1]);
    z_.add(bins.boxes[bin][2]);
    counts_ += std::bit_cast<Int4>(bins.counts[bin]);
    const Float4 x = x_.upper - x_.lower;
    const Float4 y = y_.upper - y_.lower;
    const Float4 z = z_.upper - z_.lower;
    const Float4 low = _mm_unpacklo_ps(x, y);
    const Float4 width = __builtin_shufflevector(low, z, 0, 1, 4, 4);
    const Float4 height = __builtin_shufflevector(low, z, 2, 3, 5, 5);
    const Float4 depth = __builtin_shufflevector(Float4{_mm_unpackhi_ps(x, y)}, z, 0, 1, 6, 6);
    // A leaf costs the same however full it is.
    const Int4 leaves = (counts_ + ((1 << leaf_shift_) - 1)) >> leaf_shift_;
    return (width * (height + depth) + height * depth) * __builtin_convertvector(leaves, Float4);
  }

 private:
  int leaf_shift_;
  Box x_ = Box::empty();
  Box y_ = Box::empty();
  Box z_ = Box::empty();
  Int4 counts_{};
};

struct Plane {
  uint32_t axis = 0;
  /// The first bin above it; 0 if no plane divides the primitives.
  uint32_t bin = 0;
};

Plane cheapest_plane(const Bins& bins, uint32_t bin_count, uint32_t leaf_size) {
  std::array<Float4, kMaxBins> above;
  Sweep down(leaf_size);
  for (uint32_t bin = bin_count - 1; bin > 0; --bin) above[bin] = down.add(bins, bin);
  Sweep up(leaf_size);
  Float4 costs = splat4(kInfinity);
  Int4 planes{};
  for (uint32_t bin = 1; bin < bin_count; ++bin) {
    const Float4 cost = up.add(bins, bin - 1) + above[bin];
    planes = cost < costs ? Int4{} + static_cast<int32_t>(bin) : planes;
    costs = min(cost, costs);
  }
  uint32_t axis = costs[1] < costs[0] ? 1 : 0;
  axis = costs[2] < costs[axis] ? 2 : axis;
  return {axis, static_cast<uint32_t>(planes[axis])};
}

/// Keeps the references' order, and has no branch to mispredict.
void partition(const Grid& grid, Plane plane, const Reference* begin, const Reference* end, Reference* below,
               Reference* above) {
  const Grid local = grid;
  Float4 threshold = splat4(-kInfinity);
  threshold[plane.axis] = static_cast<float>(plane.bin);
  for (const Reference* next = begin; next != end; ++next) {
    const Reference reference = *next;
    const size_t is_below = _mm_movemask_ps(_mm_cmplt_ps(local.position(reference), threshold)) >> plane.axis;
    *(below + ((above - below) & static_cast<ptrdiff_t>(is_below - 1))) = reference;
    below += is_below;
    above += is_below ^ 1;
  }
}

Box centres_of(const Reference* begin, const Reference* end) {
  Box centres = Box::empty();
  for (const Reference* next = begin; next != end; ++next) centres.add(next->centre2());
  return centres;
}

class SurfaceAreaSplitter final : public Splitter {
 public:
  explicit SurfaceAreaSplitter(const SplitterInput& input)
      : sides_{input.references, input.spare}, leaf_size_(input.leaf_size), in_pairs_(input.in_pairs) {}

  bool split(const Group& group, const ParallelFor* parallel_for, Split& out) override {
    if (group.count > kExactCentresCount && split_within(group, group.centres, parallel_for, out)) return true;
    const Reference* const begin = sides_[group.side] + group.first;
    return split_within(group, centres_of(begin, begin + group.count), parallel_for, out);
  }

  void write_ids(const Group& group, uint32_t* rows) const override {
    const Reference* const references = sides_[group.side] + group.first;
    for (uint32_t index = 0; index < group.count; ++index) {
      rows[index] = id_in(references[index].lower);
      rows[group.count + index] = id_in(references[index].upper);
    }
  }

 private:
  bool split_within(const Group& group, const Box& centres, const ParallelFor* parallel_for, Split& out) const {
    const Grid grid(centres, group.count);
    if (xyz_bits(grid.scale != 0) == 0) return false;
    const Reference* const from = sides_[group.side];
    Reference* const to = sides_[group.side ^ 1] + group.first;

    Bins bins;
    std::unique_ptr<Bins[]> chunks;
    const uint32_t chunk_count = divide_rounding_up(group.count, kChunkPrimitives);
    if (parallel_for == nullptr) {
      bins.fill(grid, from + group.first, from + group.first + group.count);
    } else {
      chunks = std::make_unique_for_overwrite<Bins[]>(chunk_count);
      for_each_chunk(*parallel_for, group.first, group.count, [&](uint32_t chunk, uint32_t begin, uint32_t end) {
        chunks[chunk].fill(grid, from + begin, from + end);
      });
      bins = chunks[0];
      for (uint32_t chunk = 1; chunk < chunk_count; ++chunk) bins.merge(chunks[chunk], grid.bins);
    }
    const Plane plane = cheapest_plane(bins, grid.bins, leaf_size_);
    if (plane.bin == 0) return false;

    const uint32_t count_below = bins.count_below(plane.bin, plane.axis);
    if (parallel_for == nullptr) {
      partition(grid, plane, from + group.first, from + group.first + group.count, to, to + count_below);
    } else {
      std::vector<uint32_t> below_before(chunk_count);
      for (uint32_t chunk = 1; chunk < chunk_count; ++chunk) {
        below_before[chunk] = below_before[chunk - 1] + chunks[chunk - 1].count_below(plane.bin, plane.axis);
      }
      for_each_chunk(*parallel_for, group.first, group.count, [&](uint32_t chunk, uint32_t begin, uint32_t end) {
        const uint32_t above_before = chunk * kChunkPrimitives - below_before[chunk];
        partition(grid, plane, from + begin, from + end, to + below_before[chunk], to + count_below + above_before);
      });
    }

    Box below = Box::empty();
    Box above = Box::empty();
    for (uint32_t bin = 0; bin < plane.bin; ++bin) below.add(bins.boxes[bin][plane.axis]);
    for (uint32_t bin = plane.bin; bin < grid.bins; ++bin) above.add(bins.boxes[bin][plane.axis]);
    const auto half = [&](uint32_t first, uint32_t count, const Box& bounds) {
      const Box within = {max(centres.lower, bounds.lower * 2), min(centres.upper, bounds.upper * 2)};
      return Group{first, count, bounds.half_area(), group.side ^ 1, within};
    };
    out = {{half(group.first, count_below, below), half(group.first + count_below, group.count - count_below, above)},
           plane.axis};
    if (in_pairs_) keep_pairs(out);
    return true;
  }

  /// Moves the primitives that are nearest to the plane across it.
  void keep_pairs(Split& split) const {
    auto& [below, above] = split.halves;
    const uint32_t wanted = between_pairs(below.count, below.count + above.count);
    Reference* const references = sides_[below.side];
    const auto height = [&](const Reference& reference) { return reference.centre2()[split.axis]; };
    for (; below.count < wanted; ++below.count, ++above.first, --above.count) {
      const std::span others(references + above.first, above.count);
      std::swap(others.front(), *std::ranges::min_element(others, {}, height));
      below.centres.add(others.front().centre2());
    }
    for (; below.count > wanted; --below.count, --above.first, ++above.count) {
      const std::span others(references + below.first, below.count);
      std::swap(others.back(), *std::ranges::max_element(others, {}, height));
      above.centres.add(others.back().centre2());
    }
  }

  std::array<Reference*, 2> sides_;
  uint32_t leaf_size_;
  bool in_pairs_;
};

}  // namespace

std::unique_ptr<Splitter> make_surface_area_splitter(const SplitterInput& input) {
  return std::make_unique<SurfaceAreaSplitter>(input);
}

}  // namespace tachylite::runtime::ray

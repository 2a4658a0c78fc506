// Sorts primitives along a Morton curve, and splits a group where the highest bit of its codes changes.
#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "runtime/ray/splitter.h"

namespace tachylite::runtime::ray {
namespace {

/// A key is a code above a reference's index.
using Key = uint64_t;
constexpr uint32_t kAxisBits = 10;
constexpr uint32_t kCodeShift = 32;
constexpr uint32_t kDigits = 1 << kAxisBits;
/// Fewer keys than this are sorted faster by comparing them.
constexpr uint32_t kRadixSortCount = 256;
/// The sort has a table of digits for each of its parts, so it has few.
constexpr uint32_t kMaxSortParts = 32;

/// The cells of a cube around the centres. Cells of another shape would give long, thin boxes.
class Curve {
 public:
  explicit Curve(const Box& centres) : origin_(centres.lower) {
    const float extent = largest_of_xyz(centres.upper - centres.lower)[0];
    scale_ = extent > 0x1p-100F ? kDigits / extent : 0;
  }

  Key key(const Reference& reference, uint32_t index) const {
    const Float4 position = (reference.centre2() - origin_) * scale_;
    Int4 bits = __builtin_convertvector(min(max(position, splat4(0)), splat4(kDigits - 1)), Int4);
    bits = (bits | bits << 16) & 0x030000ff;
    bits = (bits | bits << 8) & 0x0300f00f;
    bits = (bits | bits << 4) & 0x030c30c3;
    bits = (bits | bits << 2) & 0x09249249;
    return static_cast<Key>(bits[0] | bits[1] << 1 | bits[2] << 2) << kCodeShift | index;
  }

 private:
  Float4 origin_;
  float scale_;
};

/// Sorts by one digit of the code, and keeps the order of equal digits.
void sort_by_digit(const Key* from, Key* to, uint32_t count, uint32_t shift, const ParallelFor& parallel_for) {
  const uint32_t parts = std::min(divide_rounding_up(count, 4 * kChunkPrimitives), kMaxSortParts);
  const auto part_of = [&](uint64_t part) {
    return std::span(from + count * part / parts, from + count * (part + 1) / parts);
  };
  std::vector<std::array<uint32_t, kDigits>> places(parts);
  parallel_for(parts, [&](uint32_t part) {
    uint32_t* const counts = places[part].data();
    const uint32_t bits = shift;
    for (const Key key : part_of(part)) ++counts[(key >> bits) % kDigits];
  });
  uint32_t next = 0;
  for (uint32_t digit = 0; digit < kDigits; ++digit) {
    for (auto& part : places) next += std::exchange(part[digit], next);
  }
  parallel_for(parts, [&](uint32_t part) {
    uint32_t* const place = places[part].data();
    const uint32_t bits = shift;
    for (const Key key : part_of(part)) to[place[(key >> bits) % kDigits]++] = key;
  });
}

class MortonSplitter final : public Splitter {
 public:
  MortonSplitter(const SplitterInput& input, const ParallelFor& parallel_for)
      : references_(input.references), keys_(reinterpret_cast<Key*>(input.spare)), in_pairs_(input.in_pairs) {
    const uint32_t count = input.all.count;
    const Curve curve(input.all.centres);
    Key* other = keys_ + count;
    for_each_chunk(parallel_for, 0, count, [&](uint32_t, uint32_t begin, uint32_t end) {
      for (uint32_t index = begin; index < end; ++index) keys_[index] = curve.key(references_[index], index);
    });
    if (count < kRadixSortCount) {
      std::sort(keys_, keys_ + count);
      return;
    }
    for (uint32_t digit = 0; digit < 3; ++digit) {
      sort_by_digit(keys_, other, count, kCodeShift + digit * kAxisBits, parallel_for);
      std::swap(keys_, other);
    }
  }

  bool split(const Group& group, const ParallelFor*, Split& out) override {
    const std::span keys(keys_ + group.first, group.count);
    const auto differing_bits = [&] { return (keys.front() ^ keys.back()) >> kCodeShift; };
    if (differing_bits() == 0) sort_within_cell(keys);
    if (differing_bits() == 0) return false;

    const uint32_t bit = std::bit_width(differing_bits()) - 1;
    uint32_t below = 0;
    for (uint32_t left = group.count; left > 1; left -= left / 2) {
      below += left / 2 & (static_cast<uint32_t>(keys[below + left / 2] >> (kCodeShift + bit) & 1) - 1);
    }
    below = in_pairs_ ? between_pairs(below + 1, group.count) : below + 1;
    const auto half = [](uint32_t first, uint32_t count) {
      return Group{first, count, static_cast<float>(count), 0, {}};
    };
    out = {{half(group.first, below), half(group.first + below, group.count - below)}, bit % 3};
    return true;
  }

  void write_ids(const Group& group, uint32_t* rows) const override {
    for (uint32_t index = 0; index < group.count; ++index) {
      const Reference& reference = references_[static_cast<uint32_t>(keys_[group.first + index])];
      rows[index] = id_in(reference.lower);
      rows[group.count + index] = id_in(reference.upper);
    }
  }

 private:
  /// A detailed object in a large scene lies in one cell, and gets a curve of its own.
  void sort_within_cell(std::span<Key> keys) const {
    Box centres = Box::empty();
    for (const Key key : keys) centres.add(references_[static_cast<uint32_t>(key)].centre2());
    if (xyz_bits(centres.lower < centres.upper) == 0) return;
    const Curve curve(centres);
    for (Key& key : keys) key = curve.key(references_[static_cast<uint32_t>(key)], static_cast<uint32_t>(key));
    std::ranges::sort(keys);
  }

  const Reference* references_;
  Key* keys_;
  bool in_pairs_;
};

}  // namespace

std::unique_ptr<Splitter> make_morton_splitter(const SplitterInput& input, const ParallelFor& parallel_for) {
  return std::make_unique<MortonSplitter>(input, parallel_for);
}

}  // namespace tachylite::runtime::ray

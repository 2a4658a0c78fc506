// How a builder divides primitives. tree.cpp makes the nodes of what it decides.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "runtime/ray/box.h"
#include "runtime/ray/build.h"

namespace tachylite::runtime::ray {

/// A primitive's bounds, finite, with the ids that a leaf holds in the fourth lanes: its own below, its geometry's
/// above.
using Reference = Box;

/// Threads take primitives in chunks of this many. Nothing in a structure depends on which thread took which.
inline constexpr uint32_t kChunkPrimitives = 4096;

/// Calls `task(chunk, begin, end)` for each chunk of a range.
template <typename Task>
void for_each_chunk(const ParallelFor& parallel_for, uint32_t first, uint32_t count, const Task& task) {
  parallel_for(divide_rounding_up(count, kChunkPrimitives), [&](uint32_t chunk) {
    const uint32_t done = chunk * kChunkPrimitives;
    task(chunk, first + done, first + (count - done < kChunkPrimitives ? count : done + kChunkPrimitives));
  });
}

/// Primitives that lie together in the splitter's order.
struct Group {
  uint32_t first;
  uint32_t count;
  /// Of a node's groups, the heaviest is split first.
  float weight;
  /// Which of its two arrays the splitter has them in.
  uint32_t side;
  /// Holds each primitive's centre2().
  Box centres;
};

struct Split {
  /// Neither is empty. The first lies lower on the axis.
  std::array<Group, 2> halves;
  uint32_t axis;
};

/// Any number of threads may work on different groups.
class Splitter {
 public:
  virtual ~Splitter() = default;

  /// Gives false if it cannot tell the primitives apart. It uses `parallel_for` if there is one.
  virtual bool split(const Group& group, const ParallelFor* parallel_for, Split& out) = 0;
  /// Writes a row of the group's primitive ids, and then a row of their geometry ids.
  virtual void write_ids(const Group& group, uint32_t* rows) const = 0;
};

/// The references are the first half of scratch memory, and `spare` is the second. Both splitters start on side 0.
struct SplitterInput {
  Reference* references;
  Reference* spare;
  Group all;
  uint32_t leaf_size;
  /// Splits must be `between_pairs`.
  bool in_pairs;
};

/// The size of a first half, near to `below`, that is even and leaves at least two in the second.
inline uint32_t between_pairs(uint32_t below, uint32_t count) { return std::min(below + 1, count - 2) / 2 * 2; }

std::unique_ptr<Splitter> make_surface_area_splitter(const SplitterInput& input);
std::unique_ptr<Splitter> make_morton_splitter(const SplitterInput& input, const ParallelFor& parallel_for);

inline uint32_t id_in(Float4 corner) { return static_cast<uint32_t>(reinterpret_cast<Int4>(corner)[3]); }

}  // namespace tachylite::runtime::ray

// What one thread gathers for the profile, with no lock, until its command buffer ends.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "runtime/inspect/work.h"

namespace tachylite::runtime::inspect {

/// Calls of one kernel for one command, each soon after the last.
struct Slice {
  const Work* work;
  uint32_t kernel;
  uint32_t calls;
  uint64_t invocations;
  uint64_t start_ns;
  uint64_t end_ns;
  uint64_t busy_ns;
};

struct Timings {
  static constexpr uint64_t kLongestGapNs = 100'000;

  std::vector<Slice> slices;

  void add_call(const Work* work, uint32_t kernel, uint32_t invocations, uint64_t start_ns, uint64_t end_ns) {
    if (slices.empty() || slices.back().work != work || slices.back().kernel != kernel ||
        start_ns - slices.back().end_ns > kLongestGapNs) {
      slices.push_back({work, kernel, 0, 0, start_ns, 0, 0});
    }
    Slice& slice = slices.back();
    ++slice.calls;
    slice.invocations += invocations;
    slice.end_ns = end_ns;
    slice.busy_ns += end_ns - start_ns;
  }
};

/// How often subgroups reached a probe, and how many lanes they had in all.
struct Visits {
  uint64_t subgroups = 0;
  uint64_t lanes = 0;
};

enum HeatLayer : uint32_t { kOverdraw, kCost, kBvhSteps, kHeatLayers };
using HeatPixel = std::array<uint32_t, kHeatLayers>;

inline constexpr uint32_t kHeatTileSize = 16;
/// Heat maps stop at this x and y.
inline constexpr uint32_t kMaxHeatSize = 8192;
using HeatTile = std::array<HeatPixel, kHeatTileSize * kHeatTileSize>;

struct Counts {
  /// By site.
  std::vector<Visits> visits;
  /// By pass or command, row and column.
  std::map<std::tuple<const Work*, uint32_t, uint32_t>, HeatTile> heat;

  /// Null outside the map.
  HeatPixel* pixel(const Work* work, uint32_t x, uint32_t y) {
    if (work == nullptr || x >= kMaxHeatSize || y >= kMaxHeatSize) return nullptr;
    const std::tuple key(work->pass != nullptr ? work->pass : work, y / kHeatTileSize, x / kHeatTileSize);
    if (heat.empty() || key != last_key_) last_tile_ = &heat[key];
    last_key_ = key;
    return &(*last_tile_)[y % kHeatTileSize * kHeatTileSize + x % kHeatTileSize];
  }

 private:
  std::tuple<const Work*, uint32_t, uint32_t> last_key_;
  HeatTile* last_tile_ = nullptr;
};

}  // namespace tachylite::runtime::inspect

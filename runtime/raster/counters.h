// Where draws add up what the active queries ask for.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "compiler/ir/shader_info.h"

namespace tachylite::runtime {

/// One for each bit of VkQueryPipelineStatisticFlags.
inline constexpr uint32_t kStatisticCount = 13;

/// Each is null unless a query wants it.
struct Counters {
  /// Samples that pass the tests.
  uint64_t* samples = nullptr;
  /// All kStatisticCount of them.
  uint64_t* statistics = nullptr;
  uint64_t* mesh_primitives = nullptr;
  /// By stream.
  std::array<uint64_t*, ir::kMaxStreams> generated{};
  /// By stream, two: the primitives that transform feedback wrote, and those that it was given.
  std::array<uint64_t*, ir::kMaxStreams> feedback{};

  bool operator==(const Counters&) const = default;

  /// Any thread may call these.
  static void add(uint64_t* counter, uint64_t count) {
    if (counter != nullptr) std::atomic_ref(*counter).fetch_add(count, std::memory_order_relaxed);
  }
  void add(VkQueryPipelineStatisticFlagBits statistic, uint64_t count) const {
    if (statistics != nullptr) add(statistics + std::countr_zero(static_cast<uint32_t>(statistic)), count);
  }
};

inline constexpr Counters kNoCounters;

}  // namespace tachylite::runtime

#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/queue/sync.h"
#include "runtime/raster/counters.h"

namespace tachylite::runtime {

struct Query {
  /// 1 once the values are final. Until then only the queue that runs the query touches them.
  Timeline available = 0;
  std::array<uint64_t, kStatisticCount> values{};
  /// A bit for each of the values that are its result.
  uint32_t reported = 1;
};

/// Writes results in the layout of vkGetQueryPoolResults, without waiting. Returns whether all were available.
bool write_query_results(std::span<const Query> queries, std::byte* destination, uint64_t stride_bytes,
                         VkQueryResultFlags flags);

void reset_queries(std::span<Query> queries);

}  // namespace tachylite::runtime

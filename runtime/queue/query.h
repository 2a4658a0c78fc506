#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/queue/sync.h"

namespace tachylite::runtime {

/// An occlusion query or a timestamp.
struct Query {
  /// 1 once the value is final. Until then only the queue that runs the query touches the value.
  Timeline available = 0;
  uint64_t value = 0;
};

/// Writes results in the layout of vkGetQueryPoolResults, without waiting. Returns whether all were available.
bool write_query_results(std::span<const Query> queries, std::byte* destination, uint64_t stride_bytes,
                         VkQueryResultFlags flags);

void reset_queries(std::span<Query> queries);

}  // namespace tachylite::runtime

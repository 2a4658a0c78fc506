#include "runtime/queue/query.h"

#include <bit>
#include <cstring>

namespace tachylite::runtime {

bool write_query_results(std::span<const Query> queries, std::byte* destination, uint64_t stride_bytes,
                         VkQueryResultFlags flags) {
  // Copying the low bytes lets a 32-bit result wrap, which is one of the two behaviours that Vulkan allows.
  const size_t word_bytes = (flags & VK_QUERY_RESULT_64_BIT) != 0 ? 8 : 4;
  bool all_available = true;
  for (const Query& query : queries) {
    const uint64_t available = query.available;
    std::byte* word = destination;
    for (uint32_t left = query.reported; left != 0; left &= left - 1, word += word_bytes) {
      // A partial result may be anything from zero to the final one.
      const uint64_t value = available != 0 ? query.values[std::countr_zero(left)] : 0;
      if (available != 0 || (flags & VK_QUERY_RESULT_PARTIAL_BIT) != 0) std::memcpy(word, &value, word_bytes);
    }
    if ((flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0) std::memcpy(word, &available, word_bytes);
    all_available = all_available && available != 0;
    destination += stride_bytes;
  }
  return all_available;
}

void reset_queries(std::span<Query> queries) {
  for (Query& query : queries) query.available = 0;
}

}  // namespace tachylite::runtime

#include <algorithm>

#include "icd/acceleration_structure.h"
#include "icd/buffer.h"
#include "icd/command_buffer.h"
#include "icd/device.h"
#include "icd/entry_points.h"
#include "icd/errors.h"
#include "runtime/ray/commands.h"

namespace tachylite::icd {

namespace {

uint32_t reported_values(const VkQueryPoolCreateInfo& info) {
  if (structure_property(info.queryType)) return 0b1;
  switch (info.queryType) {
    case VK_QUERY_TYPE_OCCLUSION:
    case VK_QUERY_TYPE_TIMESTAMP:
    case VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT:
    case VK_QUERY_TYPE_MESH_PRIMITIVES_GENERATED_EXT: return 0b1;
    case VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT: return 0b11;
    case VK_QUERY_TYPE_PIPELINE_STATISTICS: return info.pipelineStatistics & ((1U << runtime::kStatisticCount) - 1);
    default: fail("queries of VkQueryType {} are not supported", static_cast<int>(info.queryType));
  }
}

uint32_t checked_stream(uint32_t stream) {
  if (stream >= ir::kMaxStreams) fail("there is no vertex stream {}", stream);
  return stream;
}

}  // namespace

class QueryPool : public Object {
 public:
  // Under multiview one query takes several slots. The spare ones hold an application's miscount.
  explicit QueryPool(const VkQueryPoolCreateInfo& info)
      : type_(info.queryType), count_(info.queryCount), queries_(size_t{info.queryCount} + abi::kMaxViews) {
    const uint32_t reported = reported_values(info);
    for (runtime::Query& query : queries_) query.reported = reported;
  }

  VkQueryType type() const { return type_; }
  std::span<runtime::Query> queries(uint32_t first, uint32_t count) {
    if (uint64_t{first} + count > count_) fail("{} queries from {} on pass the pool's {}", count, first, count_);
    return std::span(queries_).subspan(first, count);
  }
  runtime::Query* query(uint32_t index) { return queries(index, 1).data(); }

 private:
  VkQueryType type_;
  uint32_t count_;
  std::vector<runtime::Query> queries_;
};

VkResult api::CreateQueryPool(Device& device, const VkQueryPoolCreateInfo* info, const VkAllocationCallbacks* callbacks,
                              VkQueryPool* out) {
  return create_object(device, callbacks, out, *info);
}

void api::DestroyQueryPool(Device& device, QueryPool* pool, const VkAllocationCallbacks* callbacks) {
  destroy_object(device, callbacks, pool);
}

void api::ResetQueryPool(Device&, QueryPool* pool, uint32_t first, uint32_t count) {
  runtime::reset_queries(pool->queries(first, count));
}

VkResult api::GetQueryPoolResults(Device& device, QueryPool* pool, uint32_t first, uint32_t count, size_t, void* data,
                                  VkDeviceSize stride, VkQueryResultFlags flags) {
  const std::span<const runtime::Query> queries = pool->queries(first, count);
  const auto ready = [&] {
    return (flags & VK_QUERY_RESULT_WAIT_BIT) == 0 ||
           std::ranges::all_of(queries, [](const runtime::Query& query) { return query.available != 0; });
  };
  const VkResult waited = to_result(device.synchronizer().wait_on_host(ready, runtime::Monitor::kForever));
  if (waited != VK_SUCCESS) return waited;
  return runtime::write_query_results(queries, static_cast<std::byte*>(data), stride, flags) ? VK_SUCCESS
                                                                                             : VK_NOT_READY;
}

void api::CmdResetQueryPool(CommandBuffer& commands, QueryPool* pool, uint32_t first, uint32_t count) {
  commands.record(command::ResetQueries{pool->queries(first, count)});
}

void api::CmdBeginQueryIndexedEXT(CommandBuffer& commands, QueryPool* pool, uint32_t query, VkQueryControlFlags,
                                  uint32_t stream) {
  commands.record(command::BeginQuery{pool->query(query), pool->type(), checked_stream(stream)});
}

void api::CmdBeginQuery(CommandBuffer& commands, QueryPool* pool, uint32_t query, VkQueryControlFlags flags) {
  CmdBeginQueryIndexedEXT(commands, pool, query, flags, 0);
}

void api::CmdEndQueryIndexedEXT(CommandBuffer& commands, QueryPool* pool, uint32_t query, uint32_t stream) {
  commands.record(command::EndQuery{pool->query(query), pool->type(), checked_stream(stream)});
}

void api::CmdEndQuery(CommandBuffer& commands, QueryPool* pool, uint32_t query) {
  CmdEndQueryIndexedEXT(commands, pool, query, 0);
}

void api::CmdWriteTimestamp2(CommandBuffer& commands, VkPipelineStageFlags2, QueryPool* pool, uint32_t query) {
  commands.record(command::WriteTimestamp{pool->query(query)});
}

void api::CmdWriteTimestamp(CommandBuffer& commands, VkPipelineStageFlagBits stage, QueryPool* pool, uint32_t query) {
  CmdWriteTimestamp2(commands, stage, pool, query);
}

void api::CmdWriteAccelerationStructuresPropertiesKHR(CommandBuffer& commands, uint32_t count,
                                                      const VkAccelerationStructureKHR* structures, VkQueryType type,
                                                      QueryPool* pool, uint32_t first) {
  for (uint32_t index = 0; index < count; ++index) {
    commands.record(command::WriteStructureProperty{from_handle(structures[index])->address(),
                                                    required_structure_property(type), pool->query(first + index)});
  }
}

void api::CmdCopyQueryPoolResults(CommandBuffer& commands, QueryPool* pool, uint32_t first, uint32_t count,
                                  Buffer* buffer, VkDeviceSize offset, VkDeviceSize stride, VkQueryResultFlags flags) {
  commands.record(command::CopyQueryResults{pool->queries(first, count), buffer->address(offset), stride, flags});
}

}  // namespace tachylite::icd

// What a queue can do. A command is a plain value; what it points to must live until it has run.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "runtime/image/image.h"
#include "runtime/queue/bound_state.h"
#include "runtime/queue/query.h"
#include "runtime/raster/render_targets.h"

namespace tachylite::runtime {

class CommandProcessor;
class CommandStream;

namespace command {

/// Serves for dynamic state, push constants, and the binding of buffers and descriptor sets.
struct SetState {
  StateRange range;
  const std::byte* bytes;
  void run(CommandProcessor& processor) const;
};

struct BindGraphicsPipeline {
  const DrawState* state;
  /// What the pipeline does not leave dynamic.
  std::span<const StateRange> ranges;
  void run(CommandProcessor& processor) const;
};

struct CallStream {
  const CommandStream* stream;
  void run(CommandProcessor& processor) const;
};

struct Dispatch {
  std::array<uint32_t, 3> base;
  std::array<uint32_t, 3> count;
  void run(CommandProcessor& processor) const;
};

struct DispatchIndirect {
  uint64_t address;
  void run(CommandProcessor& processor) const;
};

struct BeginRendering {
  RenderTargets targets;
  void run(CommandProcessor& processor) const;
};

struct EndRendering {
  void run(CommandProcessor& processor) const;
};

/// Outside a rendering each command is complete before the next begins, so only one inside needs this.
struct Barrier {
  void run(CommandProcessor& processor) const;
};

struct SetCondition {
  /// Of a word; 0 ends conditional rendering.
  uint64_t address;
  bool inverted;
  void run(CommandProcessor& processor) const;
};

struct DrawDirect {
  Draw draw;
  void run(CommandProcessor& processor) const;
};

struct DrawIndirect {
  enum class Kind : uint8_t { vertices, indices, meshes } kind;
  uint64_t address;
  uint32_t stride_bytes;
  uint32_t max_count;
  /// 0 where the count is `max_count`.
  uint64_t count_address;
  void run(CommandProcessor& processor) const;
};

/// As many vertices as transform feedback wrote.
struct DrawCaptured {
  /// All but its count.
  Draw draw;
  uint64_t counter_address;
  uint32_t skipped_bytes;
  uint32_t stride_bytes;
  void run(CommandProcessor& processor) const;
};

struct BeginFeedback {
  FeedbackCounters counters;
  void run(CommandProcessor& processor) const;
};

struct EndFeedback {
  FeedbackCounters counters;
  void run(CommandProcessor& processor) const;
};

struct ClearAttachment {
  VkClearAttachment attachment;
  VkClearRect rect;
  void run(CommandProcessor& processor) const;
};

struct CopyBuffer {
  uint64_t source;
  uint64_t destination;
  uint64_t size_bytes;
  void run(CommandProcessor& processor) const;
};

struct FillBuffer {
  uint64_t destination;
  uint64_t size_bytes;
  uint32_t word;
  void run(CommandProcessor& processor) const;
};

struct CopyBufferToImage {
  uint64_t buffer;
  const Image* image;
  VkBufferImageCopy2 region;
  void run(CommandProcessor& processor) const;
};

struct CopyImageToBuffer {
  const Image* image;
  uint64_t buffer;
  VkBufferImageCopy2 region;
  void run(CommandProcessor& processor) const;
};

struct CopyImage {
  const Image* source;
  const Image* destination;
  VkImageCopy2 region;
  void run(CommandProcessor& processor) const;
};

struct BlitImage {
  const Image* source;
  const Image* destination;
  VkImageBlit2 region;
  VkFilter filter;
  void run(CommandProcessor& processor) const;
};

struct ResolveImage {
  const Image* source;
  const Image* destination;
  VkImageResolve2 region;
  void run(CommandProcessor& processor) const;
};

struct ClearImage {
  const Image* image;
  VkClearValue value;
  VkImageSubresourceRange range;
  void run(CommandProcessor& processor) const;
};

struct SetEvent {
  Timeline* event;
  bool value;
  void run(CommandProcessor& processor) const;
};

struct WaitEvent {
  const Timeline* event;
  void run(CommandProcessor& processor) const;
};

struct ResetQueries {
  std::span<Query> queries;
  void run(CommandProcessor& processor) const;
};

struct BeginQuery {
  Query* query;
  VkQueryType type;
  uint32_t stream;
  void run(CommandProcessor& processor) const;
};

struct EndQuery {
  Query* query;
  VkQueryType type;
  uint32_t stream;
  void run(CommandProcessor& processor) const;
};

struct WriteTimestamp {
  Query* query;
  void run(CommandProcessor& processor) const;
};

struct CopyQueryResults {
  std::span<const Query> queries;
  uint64_t destination;
  uint64_t stride_bytes;
  VkQueryResultFlags flags;
  void run(CommandProcessor& processor) const;
};

}  // namespace command
}  // namespace tachylite::runtime

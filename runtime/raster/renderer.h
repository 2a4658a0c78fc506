#pragma once

#include <cstdint>
#include <memory>

#include "hw/abi/resources.h"
#include "runtime/raster/counters.h"
#include "runtime/raster/draw_state.h"
#include "runtime/raster/render_targets.h"

namespace tachylite::runtime {

class Engine;

/// Draws on an engine's threads. Keep one for each queue: it holds on to its working memory between passes.
///
/// Commands are deferred until `flush` or `end`, or until enough have gathered. Their arguments are copied, but the
/// programs and the memory that they point to (descriptors, buffers, images) must stay as they are until then.
/// Any call may throw an Error or std::bad_alloc; `begin` then starts afresh.
class Renderer {
 public:
  explicit Renderer(Engine& engine);
  ~Renderer();

  void begin(const RenderTargets& targets);

  void draw(const DrawState& state, const DrawBuffers& buffers, const abi::ShaderResources& resources,
            const Draw& draw);

  /// As vkCmdClearAttachments.
  void clear(const VkClearAttachment& attachment, const VkClearRect& rect);

  /// Later draws add to these, which are complete after `flush` or `end`. It may be called outside a pass too.
  void count_in(const Counters& counters);

  /// Between these two, draws write their primitives to the buffers. Those and the counters are complete after `flush`
  /// or `end`.
  void begin_feedback(const FeedbackBuffers& buffers, const FeedbackCounters& counters);
  void end_feedback(const FeedbackCounters& counters);
  /// Completes the counters that `end_feedback` was given, for a command that reads one.
  void settle_feedback();

  /// Brings memory up to date with the load operations and every command so far: for a barrier inside a pass, and
  /// before a draw that reads an attachment which this pass cleared. Outside a pass it does nothing.
  void flush();

  /// Finishes the commands, then stores and resolves.
  void end();

 private:
  class Pass;
  std::unique_ptr<Pass> pass_;
};

}  // namespace tachylite::runtime

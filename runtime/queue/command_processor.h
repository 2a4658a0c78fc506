#pragma once

#include <optional>
#include <vector>

#include "runtime/device.h"
#include "runtime/queue/bound_state.h"
#include "runtime/queue/query.h"
#include "runtime/raster/renderer.h"

namespace tachylite::runtime {

class CommandStream;

/// What one queue's commands act on.
class CommandProcessor {
 public:
  CommandProcessor(Device& device, Synchronizer& synchronizer) : engine_(device), synchronizer_(synchronizer) {}

  /// Runs a primary command buffer. Until a descriptor set is bound, shaders find the zeros at `null_set` in its place.
  void run(const CommandStream& stream, uint64_t null_set);

  Engine& engine() { return engine_; }
  Synchronizer& synchronizer() { return synchronizer_; }
  BoundState& state() { return state_; }
  Renderer& renderer();

  /// Conditional rendering: whether draws, dispatches and clears of attachments are dropped.
  bool skips_work() const { return skips_work_; }
  void skip_work(bool skip) { skips_work_ = skip; }

  void begin_rendering(const RenderTargets& targets);
  void draw(const Draw& draw);
  /// Completes what a rendering has deferred.
  void flush();
  void end_rendering();

  /// Later commands add to `values` what a query of this type counts, until they are null.
  void count_in(VkQueryType type, uint32_t stream, uint64_t* values);
  const Counters& counters() const { return counters_; }
  /// Makes a query available once the draws so far are complete.
  void finish_query(Query* query);

 private:
  void publish_queries();

  Engine engine_;
  Synchronizer& synchronizer_;
  BoundState state_;
  /// Made on first use, as most queues never draw.
  std::optional<Renderer> renderer_;
  bool rendering_ = false;
  bool skips_work_ = false;
  uint32_t view_count_ = 1;
  Counters counters_;
  std::vector<Query*> finished_queries_;
};

}  // namespace tachylite::runtime

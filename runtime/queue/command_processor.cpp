#include "runtime/queue/command_processor.h"

#include <algorithm>
#include <bit>

#include "runtime/inspect/track.h"
#include "runtime/queue/command_stream.h"

namespace tachylite::runtime {

void CommandProcessor::run(const CommandStream& stream, uint64_t null_set) {
  state_ = kInitialState;
  skips_work_ = false;
  state_.graphics.bind_null_sets(null_set);
  state_.compute.bind_null_sets(null_set);
  state_.rays.bind_null_sets(null_set);
  engine_.track() != nullptr ? engine_.track()->follow([&] { stream.run(*this); }) : stream.run(*this);
  // Deferred draws must not outlive the objects that they point to.
  if (rendering_) fail("a command buffer ends inside a render pass");
  if (counters_ != kNoCounters) fail("a command buffer ends with a query that was not ended");
}

Renderer& CommandProcessor::renderer() {
  if (!renderer_) renderer_.emplace(engine_);
  return *renderer_;
}

void CommandProcessor::begin_rendering(const RenderTargets& targets) {
  if (engine_.track() != nullptr) engine_.track()->begin_pass();
  renderer().begin(targets);
  rendering_ = true;
  view_count_ = std::max(std::popcount(targets.view_mask), 1);
}

void CommandProcessor::draw(const Draw& draw) {
  if (!rendering_) fail("a draw was recorded outside a render pass");
  if (state_.draw.vertex == nullptr && state_.draw.mesh == nullptr)
    fail("a draw was recorded with no graphics pipeline bound");
  if (skips_work_ || draw.count == 0 || draw.instance_count == 0) return;
  const bool of_meshes = draw.workgroups[0] != 0;
  if (of_meshes != (state_.draw.mesh != nullptr)) {
    fail("a draw was recorded that needs a {} shader, and the pipeline has none", of_meshes ? "mesh" : "vertex");
  }
  renderer_->draw(state_.draw, state_.buffers, state_.graphics, draw);
}

void CommandProcessor::flush() {
  if (!rendering_) return;
  renderer_->flush();
  publish_queries();
}

void CommandProcessor::end_rendering() {
  if (!rendering_) fail("a render pass was ended that had not begun");
  renderer_->end();
  if (engine_.track() != nullptr) engine_.track()->end_pass();
  rendering_ = false;
  view_count_ = 1;
  publish_queries();
}

void CommandProcessor::count_in(VkQueryType type, uint32_t stream, uint64_t* values) {
  switch (type) {
    case VK_QUERY_TYPE_OCCLUSION: counters_.samples = values; break;
    case VK_QUERY_TYPE_PIPELINE_STATISTICS: counters_.statistics = values; break;
    case VK_QUERY_TYPE_MESH_PRIMITIVES_GENERATED_EXT: counters_.mesh_primitives = values; break;
    case VK_QUERY_TYPE_PRIMITIVES_GENERATED_EXT: counters_.generated.at(stream) = values; break;
    case VK_QUERY_TYPE_TRANSFORM_FEEDBACK_STREAM_EXT: counters_.feedback.at(stream) = values; break;
    default: fail("a query of VkQueryType {} cannot be begun or ended", static_cast<int>(type));
  }
  renderer().count_in(counters_);
}

void CommandProcessor::finish_query(Query* query) {
  // With multiview a query takes one slot for each view. Vulkan lets the first hold the total, and the others zero.
  for (uint32_t view = 0; view < view_count_; ++view) {
    if (view != 0) query[view].values = {};
    finished_queries_.push_back(query + view);
  }
  if (!rendering_) publish_queries();
}

void CommandProcessor::publish_queries() {
  for (Query* query : finished_queries_) synchronizer_.set(query->available, 1);
  finished_queries_.clear();
}

}  // namespace tachylite::runtime

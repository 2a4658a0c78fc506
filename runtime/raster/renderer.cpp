#include "runtime/raster/renderer.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/ir/ir.h"
#include "runtime/program.h"
#include "runtime/raster/draw_setup.h"
#include "runtime/raster/pipeline.h"
#include "runtime/raster/stages.h"

namespace tachylite::runtime {
namespace {

using raster::Command;
using raster::Completion;

/// Commands and their copies of the state.
constexpr size_t kCommandBudgetBytes = size_t{8} << 20;

/// Padding may make equal values look different, which costs only a copy.
bool same_bytes(const void* a, const void* b, size_t size_bytes) { return std::memcmp(a, b, size_bytes) == 0; }

/// Copies `value` over `kept`, and says whether that changed it.
template <typename T>
bool update(T& kept, const T& value) {
  if (same_bytes(&kept, &value, sizeof value)) return false;
  std::memcpy(&kept, &value, sizeof value);
  return true;
}

bool has_side_effects(const DrawState& state) {
  const auto writes = [](const Program* program) { return program != nullptr && program->info().writes_memory; };
  return std::ranges::any_of(
      std::array{state.vertex, state.tess_control, state.tess_evaluation, state.geometry, state.task, state.mesh},
      writes);
}

}  // namespace

/// Records commands, comparing each draw with the one before so as to copy and look up only what has changed.
class Renderer::Pass {
 public:
  explicit Pass(Engine& engine) : engine_(engine), pipeline_(engine) {}

  void begin(const RenderTargets& targets) {
    forget_commands();
    feedback_.clear();
    targets_ = raster::PassTargets(targets);
    pipeline_.begin(targets_);
    open_ = true;
  }

  void draw(const DrawState& state, const DrawBuffers& buffers, const abi::ShaderResources& resources,
            const Draw& draw) {
    if (!open_ || draw.count == 0 || draw.instance_count == 0) return;
    // Whatever throws below leaves no half-made command for the next draw to build on.
    Command command = std::exchange(last_, {});

    const bool new_state = update(state_, state) || command.setup == nullptr;
    if (new_state && !take_state(command)) return;
    if (update(vertex_buffers_, buffers.vertices) || new_state) {
      command.streams = raster::make_attribute_streams(state.input, kernel_states_.vertex, buffers, memory_);
    }
    const bool new_sets = command.resources == nullptr || command.resources->sets != resources.sets;
    if (new_sets || !same_bytes(command.resources, &resources, sizeof resources))
      command.resources = memory_.copy(resources);

    if (plan_ && (new_state || new_sets)) {
      command.stages = plan_->find_kernels(state, resources, engine_.device(), memory_);
      command.weight = command.stages->weight;
    }
    command.instances_per_batch = raster::instances_per_piece(draw, command.weight);
    const bool new_batches = update(kernel_states_.vertex.mixed_instances, command.instances_per_batch > 1);
    if (state.mesh == nullptr && (new_batches || new_state || new_sets)) {
      command.vertex_kernel = &state.vertex->kernel(kernel_states_.vertex, library::lower_vertex_stage, resources);
    }
    if (new_state || new_sets) command.fragment_kernel = find_fragment_kernel(resources);
    command.indices = buffers.indices;
    command.draw = draw;
    command.work = engine_.work();
    last_ = command;
    add(command);
  }

  void clear(uint32_t attachment, const VkClearValue& value, const VkClearRect& rect) {
    if (!open_ || !targets_.has(attachment)) return;
    const raster::TileGrid& grid = targets_.grid;
    raster::Clear clear{attachment, pack_clear_value(targets_.format(attachment).vk, value),
                        raster::Bounds::of(rect.rect) & targets_.area, 0, grid.layer_count};
    if (grid.view_mask == 0) {
      clear.first_layer = std::min(rect.baseArrayLayer, grid.layer_count);
      clear.layer_count = std::min(rect.layerCount, grid.layer_count - clear.first_layer);
    }
    if (!clear.area.empty()) add({.clear = memory_.copy(clear)});
  }

  void count_in(const Counters& counters) {
    counters_ = counters;
    last_ = {};
  }

  void begin_feedback(const FeedbackBuffers& buffers, const FeedbackCounters& counters) {
    end_feedback({});
    if (counters != FeedbackCounters{}) settle_feedback();
    raster::Feedback& feedback = feedback_.emplace_back(raster::Feedback{.buffers = buffers});
    for (size_t i = 0; i < counters.size(); ++i) {
      if (counters[i] != 0) feedback.offset_bytes[i] = *pointer_to<const uint32_t>(counters[i]);
    }
  }

  void end_feedback(const FeedbackCounters& counters) {
    last_ = {};
    if (!is_capturing()) return;
    feedback_.back().counters = counters;
    feedback_.back().ended = true;
  }

  void settle_feedback() {
    const auto has_counters = [](const raster::Feedback& each) { return each.counters != FeedbackCounters{}; };
    if (std::ranges::any_of(feedback_, has_counters)) execute(Completion::commands);
  }

  void execute(Completion completion) {
    if (!std::exchange(open_, false)) return;
    pipeline_.execute(commands_, completion);
    forget_commands();
    write_feedback_counters();
    open_ = completion != Completion::pass;
  }

 private:
  bool is_capturing() const { return !feedback_.empty() && !feedback_.back().ended; }

  /// Starts the command afresh from `state_`. False if the draw could have no effect.
  bool take_state(Command& command) {
    kernel_states_ = raster::make_kernel_states(state_, targets_, counters_);
    const bool counts = counters_ != kNoCounters;
    if (!kernel_states_.rasterize && !counts && !is_capturing() && !has_side_effects(state_)) return false;
    command = {.setup = raster::make_draw_setup(state_, kernel_states_, targets_, memory_),
               .resources = command.resources,
               .counters = counts ? memory_.copy(counters_) : &kNoCounters,
               .feedback = is_capturing() && state_.mesh == nullptr ? &feedback_.back() : nullptr};
    plan_.reset();
    if (command.setup->made_corners != 0 || command.feedback != nullptr) {
      plan_.emplace(state_, kernel_states_, command.feedback != nullptr, memory_);
    }
    return true;
  }

  void write_feedback_counters() {
    for (; !feedback_.empty() && feedback_.front().ended; feedback_.pop_front()) {
      const raster::Feedback& feedback = feedback_.front();
      for (size_t i = 0; i < feedback.counters.size(); ++i) {
        if (feedback.counters[i] != 0)
          *pointer_to<uint32_t>(feedback.counters[i]) = static_cast<uint32_t>(feedback.offset_bytes[i]);
      }
    }
  }

  Kernel* find_fragment_kernel(const abi::ShaderResources& resources) {
    const library::FragmentState& state = kernel_states_.fragment;
    if (!kernel_states_.rasterize) return nullptr;
    if (state_.fragment != nullptr) return &state_.fragment->kernel(state, library::lower_fragment_stage, resources);
    return &engine_.device().builtin_kernel("depth and stencil", bytes_of(state),
                                            [&] { return library::build_empty_fragment_stage(state); });
  }

  void add(const Command& command) {
    commands_.push_back(command);
    if (memory_.used_bytes() + commands_.size() * sizeof command > kCommandBudgetBytes) execute(Completion::commands);
  }

  void forget_commands() {
    commands_.clear();
    memory_.reset();
    last_ = {};
  }

  Engine& engine_;
  raster::Pipeline pipeline_;
  raster::PassTargets targets_;
  bool open_ = false;
  Counters counters_;
  /// Those that waiting commands may write to, and the one that has not ended.
  std::deque<raster::Feedback> feedback_;

  raster::FrameMemory memory_;
  std::vector<Command> commands_;

  /// The last draw and, unless that is empty, what it was made from.
  Command last_;
  DrawState state_;
  decltype(DrawBuffers::vertices) vertex_buffers_{};
  raster::KernelStates kernel_states_;
  std::optional<raster::StagePlan> plan_;
};

Renderer::Renderer(Engine& engine) : pass_(std::make_unique<Pass>(engine)) {}
Renderer::~Renderer() = default;

void Renderer::begin(const RenderTargets& targets) { pass_->begin(targets); }

void Renderer::draw(const DrawState& state, const DrawBuffers& buffers, const abi::ShaderResources& resources,
                    const Draw& draw) {
  pass_->draw(state, buffers, resources, draw);
}

void Renderer::clear(const VkClearAttachment& attachment, const VkClearRect& rect) {
  const auto clear_aspect = [&](VkImageAspectFlags aspect, uint32_t index) {
    if ((attachment.aspectMask & aspect) != 0) pass_->clear(index, attachment.clearValue, rect);
  };
  if (attachment.colorAttachment < abi::kMaxColorAttachments)
    clear_aspect(VK_IMAGE_ASPECT_COLOR_BIT, attachment.colorAttachment);
  clear_aspect(VK_IMAGE_ASPECT_DEPTH_BIT, abi::kDepthAttachment);
  clear_aspect(VK_IMAGE_ASPECT_STENCIL_BIT, abi::kStencilAttachment);
}

void Renderer::count_in(const Counters& counters) { pass_->count_in(counters); }

void Renderer::begin_feedback(const FeedbackBuffers& buffers, const FeedbackCounters& counters) {
  pass_->begin_feedback(buffers, counters);
}
void Renderer::end_feedback(const FeedbackCounters& counters) { pass_->end_feedback(counters); }
void Renderer::settle_feedback() { pass_->settle_feedback(); }

void Renderer::flush() { pass_->execute(Completion::load_operations); }
void Renderer::end() { pass_->execute(Completion::pass); }

}  // namespace tachylite::runtime

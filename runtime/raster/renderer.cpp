#include "runtime/raster/renderer.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "compiler/ir/ir.h"
#include "runtime/program.h"
#include "runtime/raster/draw_setup.h"
#include "runtime/raster/pipeline.h"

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

}  // namespace

/// Records commands, comparing each draw with the one before so as to copy and look up only what has changed.
class Renderer::Pass {
 public:
  explicit Pass(Engine& engine) : engine_(engine), pipeline_(engine) {}

  void begin(const RenderTargets& targets) {
    forget_commands();
    targets_ = raster::PassTargets(targets);
    pipeline_.begin(targets_);
    open_ = true;
  }

  void draw(const DrawState& state, const DrawBuffers& buffers, const abi::ShaderResources& resources,
            const Draw& draw) {
    if (!open_ || state.vertex == nullptr || draw.count == 0 || draw.instance_count == 0) return;
    // Whatever throws below leaves no half-made command for the next draw to build on.
    Command command = std::exchange(last_, {});

    const bool new_state = update(state_, state) || command.setup == nullptr;
    if (new_state) {
      kernel_states_ = raster::make_kernel_states(state, targets_, sample_counter_ != nullptr);
      command.setup = raster::make_draw_setup(state, kernel_states_, targets_, memory_);
    }
    if (!kernel_states_.vertex.rasterize && !state.vertex->info().writes_memory) return;
    if (update(vertex_buffers_, buffers.vertices) || new_state) {
      command.streams = raster::make_attribute_streams(state.input, kernel_states_.vertex, buffers, memory_);
    }
    const bool new_sets = command.resources == nullptr || command.resources->sets != resources.sets;
    if (new_sets || !same_bytes(command.resources, &resources, sizeof resources))
      command.resources = memory_.copy(resources);

    command.instances_per_batch = raster::instances_per_piece(draw);
    if (update(kernel_states_.vertex.mixed_instances, command.instances_per_batch > 1) || new_state || new_sets) {
      command.vertex_kernel = &state.vertex->kernel(kernel_states_.vertex, library::lower_vertex_stage, resources);
    }
    if (new_state || new_sets) command.fragment_kernel = find_fragment_kernel(resources);
    command.sample_counter = sample_counter_;
    command.indices = buffers.indices;
    command.draw = draw;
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

  void count_samples_in(uint64_t* counter) {
    sample_counter_ = counter;
    last_ = {};
  }

  void execute(Completion completion) {
    if (!std::exchange(open_, false)) return;
    pipeline_.execute(commands_, completion);
    forget_commands();
    open_ = completion != Completion::pass;
  }

 private:
  Kernel* find_fragment_kernel(const abi::ShaderResources& resources) {
    const library::FragmentState& state = kernel_states_.fragment;
    if (!kernel_states_.vertex.rasterize) return nullptr;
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
  uint64_t* sample_counter_ = nullptr;

  raster::FrameMemory memory_;
  std::vector<Command> commands_;

  /// The last draw and, unless that is empty, what it was made from.
  Command last_;
  DrawState state_;
  decltype(DrawBuffers::vertices) vertex_buffers_{};
  raster::KernelStates kernel_states_;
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

void Renderer::count_samples_in(uint64_t* counter) { pass_->count_samples_in(counter); }
void Renderer::flush() { pass_->execute(Completion::load_operations); }
void Renderer::end() { pass_->execute(Completion::pass); }

}  // namespace tachylite::runtime

// A wave's shaders. wave_rays.cpp has its rays.
#include "runtime/ray/wave.h"

#include <algorithm>
#include <cstring>

#include "base/bits.h"
#include "compiler/ir/names.h"
#include "runtime/heap.h"
#include "runtime/inspect/track.h"
#include "runtime/program.h"

namespace tachylite::runtime {
namespace {

using ir::Stage;
using Call = library::RayShaderPart::Call;
using Shader = RayPipeline::Shader;

constexpr RayPipeline::Group kNullGroup;
/// Invocations start in columns this wide, so that each run of them is a compact block.
constexpr uint32_t kColumnWidth = 8;

}  // namespace

LaunchInProgress::LaunchInProgress(const RayPipeline& pipeline, const abi::ShaderResources& resources,
                                   const RayLaunch& launch, uint64_t wave_count, uint64_t max_stack_bytes)
    : pipeline(pipeline),
      resources(resources),
      launch(launch),
      parameters{launch.size},
      max_stack_bytes(max_stack_bytes),
      wave_count_(wave_count),
      parts_(pipeline.part_count()) {}

Kernel& LaunchInProgress::kernel(const Shader& shader, uint32_t part, size_t invocation_count) {
  Part& slot = parts_[shader.first_part + part];
  if (Kernel* known = slot.kernel.load(std::memory_order_acquire)) return *known;
  const std::lock_guard lock(slot.mutex);
  if (slot.kernel == nullptr) {
    Kernel& made = shader.program->part(part).kernel(shader.layout.state, library::lower_ray_stage, resources);
    made.expect(invocation_count * wave_count_);
    slot.kernel.store(&made, std::memory_order_release);
  }
  return *slot.kernel;
}

Wave::Wave(LaunchInProgress& progress, Worker& worker)
    : progress_(progress),
      pipeline_(progress.pipeline),
      shaders_(pipeline_.shaders().data()),
      worker_(worker),
      heap_address_(worker.device().heap().address()),
      heap_bytes_(worker.device().heap().size_bytes()),
      arena_(pipeline_),
      queues_(pipeline_.part_count()) {}

void Wave::run(const Tile& tile) {
  arena_.reset();
  generate(tile);
  inspect::Watchdog* watchdog = worker_.device().inspector().watchdog();
  if (watchdog == nullptr || ready_[kGenerating].empty()) return serve_all();
  // A shader that traces rays for ever returns from every call of its kernels.
  const inspect::KernelName name{{}, shaders_[ready_[kGenerating].front().shader].program->info().catalog_entry};
  inspect::within_time_limit(watchdog, *worker_.inspection, name, [&] { serve_all(); });
}

void Wave::serve_all() {
  while (worker_.device().cancelled() == 0) {
    if (!ready_[kInTraversal].empty()) {
      serve(kInTraversal);
    } else if (!rays_.empty()) {
      traverse();
    } else if (!ready_[kShading].empty()) {
      serve(kShading);
    } else if (!ready_[kGenerating].empty()) {
      serve(kGenerating);
    } else {
      return;
    }
  }
  throw DeviceFault("a ray pipeline was cancelled");
}

// An index past the table's stated size is honoured, as hardware would, so long as it stays in device memory.
Wave::Record Wave::find_record(const BindingTable& table, uint32_t index, const char* table_name) const {
  if (table.address == 0) return {&kNullGroup, 0};
  const uint64_t address = table.address + table.stride_bytes * index;
  if (address - heap_address_ >= heap_bytes_) {
    throw DeviceFault(
        fmt::format("record {} of the {} table is at {:#x}, which is not device memory", index, table_name, address));
  }
  uint32_t handle = 0;
  std::memcpy(&handle, pointer_to<const void>(address), sizeof handle);
  if (handle > pipeline_.groups().size()) {
    throw DeviceFault(fmt::format("record {} of the {} table has no handle of the bound pipeline", index, table_name));
  }
  return {handle == 0 ? &kNullGroup : &pipeline_.groups()[handle - 1], address + kShaderGroupHandleBytes};
}

Wave::Record Wave::find_general_record(const BindingTable& table, uint32_t index, Stage stage) const {
  const char* name = stage == Stage::miss ? "miss" : stage == Stage::callable ? "callable" : "ray generation";
  const Record record = find_record(table, index, name);
  const uint32_t shader = record.group->general;
  if (shader != RayPipeline::kNoShader && shaders_[shader].stage != stage) {
    throw DeviceFault(
        fmt::format("record {} of the {} table names a {} shader", index, name, ir::name_of(shaders_[shader].stage)));
  }
  return record;
}

Wave::Record Wave::find_hit_record(const abi::FrameHit& hit) const {
  return find_record(progress_.launch.hit, hit.record_index, "hit");
}

void Wave::fault(Frame frame, std::string_view what) {
  const auto [x, y, z] = arena_.header(frame).launch_id;
  throw DeviceFault(fmt::format("{}, at launch id ({}, {}, {}), {}", shader_of(frame).program->name(), x, y, z, what));
}

void Wave::generate(const Tile& tile) {
  const Record record = find_general_record(progress_.launch.ray_generation, 0, Stage::ray_generation);
  const uint32_t index = record.group->general;
  if (index == RayPipeline::kNoShader) return;
  const Shader& shader = shaders_[index];
  const uint32_t height = progress_.launch.size[1];
  for (uint32_t column = tile.x_begin; column < tile.x_end; column += kColumnWidth) {
    for (uint32_t row = tile.row_begin; row < tile.row_end; ++row) {
      abi::FrameHeader header = {.shader_record = record.data_address,
                                 .launch_id = {column, row % height, row / height},
                                 .scheduler = {.shader = index, .stack_bytes = shader.frame_bytes}};
      for (; header.launch_id[0] < std::min(column + kColumnWidth, tile.x_end); ++header.launch_id[0]) {
        const Frame frame = arena_.allocate(shader);
        arena_.header(frame) = header;
        enqueue(frame, shader, 0);
      }
    }
  }
}

void Wave::call(uint32_t index, const Record& record, Frame caller, Frame parent) {
  const Shader& shader = shaders_[index];
  const Frame frame = arena_.allocate(shader);
  const abi::FrameHeader& above = arena_.header(caller);
  const uint32_t stack_bytes = above.scheduler.stack_bytes + shader.frame_bytes;
  if (stack_bytes > progress_.max_stack_bytes) {
    fault(caller,
          fmt::format("overflowed a stack of {} bytes; vkCmdSetRayTracingPipelineStackSizeKHR sets a larger one",
                      progress_.max_stack_bytes));
  }
  arena_.header(frame) = {
      .caller = caller,
      .payload = caller + shaders_[above.scheduler.shader].layout.state.payload_offset_bytes,
      .shader_record = record.data_address,
      .launch_id = above.launch_id,
      .scheduler = {.shader = index,
                    .parent = parent,
                    .ray_depth = above.scheduler.ray_depth + (shader.stage == Stage::callable ? 0 : 1),
                    .stack_bytes = stack_bytes}};
  enqueue(frame, shader, 0);
}

// A loop, since a chain of tail calls ends all at once.
void Wave::resume(Frame frame) {
  while (frame != 0) {
    const Shader& shader = shader_of(frame);
    const uint32_t part = arena_.header(frame).scheduler.part;
    if (!shader.layout.parts[part].is_empty) return enqueue(frame, shader, part);
    frame = end(frame, shader);
  }
}

void Wave::enqueue(Frame frame, const Shader& shader, uint32_t part) {
  std::vector<Frame>& queue = queues_[shader.first_part + part];
  if (queue.empty()) {
    const Rank rank = shader.stage == Stage::ray_generation                                   ? kGenerating
                      : shader.stage == Stage::any_hit || shader.stage == Stage::intersection ? kInTraversal
                                                                                              : kShading;
    ready_[rank].push_back({static_cast<uint32_t>(&shader - shaders_), part});
  }
  queue.push_back(frame);
}

void Wave::serve(Rank rank) {
  parts_in_hand_.clear();
  parts_in_hand_.swap(ready_[rank]);
  for (const Part part : parts_in_hand_) run_part(part);
}

void Wave::run_part(Part part) {
  const Shader& shader = shaders_[part.shader];
  frames_in_hand_.clear();
  frames_in_hand_.swap(queues_[shader.first_part + part.index]);
  const auto count = static_cast<uint32_t>(frames_in_hand_.size());
  next_parts_.assign(count + abi::kFrameListPadding, 0);
  if (!shader.layout.parts[part.index].is_empty) {
    frames_in_hand_.resize(count + abi::kFrameListPadding);
    const abi::KernelArguments arguments = {
        address_of(&progress_.resources),
        address_of(&progress_.parameters),
        {address_of(arena_.data()), address_of(frames_in_hand_.data()), address_of(next_parts_.data())},
        count};
    progress_.kernel(shader, part.index, count).run(arguments, worker_);
  }

  for (uint32_t index = 0; index < count; ++index) {
    const Frame frame = frames_in_hand_[index];
    const uint32_t next = next_parts_[index];
    arena_.header(frame).scheduler.part = next;
    switch (shader.layout.parts[next].call) {
      case Call::none: resume(end(frame, shader)); break;
      case Call::trace: start_ray(frame); break;
      case Call::callable: call_callable(frame); break;
      case Call::report: test_candidate(arena_.header(frame).caller, frame); break;
    }
  }
}

Frame Wave::end(Frame frame, const Shader& shader) {
  const Frame caller = arena_.header(frame).caller;
  const Frame parent = arena_.header(frame).scheduler.parent;
  arena_.release(frame, shader);
  if (shader.stage == Stage::any_hit) return apply_verdict(caller, parent);
  if (shader.stage != Stage::intersection) return parent;
  continue_ray(caller);
  return 0;
}

void Wave::call_callable(Frame frame) {
  const Record record =
      find_general_record(progress_.launch.callable, arena_.header(frame).callable_index, Stage::callable);
  if (record.group->general == RayPipeline::kNoShader) return resume(frame);
  call(record.group->general, record, frame, frame);
}

}  // namespace tachylite::runtime

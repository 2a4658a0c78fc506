#include "runtime/queue/commands.h"

#include <chrono>
#include <cstring>

#include "runtime/dispatch.h"
#include "runtime/image/transfer.h"
#include "runtime/program.h"
#include "runtime/queue/command_processor.h"
#include "runtime/queue/command_stream.h"

namespace tachylite::runtime::command {
namespace {

template <typename T>
T read(uint64_t address) {
  T value;
  std::memcpy(&value, pointer_to<const void>(address), sizeof value);
  return value;
}

void write_state(BoundState& state, StateRange range, const std::byte* bytes) {
  std::memcpy(reinterpret_cast<std::byte*>(&state) + range.offset_bytes, bytes, range.size_bytes);
}

Draw read_draw(uint64_t address, DrawIndirect::Kind kind, uint32_t draw_index) {
  if (kind == DrawIndirect::Kind::meshes) {
    const auto workgroups = read<std::array<uint32_t, 3>>(address);
    return {.count = count_workgroups(workgroups), .draw_index = draw_index, .workgroups = workgroups};
  }
  if (kind == DrawIndirect::Kind::indices) {
    const auto draw = read<VkDrawIndexedIndirectCommand>(address);
    return {true,      draw.indexCount, draw.firstIndex, draw.vertexOffset, draw.instanceCount, draw.firstInstance,
            draw_index};
  }
  const auto draw = read<VkDrawIndirectCommand>(address);
  return {false, draw.vertexCount, draw.firstVertex, 0, draw.instanceCount, draw.firstInstance, draw_index};
}

}  // namespace

void SetState::run(CommandProcessor& processor) const { write_state(processor.state(), range, bytes); }

void BindGraphicsPipeline::run(CommandProcessor& processor) const {
  static_assert(offsetof(BoundState, draw) == 0);
  for (const StateRange range : ranges) {
    write_state(processor.state(), range, reinterpret_cast<const std::byte*>(state) + range.offset_bytes);
  }
}

void CallStream::run(CommandProcessor& processor) const { stream->run(processor); }

void Dispatch::run(CommandProcessor& processor) const {
  const BoundState& state = processor.state();
  if (state.compute_program == nullptr) fail("a dispatch was recorded with no compute pipeline bound");
  if (processor.skips_work() || count[0] == 0 || count[1] == 0 || count[2] == 0) return;
  dispatch(processor.engine(), *state.compute_program, state.compute, base, count);
  const auto [x, y, z] = state.compute_program->info().workgroup_size;
  processor.counters().add(VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT,
                           uint64_t{x} * y * z * count[0] * count[1] * count[2]);
}

void DispatchIndirect::run(CommandProcessor& processor) const {
  Dispatch{{}, read<std::array<uint32_t, 3>>(address)}.run(processor);
}

void BeginRendering::run(CommandProcessor& processor) const { processor.begin_rendering(targets); }

void EndRendering::run(CommandProcessor& processor) const { processor.end_rendering(); }

void Barrier::run(CommandProcessor& processor) const { processor.flush(); }

void SetCondition::run(CommandProcessor& processor) const {
  processor.skip_work(address != 0 && (read<uint32_t>(address) != 0) == inverted);
}

void DrawDirect::run(CommandProcessor& processor) const { processor.draw(draw); }

void DrawIndirect::run(CommandProcessor& processor) const {
  const uint32_t count = count_address == 0 ? max_count : std::min(max_count, read<uint32_t>(count_address));
  for (uint32_t index = 0; index < count; ++index) {
    processor.draw(read_draw(address + uint64_t{index} * stride_bytes, kind, index));
  }
}

void DrawCaptured::run(CommandProcessor& processor) const {
  processor.renderer().settle_feedback();
  const auto filled_bytes = read<uint32_t>(counter_address);
  Draw counted = draw;
  counted.count = (filled_bytes - std::min(filled_bytes, skipped_bytes)) / stride_bytes;
  processor.draw(counted);
}

void BeginFeedback::run(CommandProcessor& processor) const {
  processor.renderer().begin_feedback(processor.state().buffers.feedback, counters);
}

void EndFeedback::run(CommandProcessor& processor) const { processor.renderer().end_feedback(counters); }

void ClearAttachment::run(CommandProcessor& processor) const {
  if (!processor.skips_work()) processor.renderer().clear(attachment, rect);
}

void CopyBuffer::run(CommandProcessor& processor) const {
  copy_buffer(processor.engine(), source, destination, size_bytes);
}

void FillBuffer::run(CommandProcessor& processor) const {
  fill_buffer(processor.engine(), destination, size_bytes, word);
}

void CopyBufferToImage::run(CommandProcessor& processor) const {
  copy_buffer_to_image(processor.engine(), buffer, *image, region);
}

void CopyImageToBuffer::run(CommandProcessor& processor) const {
  copy_image_to_buffer(processor.engine(), *image, buffer, region);
}

void CopyImage::run(CommandProcessor& processor) const {
  copy_image(processor.engine(), *source, *destination, region);
}

void BlitImage::run(CommandProcessor& processor) const {
  blit_image(processor.engine(), *source, *destination, region, filter);
}

void ResolveImage::run(CommandProcessor& processor) const {
  resolve_image(processor.engine(), *source, *destination, region);
}

void ClearImage::run(CommandProcessor& processor) const { clear_image(processor.engine(), *image, value, range); }

void SetEvent::run(CommandProcessor& processor) const {
  processor.flush();
  processor.synchronizer().set(*event, value ? 1 : 0);
}

void WaitEvent::run(CommandProcessor& processor) const {
  processor.flush();
  processor.synchronizer().wait_on_device(*event, 1);
}

void ResetQueries::run(CommandProcessor&) const { reset_queries(queries); }

void BeginQuery::run(CommandProcessor& processor) const {
  query->values = {};
  processor.count_in(type, stream, query->values.data());
}

void EndQuery::run(CommandProcessor& processor) const {
  processor.count_in(type, stream, nullptr);
  processor.finish_query(query);
}

void WriteTimestamp::run(CommandProcessor& processor) const {
  processor.flush();
  query->values[0] = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  processor.finish_query(query);
}

void CopyQueryResults::run(CommandProcessor& processor) const {
  if ((flags & VK_QUERY_RESULT_WAIT_BIT) != 0) {
    for (const Query& query : queries) processor.synchronizer().wait_on_device(query.available, 1);
  }
  write_query_results(queries, pointer_to<std::byte>(destination), stride_bytes, flags);
}

}  // namespace tachylite::runtime::command

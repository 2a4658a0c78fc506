#include "runtime/raster/feedback.h"

#include <algorithm>
#include <cstring>

#include "runtime/device.h"
#include "runtime/raster/stages.h"

namespace tachylite::runtime::raster {
namespace {

/// Vertices on their way into one buffer.
struct Copy {
  const Capture* capture;
  const CapturePlan::Buffer* plan;
  std::byte* destination;
  uint32_t vertex_count;

  void run() const {
    for (uint32_t vertex = 0; vertex < vertex_count; ++vertex) {
      const std::byte* from = capture->records + size_t{vertex} * capture->record_bytes;
      std::byte* to = destination + size_t{vertex} * plan->stride_bytes;
      for (const CapturePlan::Span& span : plan->spans) {
        std::memcpy(to + span.offset_bytes, from + span.record_offset_bytes, span.size_bytes);
      }
    }
  }
};

/// A primitive is written only if every buffer of its stream has room for it.
void place(const Capture& capture, std::vector<Copy>& copies) {
  Feedback& feedback = *capture.command->feedback;
  const auto& plans = capture.command->stages->capture.buffers;
  const auto is_used = [&](size_t i) {
    return plans[i].stream == capture.stream && !plans[i].spans.empty() && feedback.buffers[i].address != 0;
  };
  uint64_t fitting = capture.primitive_count;
  bool has_buffer = false;
  for (size_t i = 0; i < plans.size(); ++i) {
    if (!is_used(i)) continue;
    const uint64_t size_bytes = feedback.buffers[i].size_bytes;
    const uint64_t room_bytes = size_bytes - std::min(feedback.offset_bytes[i], size_bytes);
    fitting = std::min(fitting, room_bytes / (uint64_t{plans[i].stride_bytes} * capture.corners));
    has_buffer = true;
  }
  const auto vertices = static_cast<uint32_t>(fitting * capture.corners);
  for (size_t i = 0; i < plans.size() && vertices != 0; ++i) {
    if (!is_used(i)) continue;
    copies.push_back(
        {&capture, &plans[i], pointer_to<std::byte>(feedback.buffers[i].address + feedback.offset_bytes[i]), vertices});
    feedback.offset_bytes[i] += uint64_t{vertices} * plans[i].stride_bytes;
  }
  if (uint64_t* counters = capture.command->counters->feedback[capture.stream]) {
    counters[0] += has_buffer ? fitting : 0;
    counters[1] += capture.primitive_count;
  }
}

/// Whether two of the copies may be to the same bytes, as when transform feedback begins again in the same buffer.
bool may_overlap(std::span<const Copy> copies) {
  return std::ranges::any_of(copies, [&](const Copy& copy) {
    return copy.capture->command->feedback != copies.front().capture->command->feedback;
  });
}

}  // namespace

CapturePlan make_capture_plan(const ir::FeedbackLayout& feedback, const library::RecordLayout& record,
                              FrameMemory& memory) {
  CapturePlan plan;
  for (uint32_t buffer = 0; buffer < ir::kMaxFeedbackBuffers; ++buffer) {
    std::vector<CapturePlan::Span> spans;
    for (uint32_t word = 0; word < ir::kRecordWords; ++word) {
      const ir::FeedbackLayout::Place place = feedback.places[word];
      if (place.buffer != buffer + 1 || place.offset_bytes + 4u > feedback.stride_bytes[buffer]) continue;
      const auto from = static_cast<uint16_t>(record.offset_bytes(word));
      const bool follows = !spans.empty() && spans.back().record_offset_bytes + spans.back().size_bytes == from &&
                           spans.back().offset_bytes + spans.back().size_bytes == place.offset_bytes;
      if (!follows) spans.push_back({from, place.offset_bytes, 0});
      spans.back().size_bytes += 4;
    }
    auto* kept = memory.array<CapturePlan::Span>(spans.size());
    std::ranges::copy(spans, kept);
    plan.buffers[buffer] = {feedback.streams[buffer], feedback.stride_bytes[buffer], {kept, spans.size()}};
  }
  return plan;
}

void write_captures(std::vector<Capture>& captures, Engine& engine) {
  std::ranges::sort(captures, {}, [](const Capture& capture) { return std::pair(capture.sequence, capture.ordinal); });
  std::vector<Copy> copies;
  for (const Capture& capture : captures) place(capture, copies);
  if (may_overlap(copies)) {
    for (const Copy& copy : copies) copy.run();
  } else {
    engine.parallel_for(static_cast<uint32_t>(copies.size()), [&](uint32_t index, Worker&) { copies[index].run(); });
  }
}

}  // namespace tachylite::runtime::raster

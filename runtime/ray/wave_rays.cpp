// A wave's rays, from a trace call to the closest-hit or miss shader.
#include <algorithm>
#include <bit>
#include <cstring>

#include "base/bits.h"
#include "runtime/inspect/track.h"
#include "runtime/ray/traversal.h"
#include "runtime/ray/wave.h"

namespace tachylite::runtime {
namespace {

using abi::Verdict;

constexpr uint32_t kNoShader = RayPipeline::kNoShader;
// Only these bits of a trace call's operands count.
constexpr uint32_t kRecordOffsetMask = 0xf;
constexpr uint32_t kMissIndexMask = 0xffff;

/// One lane of the exchange memory.
struct Lane {
  uint32_t* first;
  uint32_t stride;

  uint32_t& operator[](uint32_t word) const { return first[size_t{word} * stride]; }
  Lane from(uint32_t word) const { return {&(*this)[word], stride}; }
};

void read_hit(Lane words, const abi::TraceRecord& trace, abi::FrameHit& hit) {
  hit.flags = words[abi::kHitFlags];
  hit.t = std::bit_cast<float>(words[abi::kHitT]);
  hit.kind =
      (hit.flags & abi::kHitFrontFacing) != 0 ? abi::kHitKindFrontFacingTriangle : abi::kHitKindBackFacingTriangle;
  hit.primitive = words[abi::kHitPrimitive];
  hit.geometry = words[abi::kHitGeometry];
  hit.instance = uint64_t{words[abi::kHitInstance + 1]} << 32 | words[abi::kHitInstance];
  hit.record_index = pointer_to<const abi::InstanceRecord>(hit.instance)->binding_table_offset +
                     hit.geometry * (trace.record_stride & kRecordOffsetMask) +
                     (trace.record_offset & kRecordOffsetMask);
  hit.attributes[0] = words[abi::kHitU];
  hit.attributes[1] = words[abi::kHitV];
}

}  // namespace

void Wave::start_ray(Frame tracer) {
  abi::FrameHeader::SchedulerState& state = arena_.header(tracer).scheduler;
  if (state.ray_depth >= pipeline_.max_recursion_depth()) {
    fault(tracer, fmt::format("traced a ray at depth {}, past the pipeline's maxPipelineRayRecursionDepth of {}",
                              state.ray_depth + 1, pipeline_.max_recursion_depth()));
  }
  state.cursor = {};
  arena_.trace(tracer).closest.instance = 0;
  rays_.push_back(tracer);
}

void Wave::continue_ray(Frame tracer) {
  if (arena_.header(tracer).scheduler.cursor[0] == ray::kSpentCursor) return end_ray(tracer);
  rays_.push_back(tracer);
}

void Wave::traverse() {
  constexpr uint32_t kLanes = abi::kMaxSubgroupSize;
  frames_in_hand_.clear();
  frames_in_hand_.swap(rays_);
  for (size_t first = 0; first < frames_in_hand_.size(); first += kLanes) {
    const auto count = static_cast<uint32_t>(std::min<size_t>(kLanes, frames_in_hand_.size() - first));
    for (uint32_t lane = 0; lane < count; ++lane) send_ray(frames_in_hand_[first + lane], lane, kLanes);
    call_traversal_unit(worker_, reinterpret_cast<std::byte*>(exchange_.data()), low_bits(count), kLanes);
    for (uint32_t lane = 0; worker_.device().settings().inspect.profile_counts && lane < count; ++lane) {
      inspect::count_traversal_steps(worker_, arena_.header(frames_in_hand_[first + lane]).launch_id,
                                     exchange_[abi::kRaySteps * kLanes + lane]);
    }
    for (uint32_t lane = 0; lane < count; ++lane) receive_ray(frames_in_hand_[first + lane], lane, kLanes);
  }
}

void Wave::send_ray(Frame tracer, uint32_t lane, uint32_t lanes) {
  const Lane words = {&exchange_[lane], lanes};
  const auto request = std::bit_cast<std::array<uint32_t, abi::kRayCursor>>(arena_.trace(tracer).ray);
  for (uint32_t word = 0; word < request.size(); ++word) words[word] = request[word];
  const auto& cursor = arena_.header(tracer).scheduler.cursor;
  for (uint32_t word = 0; word < abi::kRayCursorWords; ++word) words[abi::kRayCursor + word] = cursor[word];

  uint32_t& flags = words[abi::kRayFlags];
  flags |= pipeline_.ray_flags();
  // With no shader to refuse a hit, the unit may commit them all.
  if (!pipeline_.has_any_hit_shader() && (flags & (abi::kRayCullOpaque | abi::kRayCullNoOpaque)) == 0) {
    flags = (flags & ~uint32_t{abi::kRayNoOpaque}) | abi::kRayOpaque;
  }
}

void Wave::receive_ray(Frame tracer, uint32_t lane, uint32_t lanes) {
  const Lane words = {&exchange_[lane], lanes};
  abi::TraceRecord& trace = arena_.trace(tracer);
  if ((words[abi::kRayClosest] & abi::kHitKindMask) != abi::kHitNone) {
    read_hit(words.from(abi::kRayClosest), trace, trace.closest);
    trace.ray.t_max = trace.closest.t;
  }
  const uint32_t kind = words[abi::kRayCandidate] & abi::kHitKindMask;
  if (kind == abi::kHitNone) return end_ray(tracer);

  auto& cursor = arena_.header(tracer).scheduler.cursor;
  for (uint32_t word = 0; word < abi::kRayCursorWords; ++word) cursor[word] = words[abi::kRayCursor + word];
  read_hit(words.from(abi::kRayCandidate), trace, trace.candidate);
  if (kind == abi::kHitTriangle) return test_candidate(tracer, tracer);
  const Record record = find_hit_record(trace.candidate);
  if (record.group->intersection == kNoShader) return continue_ray(tracer);
  call(record.group->intersection, record, tracer, tracer);
}

void Wave::test_candidate(Frame tracer, Frame reporter) {
  abi::TraceRecord& trace = arena_.trace(tracer);
  trace.verdict = Verdict::accept;
  if ((trace.candidate.flags & abi::kHitOpaque) == 0) {
    const Record record = find_hit_record(trace.candidate);
    if (record.group->any_hit != kNoShader) return call(record.group->any_hit, record, tracer, reporter);
  }
  resume(apply_verdict(tracer, reporter));
}

Frame Wave::apply_verdict(Frame tracer, Frame reporter) {
  abi::TraceRecord& trace = arena_.trace(tracer);
  if (trace.verdict != Verdict::ignore) {
    trace.closest = trace.candidate;
    trace.ray.t_max = trace.candidate.t;
    if (trace.verdict == Verdict::accept_and_stop || (trace.ray.flags & abi::kRayTerminateOnFirstHit) != 0) {
      if (reporter != tracer) arena_.release(reporter, shader_of(reporter));
      end_ray(tracer);
      return 0;
    }
  }
  if (reporter != tracer) return reporter;
  continue_ray(tracer);
  return 0;
}

void Wave::end_ray(Frame tracer) {
  const abi::TraceRecord& trace = arena_.trace(tracer);
  const bool is_hit = trace.closest.instance != 0;
  if (is_hit && (trace.ray.flags & abi::kRaySkipClosestHitShader) != 0) return resume(tracer);
  const Record record =
      is_hit ? find_hit_record(trace.closest)
             : find_general_record(progress_.launch.miss, trace.miss_index & kMissIndexMask, ir::Stage::miss);
  const uint32_t shader = is_hit ? record.group->closest_hit : record.group->general;
  shader == kNoShader ? resume(tracer) : call(shader, record, tracer, tracer);
}

}  // namespace tachylite::runtime

#include <bit>
#include <cstddef>
#include <utility>
#include "runtime/device.h"
#include "runtime/inspect/track.h"
#include "runtime/inspect/values.h"

namespace tachylite::runtime::inspect {
namespace {

using probes::Kind;

bool has_pixels(ir::Stage stage) {
  return stage == ir::Stage::fragment || stage == ir::Stage::compute || ir::is_ray_stage(stage);
}

void count(const ProbeCall& call, ThreadState& thread) {
  Counts& counts = thread.counts;
  if (counts.visits.size() <= call.site_number) counts.visits.resize(call.site_number + 1);
  ++counts.visits[call.site_number].subgroups;
  counts.visits[call.site_number].lanes += call.lane_count();

  const probes::Entry& shader = *call.site.shader;
  const bool is_fragment = shader.stage == ir::Stage::fragment;
  if (!has_pixels(shader.stage)) return;
  call.for_each_lane([&](uint32_t lane) {
    const std::array<uint32_t, 3> id = global_id(shader, call.identity(lane));
    HeatPixel* pixel = counts.pixel(thread.work(), id[0], id[1]);
    if (pixel == nullptr) return;
    (*pixel)[kCost] += call.site.extent;
    if (is_fragment && call.site.is_first) ++(*pixel)[kOverdraw];
  });
}

std::vector<uint32_t> take_values(const ProbeCall& call, ThreadState& thread, uint32_t lane) {
  std::vector<uint32_t> words = std::exchange(thread.early_values[lane], {});
  const uint32_t wanted = call.site.kind == Kind::more_values ? UINT32_MAX : word_count(call.site.shapes);
  for (uint32_t index = 0; index < probes::kMaxValueWords && words.size() < wanted; ++index) {
    words.push_back(call.value(index, lane));
  }
  return words;
}

void follow(const ProbeCall& call, uint32_t lane, const std::string& text, const Work* work, Inspector& inspector) {
  const probes::Site& site = call.site;
  if (!site.is_first) return inspector.findings().follow(fmt::format("  {}: {}", describe_location(site), text));
  std::string line = fmt::format("tachylite: {} runs {}", describe_invocation(*site.shader, call.identity(lane)),
                                 inspector.names().describe_shader(site.shader->number));
  if (work != nullptr) line += fmt::format(", in {} (command {})", work->command, work->ordinal);
  inspector.findings().follow(text.empty() ? line : line + ": " + text);
}

void show(const ProbeCall& call, ThreadState& thread, Inspector& inspector) {
  const probes::Site& site = call.site;
  thread.early_values.resize(abi::kMaxSubgroupSize);
  call.for_each_lane([&](uint32_t lane) {
    std::vector<uint32_t> words = take_values(call, thread, lane);
    if (site.kind == Kind::more_values) {
      thread.early_values[lane] = std::move(words);
    } else if (site.kind == Kind::print) {
      inspector.findings().print(format_printf(site.subject, site.shapes, words));
    } else {
      follow(call, lane, fill_in(site.subject, site.shapes, words), thread.work(), inspector);
    }
  });
}

}  // namespace

void count_traversal_steps(const Worker& worker, const std::array<uint32_t, 3>& id, uint32_t steps) {
  ThreadState& thread = *worker.inspection;
  if (HeatPixel* pixel = thread.counts.pixel(thread.work(), id[0], id[1])) (*pixel)[kBvhSteps] += steps;
}

void call_probe_unit(Worker& worker, std::byte* exchange, uint64_t lane_mask, uint32_t lanes) {
  Inspector& inspector = worker.device().inspector();
  // A printf needs no setting, and so may find no state.
  if (!worker.inspection)
    worker.inspection = std::make_shared<ThreadState>(inspector, worker, std::make_shared<BufferHistory>());
  ThreadState& thread = *worker.inspection;
  auto* const words = reinterpret_cast<uint32_t*>(exchange);
  const uint32_t number = words[probes::kSiteWord * lanes + std::countr_zero(lane_mask)];
  const ProbeCall call{words, lane_mask, lanes, number, inspector.catalog()->site(number)};
  switch (call.site.kind) {
    case Kind::count: return count(call, thread);
    case Kind::traversal_steps:
      if (!has_pixels(call.site.shader->stage)) return;
      return call.for_each_lane([&](uint32_t lane) {
        count_traversal_steps(worker, global_id(*call.site.shader, call.identity(lane)), call.value(0, lane));
      });
    case Kind::more_values:
    case Kind::print:
    case Kind::follow: return show(call, thread, inspector);
    default: return thread.checker.check(call, thread.work());
  }
}

}  // namespace tachylite::runtime::inspect

#include "runtime/inspect/profile.h"

#include <filesystem>
#include <utility>

#include <algorithm>
#include "base/bits.h"
#include "base/hash.h"
#include "compiler/ir/clone.h"
#include "compiler/ir/text.h"
#include "compiler/kernel.h"
#include "compiler/probes/probes.h"
#include "runtime/device.h"
#include "runtime/inspect/files.h"
#include "runtime/inspect/track.h"

namespace tachylite::runtime::inspect {
namespace {

using Lane = ProfileData::Event::Lane;

/// The trace holds the start of a long run. Totals go on.
constexpr size_t kMaxEvents = 200'000;
constexpr uint32_t kMaxHeatMaps = 24;
/// Past this many rows, new places in command buffers are told apart only by their commands.
constexpr size_t kMaxRows = 20'000;

}  // namespace

size_t Profile::RowHash::operator()(const RowKey& key) const { return hash_bytes(key.data(), sizeof key); }

Profile::Profile(Device& device, const probes::Catalog& catalog, const Names& names)
    : device_(device),
      catalog_(catalog),
      names_(names),
      folder_(std::filesystem::absolute(device.settings().inspect.profile_folder)) {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) fail("TACHYLITE_PROFILE names {}, which cannot be made a folder: {}", folder_, error.message());
  data_.target = device.target().name;
  data_.device = device.target().device_name;
  data_.subgroup_size = device.target().subgroup_size_under(device.settings());
  data_.thread_count = device.settings().threads;
  data_.has_counts = catalog.settings().profile_counts;
  data_.is_instrumented = catalog.settings().instruments();
  data_.start_ns = now_ns();
  intern({});
}

uint32_t Profile::intern(const std::string& text) {
  const auto [found, is_new] = text_numbers_.try_emplace(text, data_.texts.size());
  if (is_new) data_.texts.push_back(text);
  return found->second;
}

void Profile::add_event(const ProfileData::Event& event) {
  data_.end_ns = std::max(data_.end_ns, event.end_ns);
  if (data_.events.size() < kMaxEvents) return data_.events.push_back(event);
  ++data_.events_dropped;
}

uint32_t Profile::add_kernel(const ir::Shader& kernel, const std::string& name) {
  ProfileData::Kernel added{{name, kernel.info.catalog_entry}};
  if (kernel.info.catalog_entry != 0) {
    // What is shown is the code that would run if nobody were looking.
    const std::unique_ptr<ir::Shader> plain = ir::clone(kernel);
    probes::remove_probes(*plain);
    compiler::finish_kernel(*plain, device_.executor().options());
    added.ir = ir::print(*plain, added.ir_words);
  }
  const std::lock_guard lock(mutex_);
  data_.kernels.push_back(std::move(added));
  return static_cast<uint32_t>(data_.kernels.size() - 1);
}

void Profile::set_counters(uint32_t kernel, std::span<const compiler::Report::Statistic> counters) {
  if (counters.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const auto& counter : counters) data_.kernels[kernel].counters.emplace_back(counter.name, counter.value);
  pacer_.note_change();
}

void Profile::add_compilation(std::string_view step, std::string_view subject, uint64_t start_ns, uint64_t end_ns) {
  const std::lock_guard lock(mutex_);
  const uint16_t thread = compilers_.try_emplace(std::this_thread::get_id(), compilers_.size()).first->second;
  const uint32_t text = intern(fmt::format("{}{}{}", step, subject.empty() ? "" : ": ", subject));
  add_event({Lane::compiler, 0, thread, text, start_ns, end_ns});
  data_.compilation_ns[std::string(step)] += end_ns - start_ns;
  pacer_.note_change();
}

uint32_t Profile::add_queue() {
  const std::lock_guard lock(mutex_);
  return ++queue_count_;
}

void Profile::add_commands(uint32_t queue, const std::deque<Work>& works, std::span<const LabelSpan> labels) {
  const std::lock_guard lock(mutex_);
  const auto queue_number = static_cast<uint16_t>(queue);
  const Context* context = nullptr;
  ProfileData::Row place;
  for (const Work& work : works) {
    if (std::exchange(context, work.context) != work.context) {
      place.command_buffer = intern(context->command_buffer);
      place.labels = intern(context->labels);
    }
    place.command = work.command;
    place.ordinal = work.ordinal;
    place.is_pass = work.pass == &work;
    place.pass = work.pass != nullptr && !place.is_pass ? work.pass->row + 1 : 0;
    RowKey key = {address_of(work.command), uint64_t{place.ordinal} << 32 | place.pass,
                  uint64_t{place.command_buffer} << 32 | place.labels};
    const bool is_lumped = data_.rows.size() >= kMaxRows && !row_numbers_.contains(key);
    if (is_lumped) key = {key[0], place.pass, 0};
    const auto [found, is_new] = row_numbers_.try_emplace(key, data_.rows.size());
    if (is_new)
      data_.rows.push_back(is_lumped ? ProfileData::Row{place.command, 0, 0, 0, place.pass, place.is_pass} : place);
    work.row = found->second;
    ++data_.rows[work.row].runs;
    data_.rows[work.row].wall_ns += work.end_ns - work.start_ns;
    add_event({Lane::commands, queue_number, 0, work.row, work.start_ns, work.end_ns});
  }
  for (const auto& [text, start_ns, end_ns] : labels)
    add_event({Lane::labels, queue_number, 0, intern(text), start_ns, end_ns});
  pacer_.note_change();
}

void Profile::add_thread(uint32_t queue, uint32_t slot, Timings& timings, Counts& counts) {
  const std::lock_guard lock(mutex_);
  const size_t first_event = data_.events.size();
  for (const Slice& slice : timings.slices) {
    ProfileData::Kernel& kernel = data_.kernels[slice.kernel];
    kernel.calls += slice.calls;
    kernel.invocations += slice.invocations;
    kernel.busy_ns += slice.busy_ns;
    if (slice.work != nullptr) data_.rows[slice.work->row].busy_ns[slice.kernel] += slice.busy_ns;
    // A tile goes through many draws in a moment, which the trace shows as one run of their kernel.
    ProfileData::Event* last = data_.events.size() > first_event ? &data_.events.back() : nullptr;
    if (last != nullptr && last->subject == slice.kernel && slice.start_ns - last->end_ns <= Timings::kLongestGapNs) {
      last->end_ns = slice.end_ns;
    } else {
      add_event({Lane::worker, static_cast<uint16_t>(queue), static_cast<uint16_t>(slot), slice.kernel, slice.start_ns,
                 slice.end_ns});
    }
  }
  timings.slices.clear();

  data_.visits.resize(std::max(data_.visits.size(), counts.visits.size()));
  for (size_t site = 0; site < counts.visits.size(); ++site) {
    data_.visits[site].subgroups += counts.visits[site].subgroups;
    data_.visits[site].lanes += counts.visits[site].lanes;
  }
  counts.visits.clear();
  add_heat(counts);
  counts.heat.clear();
}

void Profile::add_heat(const Counts& counts) {
  for (const auto& [key, tile] : counts.heat) {
    const auto [work, y, x] = key;
    ProfileData::Row& row = data_.rows[work->row];
    if (row.heat_run == 0 && heat_map_count_ == kMaxHeatMaps) continue;
    if (row.heat_run == 0) ++heat_map_count_;
    if (std::exchange(row.heat_run, row.runs) != row.runs) row.heat.clear();
    HeatTile& total = row.heat[{y, x}];
    for (size_t pixel = 0; pixel < tile.size(); ++pixel) {
      for (uint32_t layer = 0; layer < kHeatLayers; ++layer) total[pixel][layer] += tile[pixel][layer];
    }
  }
}

void Profile::save(bool whatever_it_takes) {
  const std::lock_guard lock(mutex_);
  // Programs often open a device just to look at it.
  if (data_.rows.empty()) return;
  pacer_.write_if_due(whatever_it_takes, [&] {
    if (file_number_ == 0) file_number_ = claim_profile_number(folder_);
    write_profile(folder_, file_number_, data_, catalog_, names_);
  });
}

}  // namespace tachylite::runtime::inspect

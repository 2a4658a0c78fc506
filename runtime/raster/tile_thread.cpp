#include "runtime/raster/tile_thread.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/device.h"

namespace tachylite::runtime::raster {
namespace {

const BinEntry* follow_link(const BinEntry* entry) {
  return entry->is(BinEntry::link) ? entry->pointer<BinEntry>() : entry;
}

/// Those that an early test spares the shader count too, as they would had it come late.
uint64_t count_fragments(std::span<const abi::FragmentItem> items, const DrawSetup& setup) {
  uint64_t count = 0;
  for (const abi::FragmentItem& item : items) {
    uint64_t covered = item.coverage;
    if (!setup.shade_each_sample) {
      for (const int shift : {32, 16, 8}) covered = (covered | covered >> shift) & low_bits(shift);
    }
    count += std::popcount(covered);
  }
  return count;
}

}  // namespace

void TileThread::draw(uint32_t layer, bool multiview, Worker& worker) {
  scanner_.clear();
  run_ = nullptr;
  batch_.primitives = address_of(&scanner_.primitives());
  batch_.attachments = buffer_.planes();
  batch_.tile_x = static_cast<float>(buffer_.bounds().x0);
  batch_.tile_y = static_cast<float>(buffer_.bounds().y0);
  batch_.layer = multiview ? 0 : layer;
  batch_.view_index = multiview ? layer : 0;

  while (!lists_.empty()) {
    const auto first =
        std::ranges::min_element(lists_, {}, [](const BinEntry* entry) { return entry->pointer<Run>()->sequence; });
    *first = draw_run(*(*first)->pointer<Run>(), *first + 1, worker);
    if ((*first)->is(BinEntry::end)) lists_.erase(first);
  }
  shade(worker);
}

const BinEntry* TileThread::draw_run(const Run& run, const BinEntry* entry, Worker& worker) {
  if (run_ != nullptr && (run_->command != run.command || run_->viewport_index != run.viewport_index)) shade(worker);
  run_ = &run;
  if (run.command->clear != nullptr) {
    buffer_.clear(*run.command->clear);
    return follow_link(entry);
  }
  while (true) {
    entry = scanner_.scan(run, entry, buffer_.bounds());
    if (!scanner_.full()) return entry;
    shade(worker);
  }
}

void TileThread::shade(Worker& worker) {
  // Primitives that cover nothing can fill a batch too.
  if (scanner_.items().empty()) return scanner_.clear();
  const Command& command = *run_->command;
  const DrawSetup& setup = *command.setup;
  const ViewportLimits& limits = setup.limits[run_->viewport_index];
  std::span<const abi::FragmentItem> items = scheduler_.schedule(scanner_.items().data(), scanner_.items().size());
  if (worker.device().shader_options().subgroup_size > abi::kItemsPerGroup * abi::kBlockPixels) {
    items = scheduler_.pair_groups(items);
  }
  worker.work = command.work;
  const auto invocations = static_cast<uint32_t>(items.size() * abi::kBlockPixels);

  buffer_.use(setup.attachments_used, setup.attachments_written);
  batch_.items = address_of(items.data());
  batch_.min_depth = limits.min_depth;
  batch_.max_depth = limits.max_depth;
  batch_.viewport_index = run_->viewport_index;
  batch_.constants = setup.constants;
  const Counters& counters = *command.counters;
  if (counters.statistics != nullptr && setup.has_fragment_shader) {
    counters.add(VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT, count_fragments(items, setup));
  }
  if (counters.samples != nullptr) {
    passed_.assign(invocations + abi::kReadSlackBytes, 0);
    batch_.passed = address_of(passed_.data());
  }

  const abi::KernelArguments arguments{
      .resources = address_of(command.resources), .parameters = address_of(&batch_), .invocation_count = invocations};
  for (uint32_t samples = setup.shade_each_sample ? setup.sample_mask : 1; samples != 0; samples &= samples - 1) {
    batch_.sample = std::countr_zero(samples);
    command.fragment_kernel->run(arguments, worker);
  }
  if (counters.samples != nullptr) {
    Counters::add(counters.samples, std::accumulate(passed_.begin(), passed_.end(), uint64_t{0}));
  }
  scanner_.clear();
}

}  // namespace tachylite::runtime::raster

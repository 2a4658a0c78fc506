#include "runtime/inspect/races.h"

#include <algorithm>
#include <bit>
#include <memory>

namespace tachylite::runtime::inspect {

Record* BufferHistory::make_records() {
  auto* const records = static_cast<Record*>(records_.allocate(kPageCells * sizeof(Record)));
  std::uninitialized_value_construct_n(records, kPageCells);
  return records;
}

BufferHistory::Page& BufferHistory::page(uint64_t number) {
  const std::lock_guard lock(mutex_);
  if (const auto found = pages_.find(number); found != pages_.end()) return *found->second;
  if (no_reads_ == nullptr) no_reads_ = make_records();
  if (pages_.size() == all_pages_.size()) all_pages_.emplace_back(Cells{make_records(), make_records()});
  Page& page = all_pages_[pages_.size()];
  std::fill_n(page.cells.writes, kPageCells, Record());
  if (page.is_read.exchange(false)) std::fill_n(page.cells.reads, kPageCells, Record());
  pages_.emplace(number, &page);
  return page;
}

uint32_t BufferHistory::add_workgroup(const WorkgroupId& id) {
  const std::lock_guard lock(mutex_);
  if (workgroups_.size() == Record::kLastWorkgroup) return 0;
  workgroups_.push_back(id);
  return static_cast<uint32_t>(workgroups_.size());
}

BufferHistory::WorkgroupId BufferHistory::workgroup(uint32_t number) {
  const std::lock_guard lock(mutex_);
  return workgroups_.at(number - 1);
}

void BufferHistory::clear() {
  workgroups_.clear();
  if (!pages_.empty()) pages_.clear();
}

void WorkgroupOrder::start(const probes::Entry& shader, uint32_t subgroup_size) {
  shader_ = &shader;
  subgroup_shift_ = std::countr_zero(subgroup_size);
  number = clock_ = barrier_clock_ = 0;
  subgroup_clocks_.assign((1U << Record::kIndexBits) >> subgroup_shift_, 0);
  has_synchronized_ = false;
}

uint32_t WorkgroupOrder::tick() {
  if (clock_ == Record::kLastClock || barrier_clock_ > Record::kLastClock) {
    give_up();
    return barrier_clock_;
  }
  return ++clock_;
}

void WorkgroupOrder::synchronize() {
  has_synchronized_ = true;
  pass_barrier();
}

}  // namespace tachylite::runtime::inspect

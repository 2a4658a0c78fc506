#include "runtime/inspect/races.h"

#include <bit>

namespace tachylite::runtime::inspect {

Cell* BufferHistory::page(uint64_t number) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Page>& page = pages_[number];
  if (page) return page->data();
  if (spare_pages_.empty()) {
    page = std::make_unique<Page>();
  } else {
    page = std::move(spare_pages_.back());
    spare_pages_.pop_back();
    page->fill({});
  }
  return page->data();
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
  if (pages_.empty()) return;
  for (auto& [number, page] : pages_) {
    if (page) spare_pages_.push_back(std::move(page));
  }
  pages_.clear();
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

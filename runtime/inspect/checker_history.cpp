// The faults that show only against what a workgroup or a dispatch did before: races, unwritten memory and barriers.
#include <algorithm>
#include <bit>
#include <utility>

#include "base/bits.h"
#include "base/error.h"
#include "runtime/inspect/checker.h"

namespace tachylite::runtime::inspect {
namespace {

using probes::Access;
using probes::Kind;

bool needs_value(Access access) { return access != Access::store && access != Access::atomic_store; }

/// Gives the lanes for which `settle` gives false.
template <typename Settle>
[[gnu::flatten]] uint64_t unsettled(uint64_t lanes, Settle settle) {
  uint64_t left = 0;
  // With the lanes' numbers known, no lane's loads wait for the lane before.
  constexpr size_t kUsualLanes = 8;
  if (lanes == low_bits(kUsualLanes)) {
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kUsualLanes; ++lane) {
      if (!settle(lane)) [[unlikely]]
        left |= uint64_t{1} << lane;
    }
    return left;
  }
  for (; lanes != 0; lanes &= lanes - 1) {
    if (!settle(std::countr_zero(lanes))) [[unlikely]]
      left |= lanes & -lanes;
  }
  return left;
}

/// Repeating an access does no harm, so a vector may be given up half way.
[[gnu::always_inline]] inline bool settle(const Shortcut& shortcut, Cells cells, size_t first, size_t count, Record now,
                                          bool writes) {
  for (size_t cell = 1; cell < count; ++cell) {
    if (!shortcut.access(cells[first + cell], now, writes)) return false;
  }
  return shortcut.access(cells[first], now, writes);
}

}  // namespace

void Checker::start_workgroup(const ProbeCall& call) {
  end_workgroup();
  shader_ = call.site.shader;
  order_.start(*shader_, call.lanes);
  for (std::vector<Record>* records : {&shared_writes_, &shared_reads_}) {
    records->resize(shader_->shared_bytes >> shader_->shared_granule_log2);
    std::ranges::fill(std::as_writable_bytes(std::span(*records)), std::byte{0});
  }
  first_unwritten_.clear();
  for (const auto& variable : shader_->shared_variables) {
    first_unwritten_.push_back(variable.begin >> shader_->shared_granule_log2);
  }
  const auto [width, height, depth] = shader_->workgroup_size;
  barriers_left_.assign(size_t{width} * height * depth, 0);
  waiting_at_.assign(barriers_left_.size(), 0);
  written_variables_ = barrier_count_ = most_barriers_left_ = 0;
  has_diverged_ = false;
}

void Checker::end_workgroup() {
  for (Suspicion& suspicion : std::exchange(suspicions_, {})) {
    if (suspicion.count != 0) inspector_.findings().add(std::move(suspicion.finding)) += suspicion.count;
  }
  shader_ = nullptr;
}

void Checker::end_command() {
  if (shader_ == nullptr) return;
  end_workgroup();
  pages_ = {};
}

void Checker::arrive(const ProbeCall& call) {
  call.for_each_lane([&](uint32_t lane) { waiting_at_.at(call.index(lane)) = call.site_number; });
}

// The first to leave a barrier finds all the others waiting at it, unless some never came.
void Checker::depart(const ProbeCall& call) {
  const uint32_t first = call.index(call.first_lane());
  if (barriers_left_.at(first) == most_barriers_left_ && !has_diverged_) {
    ++most_barriers_left_;
    const uint32_t barrier = waiting_at_[first];
    const auto arrived = static_cast<size_t>(std::ranges::count(waiting_at_, barrier));
    has_diverged_ = arrived != waiting_at_.size();
    if (has_diverged_) {
      order_.give_up();
      report(call, 0, 1, [&] {
        const auto absent = std::ranges::find_if(waiting_at_, [&](uint32_t site) { return site != barrier; });
        Finding finding = make_finding(
            call, call.first_lane(), "divergent-barrier",
            fmt::format("only {} of the workgroup's {} invocations reach this barrier together; index {} does not",
                        arrived, waiting_at_.size(), absent - waiting_at_.begin()));
        finding.deeds[0].verb = "reached";
        return finding;
      });
    }
    std::ranges::fill(waiting_at_, 0);
  }
  call.for_each_lane([&](uint32_t lane) { ++barriers_left_.at(call.index(lane)); });
}

void Checker::record(const ProbeCall& call, uint64_t lane_mask) {
  const uint32_t barrier_count = call.value(probes::kBarriersValue, call.first_lane());
  if (std::exchange(barrier_count_, barrier_count) != barrier_count) {
    order_.pass_barrier();
    written_variables_ = has_diverged_ ? UINT32_MAX : written_variables();
  }
  switch (call.site.kind) {
    case Kind::shared_access: return access_shared(call);
    case Kind::written_variables: std::fill_n(&call.word(probes::kSiteWord, 0), call.lanes, written_variables_); return;
    case Kind::subgroup_barrier: return order_.pass_subgroup_barrier(call.index(call.first_lane()));
    case Kind::synchronization: return order_.synchronize();
    default: return access_buffer(call, lane_mask);
  }
}

uint32_t Checker::written_variables() {
  uint32_t written = 0;
  for (size_t variable = 0; variable < first_unwritten_.size(); ++variable) {
    const uint32_t end = shader_->shared_variables[variable].end >> shader_->shared_granule_log2;
    uint32_t& cell = first_unwritten_[variable];
    while (cell < end && shared_writes_[cell]) ++cell;
    written |= uint32_t{cell >= end} << variable;
  }
  return written;
}

void Checker::access_shared(const ProbeCall& call) {
  const probes::Site& site = call.site;
  const uint32_t shift = shader_->shared_granule_log2;
  const size_t count = site.extent >> shift;
  const Cells cells{shared_writes_.data(), shared_reads_.data()};
  const size_t cell_count = shared_writes_.size();
  const uint32_t* const offsets = call.row(0);
  const uint32_t* const stamps = call.row(probes::kStampValue);
  const Record base(site.tag, order_.clock(), 0);
  const Shortcut shortcut = order_.shortcut(0);
  const auto try_all = [&](bool must_be_written, auto settle_at) {
    return unsettled(call.lane_mask, [&](size_t lane) {
      const size_t first = offsets[lane] >> shift;
      if (first + count > cell_count || (must_be_written && !cells[first].write)) return false;
      return settle_at(first, base.stamped(stamps[lane]));
    });
  };
  uint64_t left = 0;
  if (site.tag == 0) {
    left = try_all(true, [](size_t, Record) { return true; });
  } else if (needs_value(site.access)) {
    const bool writes = probes::writes(site.access);
    left = try_all(true, [&](size_t first, Record now) { return settle(shortcut, cells, first, count, now, writes); });
  } else {
    left = try_all(false, [&](size_t first, Record now) { return settle(shortcut, cells, first, count, now, true); });
  }
  for (; left != 0; left &= left - 1) access_shared_fully(call, std::countr_zero(left));
}

void Checker::access_shared_fully(const ProbeCall& call, uint32_t lane) {
  const probes::Site& site = call.site;
  const uint64_t first = call.value(0, lane) >> shader_->shared_granule_log2;
  const uint32_t count = site.extent >> shader_->shared_granule_log2;
  // The check of its index has reported it.
  if (first + count > shared_writes_.size()) return;
  const Cells cells{&shared_writes_[first], &shared_reads_[first]};
  // Compilers load a whole vector to use part of it, so any part that is written will do.
  const auto is_written = [](Record write) { return static_cast<bool>(write); };
  if (needs_value(site.access) && std::ranges::none_of(std::span(cells.writes, count), is_written))
    suspect_unwritten(call, lane);
  if (site.tag == 0) return;
  const Record now = Record(site.tag, order_.clock(), 0).stamped(call.value(probes::kStampValue, lane));
  Record rival;
  for (uint32_t cell = 0; cell < count; ++cell) {
    if (const Record found = order_.access(cells[cell], now, site.access)) rival = found;
  }
  if (rival) report_race(call, lane, rival);
}

void Checker::suspect_unwritten(const ProbeCall& call, uint32_t lane) {
  if (has_diverged_) return;
  const auto known = std::ranges::find(suspicions_, &call.site, &Suspicion::site);
  if (known != suspicions_.end()) {
    known->count += known->count != 0 ? 1 : 0;
    return;
  }
  const std::string message = fmt::format("'{}' is read before anything has written it, at byte {} of shared memory",
                                          call.site.subject, call.value(0, lane));
  suspicions_.push_back({&call.site, make_finding(call, lane, "uninitialised-shared", message), 1});
}

Cells Checker::cells_of_page(uint64_t number, bool writes) {
  // Buffers are often a power of two apart.
  CachedPage& cached = pages_[(number * 0x9e3779b97f4a7c15) >> 58];
  static_assert(std::tuple_size_v<decltype(pages_)> == 64);
  if (cached.number != number) cached = {number, &buffers_.page(number)};
  return buffers_.cells(*cached.page, writes);
}

void Checker::access_buffer(const ProbeCall& call, uint64_t lane_mask) {
  if (order_.number == 0) {
    const probes::Identity identity = call.identity(call.first_lane());
    order_.number = buffers_.add_workgroup({identity[0], identity[1], identity[2]});
    if (order_.number == 0) return;
  }
  const probes::Site& site = call.site;
  const uint32_t shift = shader_->buffer_granule_log2;
  const size_t count = site.extent >> shift;
  const bool writes = probes::writes(site.access);
  const uint32_t* const low = call.row(0);
  const uint32_t* const high = call.row(1);
  const uint32_t* const stamps = call.row(probes::kStampValue);
  const Record base(site.tag, order_.clock(), order_.number);
  const Shortcut shortcut = order_.shortcut(order_.number);
  uint64_t last_number = UINT64_MAX;
  Cells cells{};
  uint64_t left = unsettled(lane_mask, [&](size_t lane) {
    const uint64_t first = (low[lane] | uint64_t{high[lane]} << 32) >> shift;
    const uint64_t number = first / BufferHistory::kPageCells;
    const uint64_t place = first % BufferHistory::kPageCells;
    if (std::exchange(last_number, number) != number) {
      cells = cells_of_page(number, writes);
      // The next subgroups' cells are likely to follow this one's.
      for (const uint64_t ahead_bytes : {64, 128, 192}) {
        __builtin_prefetch(pointer_to<Record>(address_of(cells.writes + place) + ahead_bytes));
      }
    }
    return place + count <= BufferHistory::kPageCells &&
           settle(shortcut, cells, place, count, base.stamped(stamps[lane]), writes);
  });
  for (; left != 0; left &= left - 1) access_buffer_fully(call, std::countr_zero(left));
}

void Checker::access_buffer_fully(const ProbeCall& call, uint32_t lane) {
  const probes::Site& site = call.site;
  const uint32_t shift = shader_->buffer_granule_log2;
  const Record now = Record(site.tag, order_.clock(), order_.number).stamped(call.value(probes::kStampValue, lane));
  const uint64_t first = call.address(lane) >> shift;
  Record rival;
  for (uint64_t number = first; number < first + (site.extent >> shift); ++number) {
    const Cells cells = cells_of_page(number / BufferHistory::kPageCells, probes::writes(site.access));
    const Cell cell = cells[number % BufferHistory::kPageCells];
    if (const Record found = order_.access(cell, now, site.access)) rival = found;
  }
  if (rival) report_race(call, lane, rival);
}

void Checker::report_race(const ProbeCall& call, uint32_t lane, Record rival) {
  const probes::Site& site = call.site;
  const probes::Site& other = *shader_->tagged_sites[rival.tag()];
  for (Suspicion& suspicion : suspicions_) {
    if (suspicion.site->location.word == other.location.word) suspicion.count = 0;
  }
  report(call, rival.tag(), 1, [&] {
    probes::Identity identity = call.identity(lane);
    identity[3] = rival.index();
    const bool is_shared = site.kind == Kind::shared_access;
    if (!is_shared) std::ranges::copy(buffers_.workgroup(rival.workgroup()), identity.begin());
    const std::optional<Names::Resource> buffer =
        is_shared ? std::nullopt : inspector_.names().find(call.address(lane), 1);
    const std::string place =
        is_shared ? fmt::format("byte {} of shared memory", call.value(0, lane))
        : buffer  ? fmt::format("byte {} of {}", call.address(lane) - buffer->address, buffer->describe())
                  : fmt::format("address {:#x}", call.address(lane));
    const bool is_one_workgroup = is_shared || rival.workgroup() == order_.number;
    Finding finding = make_finding(call, lane, is_shared ? "shared-race" : "buffer-race",
                                   fmt::format("data race on '{}', at {}: {}", site.subject, place,
                                               is_one_workgroup ? "no barrier lies between these two accesses"
                                                                : "nothing orders the workgroups of a dispatch"));
    finding.deeds.push_back({verb_of(other.access), &other, identity});
    if (buffer) finding.resource = buffer->name;
    return finding;
  });
}

}  // namespace tachylite::runtime::inspect

// The history of accesses that races are found in: for each scalar, its last write and a recent read.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "base/arena.h"
#include "compiler/probes/catalog.h"

namespace tachylite::runtime::inspect {

/// One access. It is one word, so that threads can exchange them without a lock. All zeros is none.
class Record {
 public:
  static constexpr uint32_t kIndexBits = probes::kStampFieldBits;
  static constexpr uint32_t kLastClock = (1U << 12) - 1;
  static constexpr uint32_t kLastWorkgroup = (1U << 20) - 1;

  Record() = default;
  Record(uint32_t tag, uint32_t clock, uint32_t workgroup)
      : bits_(uint64_t{tag} << kTagShift | uint64_t{clock} << kClockShift | uint64_t{workgroup} << kWorkgroupShift) {}

  explicit operator bool() const { return bits_ != 0; }
  /// The invocation's, in its workgroup.
  uint32_t index() const { return bits_ & kIndexMask; }
  /// Of a write, a digest of its value. Of a read, another invocation that read at the same time, or else `index`.
  uint32_t extra() const { return bits_ >> kIndexBits & kIndexMask; }
  uint32_t tag() const { return bits_ >> kTagShift & probes::kLastTag; }
  uint32_t clock() const { return bits_ >> kClockShift & kLastClock; }
  uint32_t workgroup() const { return bits_ >> kWorkgroupShift; }

  Record by(uint32_t index, uint32_t extra) const {
    Record record;
    record.bits_ = (bits_ >> kTagShift << kTagShift) | (index & kIndexMask) | (extra & kIndexMask) << kIndexBits;
    return record;
  }
  /// The same, for a record with no index yet, and the two fields as a probe gives them.
  Record stamped(uint32_t stamp) const {
    Record record;
    record.bits_ = bits_ | stamp;
    return record;
  }

 private:
  friend class Shortcut;

  static constexpr uint32_t kIndexMask = (1U << kIndexBits) - 1;
  static constexpr uint32_t kTagShift = 2 * kIndexBits;
  static constexpr uint32_t kClockShift = kTagShift + probes::kTagBits;
  static constexpr uint32_t kWorkgroupShift = kClockShift + 12;

  uint64_t bits_ = 0;
};

/// The history of one scalar, wherever it is kept.
struct Cell {
  Record& write;
  Record& read;
};

/// The cells of consecutive scalars.
struct Cells {
  Record* writes;
  Record* reads;

  Cell operator[](size_t index) const { return {writes[index], reads[index]}; }
};

/// Settles the usual access, to a cell that only its own invocation has touched since the last barrier, with a few
/// comparisons. It does just what WorkgroupOrder::access would.
class Shortcut {
 public:
  Shortcut(uint32_t workgroup, uint32_t barrier_clock)
      : first_(uint64_t{workgroup} << Record::kWorkgroupShift), span_(uint64_t{barrier_clock} << Record::kClockShift) {}

  /// Gives false, and changes nothing, if there is more to ask.
  [[gnu::always_inline]] bool access(Cell cell, Record now, bool writes) const {
    const Record write = std::atomic_ref(cell.write).load(std::memory_order_relaxed);
    const Record read = std::atomic_ref(cell.read).load(std::memory_order_relaxed);
    if (!is_settled(write) && !is_own(write, now)) return false;
    if (!is_settled(read) && !(is_own(read, now) && read.extra() == now.index())) return false;
    std::atomic_ref(writes ? cell.write : cell.read).store(now, std::memory_order_relaxed);
    return true;
  }

 private:
  bool is_settled(Record record) const { return record.bits_ - first_ < span_ || !record; }
  static bool is_own(Record record, Record now) {
    return ((record.bits_ ^ now.bits_) & (~uint64_t{0} << Record::kWorkgroupShift | Record::kIndexMask)) == 0;
  }

  /// The records that this workgroup made before its last barrier are a range of numbers.
  uint64_t first_;
  uint64_t span_;
};

/// The cells of one dispatch's buffers, made as they are first touched. Thread-safe.
class BufferHistory {
 public:
  static constexpr uint64_t kPageCells = 4096;
  using WorkgroupId = std::array<uint32_t, 3>;

  /// Most watched buffers are only written, and then their `reads` cost no time.
  struct Page {
    explicit Page(Cells cells) : cells(cells) {}

    const Cells cells;
    std::atomic<bool> is_read = false;
  };

  Page& page(uint64_t number);
  /// For an access that is about to be added.
  Cells cells(Page& page, bool writes) {
    if (page.is_read.load(std::memory_order_relaxed)) return page.cells;
    if (!writes) page.is_read.store(true, std::memory_order_relaxed);
    return {page.cells.writes, writes ? no_reads_ : page.cells.reads};
  }
  /// Numbers workgroups from 1 for their records. Past Record::kLastWorkgroup it gives 0.
  uint32_t add_workgroup(const WorkgroupId& id);
  WorkgroupId workgroup(uint32_t number);
  /// Not while a shader runs.
  void clear();

 private:
  Record* make_records();

  std::mutex mutex_;
  std::unordered_map<uint64_t, Page*> pages_;
  /// Faulting memory in costs more than clearing it, so they are kept from one dispatch to the next.
  std::deque<Page> all_pages_;
  Arena records_;
  std::vector<WorkgroupId> workgroups_;
  /// It stays all zeros.
  Record* no_reads_ = nullptr;
};

/// What has ordered the accesses of the workgroup that a thread is running. Each barrier advances a clock; once that
/// has run out, the workgroup's invocations are taken to be in order.
class WorkgroupOrder {
 public:
  void start(const probes::Entry& shader, uint32_t subgroup_size);

  uint32_t clock() const { return clock_; }
  /// For the records of buffers; 0 until it has one.
  uint32_t number = 0;

  void pass_barrier() { barrier_clock_ = tick(); }
  void pass_subgroup_barrier(uint32_t index) { subgroup_clocks_[index >> subgroup_shift_] = tick(); }
  /// Fences and atomics may order anything, so after an atomic nothing earlier is held against the workgroup.
  void synchronize();
  /// After a barrier that not all reached, nothing can be said.
  void give_up() { barrier_clock_ = Record::kLastClock + 1; }

  /// For records that have this workgroup number.
  Shortcut shortcut(uint32_t workgroup) const { return {workgroup, barrier_clock_}; }

  /// Adds an access to a cell, and gives an earlier one that it races with, if any.
  Record access(Cell cell, Record now, probes::Access access) const {
    const Record write = std::atomic_ref(cell.write).load(std::memory_order_relaxed);
    const Record read = std::atomic_ref(cell.read).load(std::memory_order_relaxed);
    Record rival;
    if (probes::writes(access)) {
      // Many programs let all their invocations raise one flag, and no order of those writes could be told from
      // another.
      if (write && write.extra() != now.extra() && conflicts(write, now, access)) rival = write;
      if (read && !rival) {
        const Record other = read.index() != now.index() ? read : read.by(read.extra(), 0);
        if (conflicts(other, now, access)) rival = other;
      }
      std::atomic_ref(cell.write).store(now, std::memory_order_relaxed);
      return rival;
    }
    if (write && conflicts(write, now, access)) rival = write;
    // Another workgroup's read is the more likely to race with what this one does next.
    if (read && read.workgroup() != now.workgroup()) return rival;
    const bool is_recent = read && read.clock() == now.clock();
    const uint32_t other = !is_recent ? now.index() : read.index() != now.index() ? read.index() : read.extra();
    std::atomic_ref(cell.read).store(now.by(now.index(), other), std::memory_order_relaxed);
    return rival;
  }

 private:
  uint32_t tick();

  bool conflicts(Record earlier, Record now, probes::Access access) const {
    if (earlier.workgroup() == now.workgroup()) {
      if (earlier.clock() < barrier_clock_ || earlier.index() == now.index()) return false;
      const uint32_t subgroup = now.index() >> subgroup_shift_;
      if (earlier.index() >> subgroup_shift_ == subgroup && earlier.clock() < subgroup_clocks_[subgroup]) return false;
    } else if (has_synchronized_) {
      return false;
    }
    if (earlier.tag() == probes::kLastTag || earlier.tag() >= shader_->tagged_sites.size()) return false;
    return !probes::is_atomic(access) || !probes::is_atomic(shader_->tagged_sites[earlier.tag()]->access);
  }

  const probes::Entry* shader_ = nullptr;
  uint32_t subgroup_shift_ = 0;
  uint32_t clock_ = 0;
  uint32_t barrier_clock_ = 0;
  std::vector<uint32_t> subgroup_clocks_;
  bool has_synchronized_ = false;
};

}  // namespace tachylite::runtime::inspect

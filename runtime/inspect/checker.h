#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "runtime/inspect/findings.h"
#include "runtime/inspect/probe_call.h"
#include "runtime/inspect/races.h"

namespace tachylite::runtime::inspect {

/// One thread's part of checking. A workgroup runs on one thread from its start to its end.
class Checker {
 public:
  Checker(Inspector& inspector, BufferHistory& buffers) : inspector_(inspector), buffers_(buffers) {}

  /// `work` may be null.
  void check(const ProbeCall& call, const Work* work);
  /// Before the buffers' history is cleared.
  void end_command();

 private:
  /// A read of unwritten memory waits for its workgroup's end, since it may yet turn out to be one side of a race.
  struct Suspicion {
    const probes::Site* site;
    Finding finding;
    uint64_t count;
  };
  struct CachedPage {
    uint64_t number = UINT64_MAX;
    BufferHistory::Page* page = nullptr;
  };

  /// Counts it, and calls `describe` only the first time that this thread meets it.
  template <typename Describe>
  void report(const ProbeCall& call, uint32_t variant, uint32_t count, Describe describe);
  Finding make_finding(const ProbeCall& call, uint32_t lane, std::string_view kind, std::string message) const;

  // checker.cpp
  Finding describe_value_fault(const ProbeCall& call) const;
  Finding describe_buffer_fault(const ProbeCall& call, uint32_t lane) const;
  Finding describe_image_fault(const ProbeCall& call, uint32_t lane) const;
  void check_uniformity(const ProbeCall& call);
  bool check_address(const ProbeCall& call, uint32_t lane);

  // checker_history.cpp
  void start_workgroup(const ProbeCall& call);
  void end_workgroup();
  void arrive(const ProbeCall& call);
  void depart(const ProbeCall& call);
  void record(const ProbeCall& call, uint64_t lane_mask);
  uint32_t written_variables();
  void access_shared(const ProbeCall& call);
  void access_shared_fully(const ProbeCall& call, uint32_t lane);
  void suspect_unwritten(const ProbeCall& call, uint32_t lane);
  void access_buffer(const ProbeCall& call, uint64_t lane_mask);
  void access_buffer_fully(const ProbeCall& call, uint32_t lane);
  Cells cells_of_page(uint64_t number, bool writes);
  void report_race(const ProbeCall& call, uint32_t lane, Record rival);

  Inspector& inspector_;
  BufferHistory& buffers_;
  const Work* work_ = nullptr;
  std::unordered_map<uint64_t, Findings::Count*> counts_;

  /// Buffers that addresses have lately been found in, until Names::generation changes.
  std::array<Names::Resource, 8> known_buffers_;
  uint64_t known_generation_ = 0;
  uint32_t next_known_ = 0;
  std::array<CachedPage, 64> pages_;

  /// Of the workgroup that is running, or null.
  const probes::Entry* shader_ = nullptr;
  WorkgroupOrder order_;
  std::vector<Record> shared_writes_;
  std::vector<Record> shared_reads_;
  std::vector<Suspicion> suspicions_;
  /// For each shared variable, its first cell that was unwritten when last looked at.
  std::vector<uint32_t> first_unwritten_;
  uint32_t written_variables_ = 0;
  /// As the last event counted them.
  uint32_t barrier_count_ = 0;
  /// For each invocation, the probed barriers that it has left; and the most that any has.
  std::vector<uint32_t> barriers_left_;
  uint32_t most_barriers_left_ = 0;
  /// For each invocation, the barrier that it waits at.
  std::vector<uint32_t> waiting_at_;
  bool has_diverged_ = false;
};

template <typename Describe>
void Checker::report(const ProbeCall& call, uint32_t variant, uint32_t count, Describe describe) {
  Findings::Count*& total = counts_[uint64_t{call.site_number} << 32 | variant];
  if (total == nullptr) total = &inspector_.findings().add(describe());
  total->fetch_add(count, std::memory_order_relaxed);
}

std::string_view verb_of(probes::Access access);

}  // namespace tachylite::runtime::inspect

// Counts the cycles that a described machine would take. It is a model, checked against no silicon.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "hw/libresoc/simulator.h"

namespace tachylite::libresoc {

struct CacheModel {
  uint32_t size_bytes = 0;
  uint32_t ways = 0;
  /// The cycles from a load that hits here to its value.
  uint32_t latency = 0;
};

struct MachineModel {
  uint32_t cores = 4;
  /// The 64-bit elements that a pipe starts in a cycle; narrower ones are packed.
  uint32_t lanes = 4;
  /// The instructions that a core starts in a cycle, in order.
  uint32_t issue_width = 2;
  /// Whether masked-off elements give up their place in a pipe.
  bool skips_masked_elements = false;
  /// For each Pipe. That of `load` comes on top of the cache's, and that of `branch` is what a taken one costs.
  std::array<uint32_t, kPipeCount> latency{1, 3, 20, 1, 4, 14, 24, 1, 1, 2, 20};
  /// For each Pipe, the cycles before a lane takes its next element.
  std::array<uint32_t, kPipeCount> interval{1, 1, 8, 1, 1, 4, 4, 1, 1, 1, 20};
  uint32_t line_bytes = 64;
  /// The cache lines that a core can read or write in a cycle.
  uint32_t cache_ports = 1;
  /// Each core has its own L1; all share the L2.
  CacheModel l1{32 << 10, 8, 2};
  CacheModel l2{1 << 20, 16, 14};
  uint32_t memory_latency = 100;
};

/// What the JSON leaves out keeps its default. Throws an Error that names a wrong key or value.
MachineModel parse_machine_model(std::string_view json);

/// The same for a file; "default" names the defaults.
MachineModel load_machine_model(const std::string& path);

struct Counters {
  uint64_t jobs = 0;
  uint64_t instructions = 0;
  uint64_t vector_instructions = 0;
  uint64_t element_operations = 0;
  uint64_t masked_off_elements = 0;
  /// Summed over the cores.
  uint64_t busy_cycles = 0;
  uint64_t cache_accesses = 0;
  uint64_t l1_misses = 0;
  uint64_t l2_misses = 0;
  /// The element operations of each Pipe.
  std::array<uint64_t, kPipeCount> by_pipe{};

  Counters& operator+=(const Counters& other);
};

inline constexpr auto kCounters = std::to_array<std::pair<std::string_view, uint64_t Counters::*>>({
    {"jobs", &Counters::jobs},
    {"instructions", &Counters::instructions},
    {"vector_instructions", &Counters::vector_instructions},
    {"element_operations", &Counters::element_operations},
    {"masked_off_elements", &Counters::masked_off_elements},
    {"busy_cycles", &Counters::busy_cycles},
    {"cache_accesses", &Counters::cache_accesses},
    {"l1_misses", &Counters::l1_misses},
    {"l2_misses", &Counters::l2_misses},
});

std::string_view name_of(Pipe pipe);

/// A whole machine. Thread-safe: one job runs at a time.
class TimingModel {
 public:
  /// One piece of work, such as a workgroup or a tile, on the core that is free first. Give it to each run.
  class Job final : public Observer {
   public:
    /// Jobs of one name are counted together.
    Job(TimingModel& model, std::string_view name);
    ~Job() override;
    void retire(const Step& step, const State& state) override;

   private:
    TimingModel& model_;
    std::lock_guard<std::mutex> lock_;
  };

  explicit TimingModel(const MachineModel& machine);
  ~TimingModel();

  const MachineModel& machine() const;
  std::map<std::string, Counters, std::less<>> by_name() const;
  Counters total() const;
  /// When the last core finished.
  uint64_t cycles() const;
  /// JSON: the machine, the cycles, the total and each name's counters.
  std::string report() const;

 private:
  struct Machine;

  mutable std::mutex mutex_;
  std::unique_ptr<Machine> machine_;
};

}  // namespace tachylite::libresoc

// The frame of every timing model: cores that take jobs, their caches, the counters and the report. A machine adds its
// pipelines, as an observer that is a Job. These are models, checked against no silicon.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hw/sim/run.h"

namespace tachylite::sim {

struct CacheModel {
  uint32_t size_bytes = 0;
  uint32_t ways = 0;
  /// The cycles from a load that hits here to its value.
  uint32_t latency = 0;
};

struct PipeModel {
  std::string_view name;
  uint32_t latency = 1;
  /// The cycles before a lane takes its next element.
  uint32_t interval = 1;
};

/// A number that only one kind of machine has. With a `most` of 1 it is true or false.
struct Parameter {
  std::string_view name;
  uint32_t value = 0;
  uint32_t least = 0;
  uint32_t most = 1;
};

struct MachineModel {
  uint32_t cores = 4;
  uint32_t line_bytes = 64;
  /// The cache lines that a core can read or write in a cycle.
  uint32_t cache_ports = 1;
  /// Each core has its own L1; all share the L2.
  CacheModel l1{32 << 10, 8, 2};
  CacheModel l2{1 << 20, 16, 14};
  uint32_t memory_latency = 100;
  std::vector<PipeModel> pipes;
  std::vector<Parameter> parameters;

  uint32_t parameter(std::string_view name) const;
};

/// What the JSON leaves out keeps its value in `defaults`. Throws an Error that names a wrong key or value.
MachineModel parse_machine_model(std::string_view json, const MachineModel& defaults);

/// The same for a file; "default" names the defaults.
MachineModel load_machine_model(const std::string& path, const MachineModel& defaults);

inline constexpr unsigned kMostPipes = 16;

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
  /// The element operations of each of the machine's pipes.
  std::array<uint64_t, kMostPipes> by_pipe{};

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

/// A whole machine. Thread-safe: one job runs at a time.
class TimingModel {
 public:
  explicit TimingModel(MachineModel machine);
  ~TimingModel();

  const MachineModel& machine() const { return machine_; }
  std::map<std::string, Counters, std::less<>> by_name() const;
  Counters total() const;
  /// When the last core finished.
  uint64_t cycles() const;
  /// JSON: the machine, the cycles, the total and each name's counters.
  std::string report() const;

 private:
  friend class Job;
  struct Core;
  struct State;

  const MachineModel machine_;
  mutable std::mutex mutex_;
  std::unique_ptr<State> state_;
};

/// One piece of work, such as a workgroup or a tile, on the core that is free first.
class Job {
 public:
  /// Jobs of one name are counted together.
  Job(TimingModel& model, std::string_view name);
  virtual ~Job();

 protected:
  const MachineModel& machine() const { return model_.machine_; }
  /// The cycle at which the core took the job.
  uint64_t start() const { return start_; }
  void count(unsigned pipe, bool is_vector, uint32_t elements, uint32_t masked_off_elements);
  /// Takes the lines through the caches from `cycle` on, and returns the cycles until the last has come.
  uint64_t access(std::span<const Transfer> transfers, uint64_t cycle);
  /// For a machine whose threads keep their own clocks: the next access does not queue behind the earlier ones.
  void free_ports();
  /// The job lasts until the latest cycle that it has named here.
  void busy_until(uint64_t cycle);

 private:
  TimingModel& model_;
  std::lock_guard<std::mutex> lock_;
  Counters& counters_;
  TimingModel::Core& core_;
  uint64_t start_;
  std::vector<uint64_t> lines_;
};

}  // namespace tachylite::sim

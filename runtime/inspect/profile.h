#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include <utility>
#include "compiler/probes/catalog.h"
#include "compiler/report.h"
#include "runtime/inspect/inspector.h"
#include "runtime/inspect/measures.h"
#include "runtime/inspect/names.h"
#include "runtime/inspect/pacer.h"

namespace tachylite::runtime::inspect {

struct LabelSpan;

/// All that has been measured on a device.
struct ProfileData {
  struct Kernel {
    KernelName name;
    std::string ir;
    /// The SPIR-V word that each line of `ir` came from, or 0.
    std::vector<uint32_t> ir_words;
    uint64_t calls = 0;
    uint64_t invocations = 0;
    uint64_t busy_ns = 0;
    std::vector<std::pair<std::string, uint64_t>> counters;
  };

  /// The commands or passes that had the same place in their command buffers: usually one, in each frame.
  struct Row {
    const char* command = "";
    uint32_t ordinal = 0;
    /// Indices of `texts`.
    uint32_t command_buffer = 0;
    uint32_t labels = 0;
    /// One more than the index of the pass that it is in; or 0.
    uint32_t pass = 0;
    bool is_pass = false;

    uint64_t runs = 0;
    uint64_t wall_ns = 0;
    /// Added up over threads, by kernel.
    std::map<uint32_t, uint64_t> busy_ns;
    /// Of its latest run, by row and column.
    std::map<std::pair<uint32_t, uint32_t>, HeatTile> heat;
    uint64_t heat_run = 0;
  };

  struct Event {
    enum class Lane : uint8_t { commands, labels, worker, compiler };

    Lane lane;
    /// The queue, or 0 for a compilation; and the worker or the compiling thread.
    uint16_t queue;
    uint16_t thread;
    /// An index of `rows` for a command, of `kernels` for a worker, and otherwise of `texts`.
    uint32_t subject;
    uint64_t start_ns;
    uint64_t end_ns;
  };

  std::string target;
  std::string device;
  uint32_t subgroup_size = 0;
  uint32_t thread_count = 0;
  bool has_counts = false;
  bool is_instrumented = false;
  uint64_t start_ns = 0;
  uint64_t end_ns = 0;

  std::vector<std::string> texts;
  std::deque<Kernel> kernels;
  std::deque<Row> rows;
  std::vector<Event> events;
  uint64_t events_dropped = 0;
  std::map<std::string, uint64_t, std::less<>> compilation_ns;
  /// By site.
  std::vector<Visits> visits;
};

/// Gathers what the queues measure, and writes it to the profile's folder. Thread-safe.
class Profile {
 public:
  /// Throws an Error if the folder cannot be made.
  Profile(Device& device, const probes::Catalog& catalog, const Names& names);

  /// Takes it as `compiler::finish_kernel` would.
  uint32_t add_kernel(const ir::Shader& kernel, const std::string& name);
  void set_counters(uint32_t kernel, std::span<const compiler::Report::Statistic> counters);
  void add_compilation(std::string_view step, std::string_view subject, uint64_t start_ns, uint64_t end_ns);

  /// Numbers queues from 1.
  uint32_t add_queue();
  /// A command buffer's commands, and then what each thread did for them, which is taken from it.
  void add_commands(uint32_t queue, const std::deque<Work>& works, std::span<const LabelSpan> labels);
  void add_thread(uint32_t queue, uint32_t slot, Timings& timings, Counts& counts);

  void save(bool whatever_it_takes);

 private:
  using RowKey = std::array<uint64_t, 3>;
  struct RowHash {
    size_t operator()(const RowKey& key) const;
  };

  uint32_t intern(const std::string& text);
  void add_event(const ProfileData::Event& event);
  void add_heat(const Counts& counts);

  Device& device_;
  const probes::Catalog& catalog_;
  const Names& names_;
  const std::string folder_;
  std::mutex mutex_;
  ProfileData data_;
  std::unordered_map<std::string, uint32_t> text_numbers_;
  std::unordered_map<RowKey, uint32_t, RowHash> row_numbers_;
  std::map<std::thread::id, uint16_t> compilers_;
  uint32_t queue_count_ = 0;
  uint32_t heat_map_count_ = 0;
  /// Of its files among those of other devices; 0 until they are first written.
  uint32_t file_number_ = 0;
  Pacer pacer_;
};

}  // namespace tachylite::runtime::inspect

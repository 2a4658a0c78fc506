#include "hw/sim/timing.h"

#include <algorithm>

#include "base/error.h"

namespace tachylite::sim {
namespace {

/// Set-associative, replacing the least recently used line. A store allocates its line, as a load does.
class Cache {
 public:
  Cache(const CacheModel& model, uint32_t line_bytes)
      : ways_(model.ways), sets_(model.size_bytes / line_bytes / model.ways), lines_(sets_ * ways_, ~uint64_t{0}) {}

  /// Returns whether it hit.
  bool access(uint64_t line) {
    if (sets_ == 0) return false;
    const auto set = lines_.begin() + line % sets_ * ways_;
    const auto found = std::find(set, set + ways_ - 1, line);
    const bool hit = *found == line;
    std::copy_backward(set, found, found + 1);
    *set = line;
    return hit;
  }

 private:
  uint64_t ways_;
  uint64_t sets_;
  /// Each set has its most recently used line first.
  std::vector<uint64_t> lines_;
};

}  // namespace

struct TimingModel::Core {
  Cache l1;
  /// When everything started so far is done.
  uint64_t drained = 0;
  /// The first free slot of the cache: a cycle has one for each port.
  uint64_t port_slot = 0;
};

struct TimingModel::State {
  Cache l2;
  std::vector<Core> cores;
  std::map<std::string, Counters, std::less<>> by_name;
};

uint32_t MachineModel::parameter(std::string_view name) const {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  if (found == parameters.end()) fail("the machine has no parameter {}", name);
  return found->value;
}

Counters& Counters::operator+=(const Counters& other) {
  for (const auto& [name, counter] : kCounters) this->*counter += other.*counter;
  for (unsigned n = 0; n < kMostPipes; ++n) by_pipe[n] += other.by_pipe[n];
  return *this;
}

TimingModel::TimingModel(MachineModel machine)
    : machine_(std::move(machine)),
      state_(new State{Cache(machine_.l2, machine_.line_bytes),
                       std::vector(machine_.cores, Core{Cache(machine_.l1, machine_.line_bytes)}),
                       {}}) {}

TimingModel::~TimingModel() = default;

std::map<std::string, Counters, std::less<>> TimingModel::by_name() const {
  const std::lock_guard lock(mutex_);
  return state_->by_name;
}

Counters TimingModel::total() const {
  Counters sum;
  for (const auto& [name, counters] : by_name()) sum += counters;
  return sum;
}

uint64_t TimingModel::cycles() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::max_element(state_->cores, {}, &Core::drained)->drained;
}

Job::Job(TimingModel& model, std::string_view name)
    : model_(model),
      lock_(model.mutex_),
      counters_(model.state_->by_name[std::string(name)]),
      core_(*std::ranges::min_element(model.state_->cores, {}, &TimingModel::Core::drained)),
      start_(core_.drained) {
  ++counters_.jobs;
}

Job::~Job() { counters_.busy_cycles += core_.drained - start_; }

void Job::count(unsigned pipe, bool is_vector, uint32_t elements, uint32_t masked_off_elements) {
  ++counters_.instructions;
  counters_.vector_instructions += is_vector ? 1 : 0;
  counters_.element_operations += elements;
  counters_.by_pipe[pipe] += elements;
  counters_.masked_off_elements += masked_off_elements;
}

uint64_t Job::access(std::span<const Transfer> transfers, uint64_t cycle) {
  const MachineModel& model = machine();
  lines_.clear();
  for (const Transfer& transfer : transfers) {
    const uint64_t last = (transfer.address + transfer.size_bytes - 1) / model.line_bytes;
    for (uint64_t line = transfer.address / model.line_bytes; line <= last; ++line) {
      if (std::ranges::find(lines_, line) == lines_.end()) lines_.push_back(line);
    }
  }
  uint64_t done = cycle;
  core_.port_slot = std::max(core_.port_slot, cycle * model.cache_ports);
  for (const uint64_t line : lines_) {
    uint32_t latency = model.l1.latency;
    ++counters_.cache_accesses;
    if (!core_.l1.access(line)) {
      ++counters_.l1_misses;
      const bool hit = model_.state_->l2.access(line);
      counters_.l2_misses += hit ? 0 : 1;
      latency = hit ? model.l2.latency : model.memory_latency;
    }
    done = std::max(done, core_.port_slot++ / model.cache_ports + latency);
  }
  return done - cycle;
}

void Job::free_ports() { core_.port_slot = 0; }

void Job::busy_until(uint64_t cycle) { core_.drained = std::max(core_.drained, cycle); }

}  // namespace tachylite::sim

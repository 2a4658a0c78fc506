// Each wave starts an instruction a cycle, in order, on its own clock. The simulator runs the waves in turn, so they
// meet only at barriers and at the end: by then each pipe must also have had time for the work of them all.
#include "hw/amd/timing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <vector>

#include "base/bits.h"

namespace tachylite::amd {
namespace {

/// Each SIMD has its own of the first five, and they share the others.
enum Pipe : uint8_t {
  kScalar,
  kBranch,
  kVector,
  kTranscendental,
  kDouble,
  kScalarMemory,
  kLds,
  kVectorMemory,
  kPipeCount
};

constexpr unsigned kLdsBanks = 32;

Pipe pipe_of(const OpcodeInfo& row) {
  if (row.is_scalar_alu()) return row.kind == Kind::branch ? kBranch : kScalar;
  if (!row.is_vector_alu())
    return row.format == Format::smem ? kScalarMemory : row.format == Format::ds ? kLds : kVectorMemory;
  if (row.result == Type::F64 || row.sources[0] == Type::F64) return kDouble;
  return row.kind == Kind::slow || bytes_of(row.result) == 8 ? kTranscendental : kVector;
}

std::vector<uint64_t> distinct_units(std::span<const sim::Transfer> transfers, uint64_t unit_bytes) {
  std::vector<uint64_t> units;
  units.reserve(transfers.size());
  for (const sim::Transfer& transfer : transfers) units.push_back(transfer.address / unit_bytes);
  std::ranges::sort(units);
  units.erase(std::unique(units.begin(), units.end()), units.end());
  return units;
}

/// A bank gives one word a cycle, to every lane that wants it.
uint64_t lds_cycles(std::span<const sim::Transfer> transfers) {
  std::array<uint64_t, kLdsBanks> words{};
  for (const uint64_t word : distinct_units(transfers, 4)) ++words[word % kLdsBanks];
  return std::ranges::max(words);
}

struct WaveClock {
  /// When it can start its next instruction, and when all that it has started is done.
  uint64_t cycle = 0;
  uint64_t drained = 0;
  std::array<uint64_t, kPipeCount> pipe_free{};
  /// By Operand::code.
  std::array<uint64_t, Operand::kAbsent> ready{};
  /// When each outstanding operation returns.
  std::deque<uint64_t> vm, lgkm;

  void wait(std::deque<uint64_t>& queue, unsigned most) {
    for (; queue.size() > most; queue.pop_front()) cycle = std::max(cycle, queue.front());
  }
};

}  // namespace

struct TimedJob::Unit {
  /// When the waves last met.
  uint64_t met;
  const uint32_t lanes;
  /// For each SIMD and pipe, the cycles of work since then.
  std::vector<std::array<uint64_t, kPipeCount>> work;
  std::vector<WaveClock> waves;

  uint64_t horizon() const {
    uint64_t cycle = met;
    for (const WaveClock& wave : waves) cycle = std::max(cycle, wave.drained);
    for (const auto& simd : work) cycle = std::max(cycle, met + std::ranges::max(simd));
    return cycle;
  }

  void meet() {
    met = horizon();
    std::ranges::fill(work, std::array<uint64_t, kPipeCount>{});
  }
};

sim::MachineModel default_machine() {
  // A memory pipe's latency comes on top of the cache's, and that of `branch` is what a taken one costs.
  return {.cores = 8,
          .line_bytes = 128,
          .l1 = {16 << 10, 4, 60},
          .l2 = {4 << 20, 16, 200},
          .memory_latency = 500,
          .pipes = {{"scalar", 2, 1},
                    {"branch", 16, 1},
                    {"vector", 5, 1},
                    {"transcendental", 10, 4},
                    {"double", 22, 16},
                    {"scalar_memory", 1, 1},
                    {"lds", 20, 1},
                    {"vector_memory", 20, 1}},
          .parameters = {{"simds", 2, 1, 64}, {"lanes", 32, 1, 64}}};
}

TimedJob::TimedJob(sim::TimingModel& model, std::string_view name)
    : Job(model, name), unit_(new Unit{start(), machine().parameter("lanes")}) {
  unit_->work.resize(machine().parameter("simds"));
}

TimedJob::~TimedJob() { busy_until(unit_->horizon()); }

void TimedJob::retire(const Step& step, const Wave& wave) {
  const Instruction& instruction = *step.instruction;
  const OpcodeInfo& row = info(instruction.opcode);
  const Pipe pipe = pipe_of(row);
  const sim::PipeModel& costs = machine().pipes[pipe];
  const bool is_vector = row.format > Format::smem && row.kind != Kind::fence;
  const unsigned enabled = is_vector ? std::popcount(step.exec) : 1;
  count(pipe, is_vector, enabled, is_vector ? wave.size - enabled : 0);

  if (unit_->waves.size() < step.waves.size()) unit_->waves.resize(step.waves.size());
  WaveClock& clock = unit_->waves[step.wave];
  if (instruction.opcode == Opcode::s_waitcnt) {
    const WaitCounts counts = WaitCounts::of(instruction.immediate);
    clock.wait(clock.vm, counts.vm);
    clock.wait(clock.lgkm, counts.lgkm);
  }
  const RegisterUses uses = register_uses(instruction, wave.size);
  uint64_t start = std::max({clock.cycle, clock.pipe_free[pipe], unit_->met});
  for (const RegisterUses::Use& use : uses) {
    for (unsigned n = 0; n < use.count && !use.is_written; ++n) start = std::max(start, clock.ready[use.first + n]);
  }

  uint64_t beats = is_vector ? divide_rounding_up(wave.size, unit_->lanes) : 1, cache_cycles = 0;
  if (pipe == kLds || (!step.transfers.empty() && step.transfers[0].address >> 32 == kSharedAperture >> 32)) {
    beats = std::max(beats, lds_cycles(step.transfers));
  } else if (!step.transfers.empty()) {
    beats = divide_rounding_up<uint64_t>(distinct_units(step.transfers, machine().line_bytes).size(),
                                         machine().cache_ports);
    free_ports();
    cache_cycles = access(step.transfers, start);
  }
  clock.pipe_free[pipe] = start + beats * costs.interval;
  unit_->work[pipe >= kScalarMemory ? 0 : step.wave % unit_->work.size()][pipe] += beats * costs.interval;

  const bool returns = instruction.destination.is_present();
  const uint64_t latency = pipe == kBranch && !step.jumped ? 1 : costs.latency;
  const uint64_t done = start + (beats - 1) * costs.interval + latency + (returns ? cache_cycles : 0);
  clock.cycle = step.jumped ? start + machine().pipes[kBranch].latency : start + 1;
  clock.drained = std::max(clock.drained, done);
  for (const RegisterUses::Use& use : uses) {
    if (use.is_written) std::fill_n(&clock.ready[use.first], use.count, done);
  }
  if (pipe >= kScalarMemory && (returns || pipe == kLds)) {
    std::deque<uint64_t>& queue = pipe == kVectorMemory ? clock.vm : clock.lgkm;
    queue.push_back(done);
    clock.wait(queue, WaitCounts{}.vm);
  }
  const auto count_of = [&](Wave::Status status) { return std::ranges::count(step.waves, status, &Wave::status); };
  if (wave.status == Wave::Status::running || count_of(Wave::Status::running) != 0) return;
  unit_->meet();
  if (count_of(Wave::Status::at_barrier) == 0) unit_->waves.clear();
}

}  // namespace tachylite::amd

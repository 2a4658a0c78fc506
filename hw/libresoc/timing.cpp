// In-order cores whose pipes are a number of lanes wide. Each register has the cycle at which it is ready, so a vector
// instruction can start on the first elements of one that has not finished.
#include "hw/libresoc/timing.h"

#include <algorithm>
#include <vector>

#include "base/bits.h"

namespace tachylite::libresoc {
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

struct Core {
  Cache l1;
  /// The cycle in which the last instruction started, and how many started in it.
  uint64_t cycle = 0;
  uint32_t issued = 0;
  /// When everything started so far is done.
  uint64_t drained = 0;
  /// For each pipe, its first free slot: a cycle has one for each lane. Likewise for the cache's ports.
  std::array<uint64_t, kPipeCount> pipe_slot{};
  uint64_t port_slot = 0;
  /// When each GPR, FPR and CR field is ready.
  std::array<std::array<uint64_t, kRegisterCount>, 3> ready{};
};

/// The registers that an operand covers.
std::span<uint64_t> registers_of(Core& core, File file, Operand operand, unsigned items, unsigned bits) {
  const bool is_cr = file == File::cr_field || file == File::cr_bit;
  const unsigned first = file == File::cr_bit ? operand.value / 4 : operand.value;
  const unsigned count = !operand.is_vector ? 1 : is_cr ? items : divide_rounding_up(items * bits, 64);
  return std::span(core.ready[is_cr               ? 2
                              : file == File::fpr ? 1
                                                  : 0])
      .subspan(first, std::min(count, kRegisterCount - first));
}

}  // namespace

struct TimingModel::Machine {
  MachineModel model;
  Cache l2;
  std::vector<Core> cores;
  std::map<std::string, Counters, std::less<>> by_name;
  // The job in hand.
  Core* core = nullptr;
  Counters* counters = nullptr;
  uint64_t job_start = 0;
  std::vector<uint64_t> lines;

  explicit Machine(const MachineModel& machine)
      : model(machine), l2(model.l2, model.line_bytes), cores(model.cores, Core{Cache(model.l1, model.line_bytes)}) {}

  /// Returns the cycles from `start` until the last line has come.
  uint64_t access_lines(const Step& step, uint64_t start) {
    lines.clear();
    for (const Step::Transfer& transfer : step.transfers) {
      const uint64_t last = (transfer.address + transfer.size_bytes - 1) / model.line_bytes;
      for (uint64_t line = transfer.address / model.line_bytes; line <= last; ++line) {
        if (std::ranges::find(lines, line) == lines.end()) lines.push_back(line);
      }
    }
    uint64_t done = start;
    core->port_slot = std::max(core->port_slot, start * model.cache_ports);
    for (const uint64_t line : lines) {
      uint32_t latency = model.l1.latency;
      ++counters->cache_accesses;
      if (!core->l1.access(line)) {
        ++counters->l1_misses;
        const bool hit = l2.access(line);
        counters->l2_misses += hit ? 0 : 1;
        latency = hit ? model.l2.latency : model.memory_latency;
      }
      done = std::max(done, core->port_slot++ / model.cache_ports + latency);
    }
    return done - start;
  }

  /// The first cycle at which the registers that the instruction reads come in time for it.
  uint64_t sources_ready(const Instruction& instruction, const Step& step, uint64_t duration) const {
    const Prefix prefix = instruction.prefix.value_or(Prefix{});
    const Form& form = instruction.form();
    uint64_t cycle = 0;
    const auto wait_for = [&](File file, Operand operand) {
      const auto ready = registers_of(*core, file, operand, step.element_slots, bits_of(prefix.source_width));
      for (size_t n = 0; n < ready.size(); ++n)
        cycle = std::max(cycle, ready[n] - std::min(ready[n], n * duration / ready.size()));
    };
    for (unsigned n = 0; n < form.operand_count; ++n) {
      const Field& field = form.operands[n];
      const bool is_zero = field.access == Access::read_or_zero && instruction.operands[n] == Operand{};
      if (field.is_read() && !is_zero) wait_for(field.file, instruction.operands[n]);
    }
    for (const Mask mask : {prefix.mask, prefix.source_mask.value_or(Mask::none)}) {
      if (mask >= Mask::lt) wait_for(File::cr_field, vec(Conventions{}.cr_mask_base));
      if (mask != Mask::none && mask < Mask::lt) wait_for(File::gpr, mask_register(mask));
    }
    if (instruction.opcode == Opcode::mfcr || instruction.opcode == Opcode::mfocrf) {
      for (int field = 0; field < 8; ++field) wait_for(File::cr_field, field);
    }
    return cycle;
  }

  void write_results(const Instruction& instruction, const Step& step, uint64_t first_ready, uint64_t duration) const {
    const unsigned bits = instruction.prefix ? bits_of(instruction.prefix->destination_width) : 64;
    const auto write = [&](File file, Operand operand) {
      const auto ready = registers_of(*core, file, operand, step.element_slots, bits);
      for (size_t n = 0; n < ready.size(); ++n) ready[n] = first_ready + ((n + 1) * duration - 1) / ready.size();
    };
    const Form& form = instruction.form();
    for (unsigned n = 0; n < form.operand_count; ++n) {
      if (form.operands[n].is_written()) write(form.operands[n].file, instruction.operands[n]);
    }
    if (instruction.records())
      write(File::cr_field, instruction.operands[0].is_vector ? vec(Conventions{}.cr_result_base) : 0);
  }

  void retire(const Step& step, const State& state) {
    const Instruction& instruction = *step.instruction;
    const Pipe pipe = info(instruction.opcode).pipe;
    const auto index = static_cast<size_t>(pipe);
    const bool is_vector = std::ranges::any_of(instruction.operands, &Operand::is_vector);
    const bool is_masked = is_vector && (instruction.prefix->mask != Mask::none || instruction.prefix->source_mask);
    // A scalar destination ends the loop, so that the rest of VL was never on offer.
    const bool loops =
        is_vector && (instruction.operands[0].is_vector || instruction.prefix->reduce || pipe == Pipe::store);
    const uint32_t masked_off = is_masked && loops ? step.element_slots - step.elements : 0;
    ++counters->instructions;
    counters->vector_instructions += is_vector ? 1 : 0;
    counters->element_operations += step.elements;
    counters->by_pipe[index] += step.elements;
    counters->masked_off_elements += masked_off;

    const unsigned bits =
        is_vector ? bits_of(std::min(instruction.prefix->source_width, instruction.prefix->destination_width)) : 64;
    const uint64_t elements = step.elements + (model.skips_masked_elements ? 0 : masked_off);
    const uint64_t beats =
        std::max<uint64_t>(divide_rounding_up(divide_rounding_up(elements * bits, 64), model.lanes), 1);
    // Each element of a reduction waits for the one before it.
    const uint64_t duration =
        is_vector && instruction.prefix->reduce
            ? std::max<uint64_t>(elements, 1) * std::max(model.latency[index], model.interval[index])
            : beats * model.interval[index];
    const uint64_t start = std::max({core->cycle + (core->issued == model.issue_width ? 1 : 0),
                                     core->pipe_slot[index] / model.lanes, sources_ready(instruction, step, duration)});
    core->issued = start == core->cycle ? core->issued + 1 : 1;
    core->cycle = start;
    // Scalars share a cycle of a pipe, one to a lane.
    const uint64_t slots = is_vector ? duration * model.lanes : duration;
    core->pipe_slot[index] = std::max(core->pipe_slot[index], start * model.lanes) + slots;

    const uint64_t memory_cycles = access_lines(step, start);
    const uint64_t first_ready = start + model.latency[index] + (pipe == Pipe::load ? memory_cycles : 0);
    const uint64_t spread = is_vector && instruction.prefix->reduce ? duration - model.latency[index] + 1
                                                                    : duration - model.interval[index] + 1;
    write_results(instruction, step, first_ready, spread);
    const bool is_taken = pipe == Pipe::branch && state.pc != step.address + instruction.size_bytes();
    core->drained = std::max(core->drained, pipe == Pipe::branch && !is_taken ? start + 1 : first_ready + spread - 1);
    if (is_taken || instruction.opcode == Opcode::sc) {
      core->cycle = first_ready;
      core->issued = 0;
    }
  }
};

Counters& Counters::operator+=(const Counters& other) {
  for (const auto& [name, counter] : kCounters) this->*counter += other.*counter;
  for (unsigned n = 0; n < kPipeCount; ++n) by_pipe[n] += other.by_pipe[n];
  return *this;
}

std::string_view name_of(Pipe pipe) {
  constexpr std::array<std::string_view, kPipeCount> kNames = {"integer", "multiply",     "divide",         "condition",
                                                               "float",   "float_divide", "transcendental", "load",
                                                               "store",   "branch",       "system"};
  return kNames[static_cast<size_t>(pipe)];
}

TimingModel::Job::Job(TimingModel& model, std::string_view name) : model_(model), lock_(model.mutex_) {
  Machine& machine = *model.machine_;
  machine.counters = &machine.by_name[std::string(name)];
  ++machine.counters->jobs;
  machine.core = &*std::ranges::min_element(machine.cores, {}, &Core::drained);
  machine.job_start = machine.core->cycle = machine.core->drained;
  machine.core->issued = 0;
}

TimingModel::Job::~Job() {
  Machine& machine = *model_.machine_;
  machine.counters->busy_cycles += machine.core->drained - machine.job_start;
}

void TimingModel::Job::retire(const Step& step, const State& state) { model_.machine_->retire(step, state); }

TimingModel::TimingModel(const MachineModel& machine) : machine_(std::make_unique<Machine>(machine)) {}
TimingModel::~TimingModel() = default;

const MachineModel& TimingModel::machine() const { return machine_->model; }

std::map<std::string, Counters, std::less<>> TimingModel::by_name() const {
  const std::lock_guard lock(mutex_);
  return machine_->by_name;
}

Counters TimingModel::total() const {
  Counters sum;
  for (const auto& [name, counters] : by_name()) sum += counters;
  return sum;
}

uint64_t TimingModel::cycles() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::max_element(machine_->cores, {}, &Core::drained)->drained;
}

}  // namespace tachylite::libresoc

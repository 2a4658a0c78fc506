// Vector memory and LDS each answer in order, so a wait can leave the later operations outstanding. Scalar loads share
// the counter of LDS and answer in any order.
#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/backends/amd/listing.h"

namespace tachylite::amd::backend {
namespace {

using enum Opcode;

/// A wait also serves what this many following instructions need, rather than be followed by another.
constexpr size_t kLookAhead = 4;

enum class Queue : uint8_t { vector_memory, lds, scalar_memory };

std::optional<Queue> queue_of(const OpcodeInfo& row) {
  if (row.kind == Kind::fence) return std::nullopt;
  if (row.format == Format::smem) return Queue::scalar_memory;
  if (row.format == Format::ds) return Queue::lds;
  return row.is_vector_memory() ? std::optional(Queue::vector_memory) : std::nullopt;
}

/// A register whose load has not been waited for. An LDS store has none.
struct Pending {
  uint16_t code;
  Queue queue;
  /// The operations of its queue that have followed it.
  uint8_t age;

  bool operator==(const Pending&) const = default;
};

struct State {
  std::vector<Pending> pending;
  bool has_stores = false;

  bool operator==(const State&) const = default;

  void add(const Pending& next) {
    const auto same = std::ranges::find_if(
        pending, [&](const Pending& each) { return each.code == next.code && each.queue == next.queue; });
    if (same == pending.end()) return pending.push_back(next);
    same->age = std::min(same->age, next.age);
  }

  /// Says whether it changed.
  bool merge(const State& other) {
    const State before = *this;
    has_stores |= other.has_stores;
    for (const Pending& each : other.pending) add(each);
    return *this != before;
  }
};

void require(const Pending& pending, WaitCounts& counts) {
  unsigned& count = pending.queue == Queue::vector_memory ? counts.vm : counts.lgkm;
  count = std::min<unsigned>(count, pending.queue == Queue::scalar_memory ? 0 : pending.age);
}

class Waiter {
 public:
  explicit Waiter(const Listing& listing) : listing_(listing), at_label_(listing.label_count) {}

  // What is pending at a label only grows, so this ends. The last round's waits are right for all of it.
  std::vector<Line> run() {
    for (bool changed = true; changed;) {
      changed = false;
      std::vector<bool> passed(listing_.label_count);
      state_ = {};
      output_.clear();
      for (size_t index = 0; index < listing_.lines.size(); ++index) {
        const Line& line = listing_.lines[index];
        if (!line.instruction) {
          at_label_[line.label].merge(state_);
          state_ = at_label_[line.label];
          passed[line.label] = true;
        } else if (line.is_branch()) {
          changed |= at_label_[line.label].merge(state_) && passed[line.label];
        } else if (!serve(index)) {
          continue;
        }
        output_.push_back(line);
        if (line.instruction && (line.instruction->opcode == s_branch || line.instruction->opcode == s_endpgm))
          state_ = {};
      }
    }
    return std::move(output_);
  }

 private:
  void add_needs(const Instruction& instruction, WaitCounts& counts) const {
    if (state_.pending.empty()) return;
    const OpcodeInfo& row = info(instruction.opcode);
    const std::optional<Queue> queue = queue_of(row);
    const auto check = [&](const Operand& first, unsigned count, bool is_written) {
      for (const Pending& each : state_.pending) {
        const bool comes_later_anyway = is_written && queue == each.queue && queue != Queue::scalar_memory;
        if (each.code >= first.code && each.code < first.code + count && !comes_later_anyway) require(each, counts);
      }
    };
    for_each_run(instruction, listing_.lanes, check);
    // A store could otherwise overtake a scalar load of the same address.
    if (queue == Queue::vector_memory && row.kind != Kind::load) {
      for (const Pending& each : state_.pending) {
        if (each.queue == Queue::scalar_memory) require(each, counts);
      }
    }
  }

  void wait(const WaitCounts& counts) {
    if (counts.immediate() == WaitCounts{}.immediate()) return;
    output_.push_back({Instruction{.opcode = s_waitcnt, .immediate = counts.immediate()}});
    std::erase_if(state_.pending, [&](const Pending& each) {
      if (each.queue == Queue::scalar_memory) return counts.lgkm == 0;
      return each.age >= (each.queue == Queue::lds ? counts.lgkm : counts.vm);
    });
  }

  void issue(const Instruction& instruction, Queue queue) {
    const bool has_result = instruction.destination.is_present();
    if (queue == Queue::vector_memory && !has_result) {
      state_.has_stores |= info(instruction.opcode).format != Format::scratch;
      return;
    }
    for (Pending& each : state_.pending) {
      // The counters have six bits, and all ones asks for no wait.
      if (each.queue == queue && each.age < 62) ++each.age;
    }
    const unsigned count = has_result ? operand_sizes(instruction, listing_.lanes).destination : 1;
    for (unsigned part = 0; part < count; ++part)
      state_.add({static_cast<uint16_t>(instruction.destination.code + part), queue, 0});
  }

  /// False if the line itself is not wanted.
  bool serve(size_t index) {
    const Instruction& instruction = *listing_.lines[index].instruction;
    WaitCounts counts;
    if (instruction.opcode == s_waitcnt) {
      for (const Pending& each : state_.pending) require(each, counts);
      wait(counts);
      if (std::exchange(state_.has_stores, false))
        output_.push_back({Instruction{.opcode = s_waitcnt_vscnt, .sources = {kNull}}});
      return false;
    }
    add_needs(instruction, counts);
    const std::optional<Queue> queue = queue_of(info(instruction.opcode));
    if (counts.immediate() != WaitCounts{}.immediate() && !queue) {
      for (const Line& next :
           std::span(listing_.lines).subspan(index + 1, std::min(kLookAhead, listing_.lines.size() - index - 1))) {
        if (!next.instruction || next.is_branch()) break;
        add_needs(*next.instruction, counts);
        if (queue_of(info(next.instruction->opcode))) break;
      }
    }
    wait(counts);
    if (queue) issue(instruction, *queue);
    return true;
  }

  const Listing& listing_;
  std::vector<State> at_label_;
  State state_;
  std::vector<Line> output_;
};

}  // namespace

void insert_waits(Listing& listing) { listing.lines = Waiter(listing).run(); }

}  // namespace tachylite::amd::backend

#include "compiler/passes/spill_plan.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/bits.h"
#include "compiler/ir/rewrite.h"
#include "compiler/library/call_data.h"
#include "compiler/passes/costs.h"

namespace tachylite::passes {
namespace {

using ir::Attribute;
using ir::Op;
using library::kWordBytes;

// A uniform value is computed once for many invocations, and would come back from the stack as a divergent one.
constexpr unsigned kMaxUniformSteps = 200;
constexpr unsigned kMaxDivergentSteps = 8;

class BitSet {
 public:
  void insert(uint32_t number) {
    if (number / 64 >= words_.size()) words_.resize(number / 64 + 1);
    words_[number / 64] |= uint64_t{1} << number % 64;
  }
  void erase(uint32_t number) {
    if (number / 64 < words_.size()) words_[number / 64] &= ~(uint64_t{1} << number % 64);
  }
  /// Says whether it grew.
  bool merge(const BitSet& other) {
    words_.resize(std::max(words_.size(), other.words_.size()));
    uint64_t added = 0;
    for (size_t index = 0; index < other.words_.size(); ++index) {
      added |= other.words_[index] & ~words_[index];
      words_[index] |= other.words_[index];
    }
    return added != 0;
  }
  bool overlaps(const BitSet& other) const {
    for (size_t index = 0; index < std::min(words_.size(), other.words_.size()); ++index) {
      if ((words_[index] & other.words_[index]) != 0) return true;
    }
    return false;
  }
  std::vector<uint32_t> members() const {
    std::vector<uint32_t> numbers;
    for (uint32_t index = 0; index < words_.size(); ++index) {
      for (uint64_t bits = words_[index]; bits != 0; bits &= bits - 1)
        numbers.push_back(index * 64 + std::countr_zero(bits));
    }
    return numbers;
  }

 private:
  std::vector<uint64_t> words_;
};

/// Which of some values are still to be used after each shader call, by their positions in the list.
class Liveness {
 public:
  Liveness(const ir::Shader& shader, const ir::Values& values) : numbers_(shader.value_count(), kUntracked) {
    for (uint32_t number = 0; number < values.size(); ++number) numbers_[values[number]->id()] = number;
    // What a loop's next round needs is known only from the walk before.
    do {
      changed_ = false;
      live_at_start(*shader.entry().body);
    } while (changed_);
  }

  const BitSet& after(const ir::Instruction& call) const { return after_.at(&call); }

 private:
  static constexpr uint32_t kUntracked = UINT32_MAX;

  void erase(BitSet& live, const ir::Values& values) const {
    for (const ir::Value* value : values) live.erase(numbers_[value->id()]);
  }

  BitSet live_at_start(const ir::Region& region) {
    BitSet live;
    for (const ir::Instruction* at = region.last(); at != nullptr; at = at->previous()) {
      erase(live, at->results());
      if (at->target() != nullptr) live = (at->op() == Op::exit ? after_ : next_round_)[at->target()];
      if (library::is_shader_call(at->op())) after_[at] = live;
      if (at->has(ir::Property::Construct)) {
        after_[at] = std::exchange(live, {});
        for (const ir::Region* inner : at->regions()) live.merge(live_at_start(*inner));
        if (at->op() == Op::loop) changed_ |= next_round_[at].merge(live);
      }
      for (const ir::Value* operand : at->operands()) {
        if (numbers_[operand->id()] != kUntracked) live.insert(numbers_[operand->id()]);
      }
    }
    erase(live, region.parameters());
    return live;
  }

  std::vector<uint32_t> numbers_;
  std::unordered_map<const ir::Instruction*, BitSet> after_;
  std::unordered_map<const ir::Instruction*, BitSet> next_round_;
  bool changed_ = false;
};

bool gives_the_same_after_a_call(const ir::Instruction& instruction) {
  if (instruction.op() != Op::load_call_data) {
    return ir::is_reorderable(instruction) && !instruction.attributes.has(Attribute::operands);
  }
  const auto area = instruction.attributes.get<ir::Area>(Attribute::area);
  return area == ir::Area::incoming || area == ir::Area::attributes;
}

}  // namespace

SpillPlan::SpillPlan(const ir::Shader& shader, uint32_t first_offset_bytes)
    : costs_(shader.value_count()), end_bytes_(first_offset_bytes) {
  ir::Values kept;
  ir::for_each_instruction(*shader.entry().body, [&](const ir::Instruction& instruction) {
    if (library::is_shader_call(instruction.op())) calls_.push_back(&instruction);
    weigh(instruction);
    if (instruction.op() == Op::loop) std::ranges::copy(instruction.body().parameters(), std::back_inserter(kept));
    std::ranges::copy_if(instruction.results(), std::back_inserter(kept),
                         [&](const ir::Value* value) { return !is_recomputed(*value); });
  });
  if (calls_.empty()) return;
  const Liveness liveness(shader, kept);
  for (const ir::Instruction* call : calls_) {
    ir::Values& live = live_[call];
    for (const uint32_t number : liveness.after(*call).members()) live.push_back(kept[number]);
  }
  pack_slots(kept, first_offset_bytes);
}

void SpillPlan::weigh(const ir::Instruction& instruction) {
  if (instruction.results().size() != 1 || !gives_the_same_after_a_call(instruction)) return;
  const Op op = instruction.op();
  const bool is_launch_size = instruction.attributes.get<ir::Builtin>(Attribute::builtin) == ir::Builtin::launch_size;
  Cost cost = {.is_uniform = is_launch_size || (op != Op::load_builtin && op != Op::load_call_data),
               .steps = cost_of(instruction)};
  for (const ir::Value* operand : instruction.operands()) {
    if (!is_recomputed(*operand)) return;
    cost.is_uniform &= costs_[operand->id()].is_uniform;
  }
  for (const ir::Value* operand : instruction.operands()) {
    const Cost& source = costs_[operand->id()];
    if (source.is_uniform == cost.is_uniform) cost.steps += source.steps;
  }
  // Even what is free takes a step, so that no chain is long enough to overflow the stack that follows it.
  if (cost.is_uniform && !instruction.operands().empty()) ++cost.steps;
  cost.is_cheap = cost.steps <= (cost.is_uniform ? kMaxUniformSteps : kMaxDivergentSteps);
  costs_[instruction.result()->id()] = cost;
}

// Values that are defined together are spilled together, so first fit in that order leaves runs that one store covers.
void SpillPlan::pack_slots(const ir::Values& values, uint32_t first_offset_bytes) {
  std::unordered_map<const ir::Value*, BitSet> crossed;
  for (uint32_t number = 0; number < calls_.size(); ++number) {
    for (const ir::Value* value : live_[calls_[number]]) crossed[value].insert(number);
  }
  std::vector<BitSet> words;
  for (const ir::Value* value : values) {
    const auto calls = crossed.find(value);
    if (calls == crossed.end()) continue;
    const size_t count = library::call_data_bytes(value->type()) / kWordBytes;
    size_t first = 0;
    for (size_t word = 0; word < std::min(first + count, words.size()); ++word) {
      if (words[word].overlaps(calls->second)) first = word + 1;
    }
    words.resize(std::max(words.size(), first + count));
    for (size_t word = first; word < first + count; ++word) words[word].merge(calls->second);
    offsets_[value] = first_offset_bytes + first * kWordBytes;
  }
  end_bytes_ = first_offset_bytes + words.size() * kWordBytes;
}

}  // namespace tachylite::passes

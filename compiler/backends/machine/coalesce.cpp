#include "compiler/backends/machine/coalesce.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "compiler/backends/machine/liveness.h"

namespace tachylite::machine {
namespace {

/// Testing two groups costs the product of their sizes.
constexpr size_t kLargestGroup = 32;

struct Copy {
  Reg to;
  Reg from;
};

class Coalescer {
 public:
  Coalescer(Function& function, Flow flow) : function_(function), liveness_(function, flow) {}

  void run() {
    std::vector<Copy> copies;
    for (const BlockId block : function_.order) {
      Position position = liveness_[block].span.first;
      for (const Instruction& instruction : function_.blocks[block].instructions) {
        if (is_candidate(instruction)) {
          copies.push_back({instruction.operands()[0].reg, instruction.operands()[1].reg});
          copied_at_[position] = copies.back().from;
        }
        if (std::ranges::any_of(instruction.operands(), &Operand::early)) early_at_.insert(position);
        ++position;
      }
    }
    for (const Copy& copy : copies) join(leader(copy.to), leader(copy.from));
    for (const BlockId block : function_.order) rename(function_.blocks[block].instructions);
  }

 private:
  bool is_candidate(const Instruction& instruction) const {
    if (instruction.kind != Instruction::Kind::copy) return false;
    const Reg to = instruction.operands()[0].reg;
    const VirtualRegister& from = function_[instruction.operands()[1].reg];
    return liveness_.tracks(to) && !from.constant && from.register_class == function_[to].register_class;
  }

  Reg leader(Reg reg) const {
    const auto found = leaders_.find(reg);
    return found != leaders_.end() ? found->second : reg;
  }

  std::vector<Reg>& group(Reg leader) { return groups_.try_emplace(leader, std::vector{leader}).first->second; }

  /// Whether `writer` is ever given another value than `kept` has while that is live.
  bool disturbs(Reg writer, Reg kept) const {
    return std::ranges::any_of(liveness_.writes(writer), [&](Position position) {
      if (early_at_.contains(position) && liveness_.is_read_at(kept, position)) return true;
      if (!liveness_.is_live_after(kept, position)) return false;
      const auto copy = copied_at_.find(position);
      return copy == copied_at_.end() || copy->second != kept;
    });
  }

  void join(Reg first, Reg second) {
    std::vector<Reg>& firsts = group(first);
    std::vector<Reg>& seconds = group(second);
    if (first == second || firsts.size() + seconds.size() > kLargestGroup) return;
    for (const Reg a : firsts) {
      if (std::ranges::any_of(seconds, [&](Reg b) { return disturbs(a, b) || disturbs(b, a); })) return;
    }
    for (const Reg member : std::exchange(seconds, {})) {
      leaders_[member] = first;
      firsts.push_back(member);
    }
  }

  void rename(std::vector<Instruction>& instructions) const {
    for (Instruction& instruction : instructions) {
      for (Operand& operand : instruction.operands()) operand.reg = leader(operand.reg);
    }
    std::erase_if(instructions, [](const Instruction& instruction) {
      return instruction.kind == Instruction::Kind::copy &&
             instruction.operands()[0].reg == instruction.operands()[1].reg;
    });
  }

  Function& function_;
  const Liveness liveness_;
  std::unordered_map<Position, Reg> copied_at_;
  std::unordered_set<Position> early_at_;
  std::unordered_map<Reg, Reg> leaders_;
  std::unordered_map<Reg, std::vector<Reg>> groups_;
};

}  // namespace

void coalesce_copies(Function& function, Flow flow) { Coalescer(function, flow).run(); }

}  // namespace tachylite::machine

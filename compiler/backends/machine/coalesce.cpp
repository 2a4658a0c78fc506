#include "compiler/backends/machine/coalesce.h"

#include <algorithm>
#include <unordered_map>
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
  explicit Coalescer(Function& function) : function_(function), liveness_(function) {}

  void run() {
    std::vector<Copy> copies;
    for (const BlockId block : function_.order) {
      Position position = liveness_[block].span.first;
      for (const Instruction& instruction : function_.blocks[block].instructions) {
        if (instruction.kind == Instruction::Kind::copy && !function_[instruction.operands()[1].reg].constant) {
          copies.push_back({instruction.operands()[0].reg, instruction.operands()[1].reg});
          copied_at_[position] = copies.back().from;
        }
        ++position;
      }
    }
    for (const Copy& copy : copies) join(leader(copy.to), leader(copy.from));
    for (const BlockId block : function_.order) rename(function_.blocks[block].instructions);
  }

 private:
  Reg leader(Reg reg) const {
    const auto found = leaders_.find(reg);
    return found != leaders_.end() ? found->second : reg;
  }

  std::vector<Reg>& group(Reg leader) { return groups_.try_emplace(leader, std::vector{leader}).first->second; }

  /// Whether `writer` is ever given another value than `kept` has while that is live.
  bool disturbs(Reg writer, Reg kept) const {
    return std::ranges::any_of(liveness_.writes(writer), [&](Position position) {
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
  std::unordered_map<Reg, Reg> leaders_;
  std::unordered_map<Reg, std::vector<Reg>> groups_;
};

}  // namespace

void coalesce_copies(Function& function) { Coalescer(function).run(); }

}  // namespace tachylite::machine

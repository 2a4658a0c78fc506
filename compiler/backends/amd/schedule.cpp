#include "compiler/backends/amd/schedule.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "compiler/backends/amd/machine_code.h"

namespace tachylite::amd::backend {
namespace {

using Selected = machine::Instruction;

/// How far a load goes, and how many instructions may go with it.
constexpr size_t kWindow = 48;
constexpr size_t kMostCarried = 6;
/// The VGPRs and SGPRs that may be waiting for loads or for their first use.
constexpr unsigned kVectorBudget = 8;
constexpr unsigned kScalarBudget = 40;

enum class Unit : uint8_t { none, scalar_memory, lds, vector_memory };

Unit unit_of(const Selected& instruction) {
  if (instruction.is_renaming()) return Unit::none;
  const OpcodeInfo& row = info(opcode_of(instruction));
  if (row.format == Format::smem) return Unit::scalar_memory;
  return row.format == Format::ds ? Unit::lds : row.is_vector_memory() ? Unit::vector_memory : Unit::none;
}

bool is_load(const Selected& instruction) {
  return instruction.kind == Selected::Kind::pure && unit_of(instruction) != Unit::none;
}

bool writes_what_is_named(const Selected& writer, const Selected& other) {
  return std::ranges::any_of(writer.operands(), [&](const machine::Operand& written) {
    return written.writes() &&
           std::ranges::find(other.operands(), written.reg, &machine::Operand::reg) != other.operands().end();
  });
}

class Scheduler {
 public:
  Scheduler(const machine::Function& function, std::vector<Selected>& code) : function_(function), code_(code) {}

  void run() {
    for (size_t index = 0; index < code_.size(); ++index) {
      if (is_load(code_[index])) hoist(index);
    }
  }

 private:
  const machine::Operand* flag_of(const Selected& instruction) const {
    const machine::Operand& flag = instruction.storage[flag_slot];
    return !instruction.is_renaming() && flag.reg != machine::Reg::none &&
                   function_.class_of(flag.reg).file == flag_file
               ? &flag
               : nullptr;
  }

  static bool may_pass(const Selected& load, const Selected& other) {
    if (other.kind != Selected::Kind::effect) return true;
    if (unit_of(other) == Unit::none || info(opcode_of(other)).kind == Kind::fence) return false;
    return modifiers_of(load).reorderable != 0 || (unit_of(load) == Unit::lds) != (unit_of(other) == Unit::lds);
  }

  unsigned result_size(const Selected& load) const { return function_.class_of(load.operands()[0].reg).size; }

  /// The highest place for the load at `index` that keeps its bank within the budget. Loads are taken to hold their
  /// registers until their first uses.
  size_t highest_place(size_t index) const {
    const bool is_scalar = unit_of(code_[index]) == Unit::scalar_memory;
    const size_t top = index - std::min(index, kWindow);
    std::vector<std::pair<size_t, unsigned>> releases;
    for (size_t earlier = top; earlier < index; ++earlier) {
      const Selected& each = code_[earlier];
      if (is_load(each) && (unit_of(each) == Unit::scalar_memory) == is_scalar) {
        releases.emplace_back(first_use(earlier, index), result_size(each));
      }
    }
    std::ranges::sort(releases, std::greater());
    unsigned held = result_size(code_[index]);
    for (const auto& [position, size] : releases) {
      held += size;
      if (held > (is_scalar ? kScalarBudget : kVectorBudget)) return std::min(position + 1, index);
    }
    return top;
  }

  /// Where a load's result, or a part that it is split into, is first needed.
  size_t first_use(size_t load, size_t end) const {
    size_t maker = load;
    for (size_t index = load + 1; index < end; ++index) {
      if (!writes_what_is_named(code_[maker], code_[index])) continue;
      if (code_[index].kind != Selected::Kind::split) return index;
      maker = index;
    }
    return end;
  }

  void hoist(size_t index) {
    const Selected& load = code_[index];
    std::vector<size_t> moving = {index};
    size_t best = index;
    size_t best_count = 1;
    bool holds_flag = false;
    for (size_t above = index, top = highest_place(index); above-- > top;) {
      const Selected& other = code_[above];
      if (!may_pass(load, other) || (is_load(other) && unit_of(other) == unit_of(load))) break;
      const machine::Operand* flag = flag_of(other);
      const bool is_tied = std::ranges::any_of(moving, [&](size_t each) {
        return writes_what_is_named(other, code_[each]) || writes_what_is_named(code_[each], other);
      });
      if (is_tied) {
        if (other.kind == Selected::Kind::effect || unit_of(other) != Unit::none || flag != nullptr ||
            moving.size() > kMostCarried)
          break;
        moving.push_back(above);
        continue;
      }
      if (flag != nullptr) holds_flag = flag->reads();
      if (holds_flag) continue;
      best = above;
      best_count = moving.size();
    }
    for (size_t count = best_count; count-- > 0; ++best) {
      std::rotate(code_.data() + best, code_.data() + moving[count], code_.data() + moving[count] + 1);
    }
  }

  const machine::Function& function_;
  std::vector<Selected>& code_;
};

}  // namespace

void schedule_loads(machine::Function& function) {
  for (const machine::BlockId block : function.order) Scheduler(function, function.blocks[block].instructions).run();
}

}  // namespace tachylite::amd::backend

// It shares neither liveness nor any state with the allocator: all that it knows is in the instructions.
#include "compiler/backends/machine/validate.h"

#include <algorithm>
#include <compare>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "compiler/backends/machine/places.h"

namespace tachylite::machine {
namespace {

using Kind = Instruction::Kind;

/// Where an undefined value is.
constexpr uint32_t kAnywhere = UINT32_MAX;

/// One register's worth of a value is in a place, or in memory: the bytes of slots are numbered after the places.
struct Fact {
  Reg reg;
  uint32_t part;
  uint32_t location;

  auto operator<=>(const Fact&) const = default;
};

using Facts = std::vector<Fact>;

/// Both are sorted.
Facts common_to(const Facts& first, const Facts& second) {
  Facts both;
  for (const auto& [these, others] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    for (const Fact& fact : *these) {
      if (std::ranges::binary_search(*others, fact) ||
          std::ranges::binary_search(*others, Fact{fact.reg, fact.part, kAnywhere})) {
        both.push_back(fact);
      }
    }
  }
  return both;
}

void normalize(Facts& facts) {
  std::ranges::sort(facts);
  facts.erase(std::unique(facts.begin(), facts.end()), facts.end());
}

class Validator {
 public:
  Validator(const Function& function, Flow flow) : function_(function), flow_(flow), places_(function) {}

  // Facts are only ever lost from round to round, so a fault found in any round is real.
  void run() {
    std::vector<std::optional<Facts>> entries(function_.blocks.size());
    std::vector<bool> pending(function_.blocks.size());
    entries[function_.order.front()].emplace();
    pending[function_.order.front()] = true;
    while (std::find(pending.begin(), pending.end(), true) != pending.end()) {
      for (const BlockId block : function_.order) {
        if (!pending[block]) continue;
        pending[block] = false;
        visit(block, *entries[block]);
        for (const BlockId next : function_.blocks[block].next(flow_)) {
          Facts merged = entries[next] ? common_to(*entries[next], facts_) : facts_;
          normalize(merged);
          if (entries[next] != merged) pending[next] = true;
          entries[next] = std::move(merged);
        }
      }
    }
  }

 private:
  void visit(BlockId block, const Facts& entry) {
    facts_ = entry;
    block_ = block;
    index_ = 0;
    for (const Instruction& instruction : function_.blocks[block].instructions) {
      if (instruction.kind <= Kind::call) {
        execute(instruction);
      } else if (function_.follows(instruction.operands()[0].reg, flow_)) {
        instruction.is_renaming() ? rename(instruction) : transfer(instruction);
      }
      ++index_;
    }
    normalize(facts_);
  }

  [[noreturn]] void refuse(const Operand& operand, std::string_view what) const {
    fail("register allocation went wrong: in block {}, instruction {}, value {} in register {} {}", block_, index_,
         index_of(operand.reg), operand.number, what);
  }

  Place start_of(const Operand& operand) const { return places_.place_of(operand) - operand.part; }

  void forget(Reg reg) {
    std::erase_if(facts_, [&](const Fact& fact) { return fact.reg == reg; });
  }

  void overwrite(uint32_t location) {
    std::erase_if(facts_, [&](const Fact& fact) { return fact.location == location; });
  }

  void hold(Reg reg, Place start) {
    for (uint32_t part = 0; part < places_.size(reg); ++part) {
      overwrite(start + part);
      facts_.push_back({reg, part, start + part});
    }
  }

  void check_read(const Operand& operand) const {
    for (uint32_t part = 0; part < places_.size(operand.reg); ++part) {
      const auto is_there = [&](const Fact& fact) {
        return fact.reg == operand.reg && fact.part == part &&
               (fact.location == kAnywhere || fact.location == start_of(operand) + part);
      };
      if (std::ranges::none_of(facts_, is_there)) refuse(operand, "is not there");
    }
  }

  bool overlap(const Operand& a, const Operand& b) const {
    return start_of(a) < start_of(b) + places_.size(b.reg) && start_of(b) < start_of(a) + places_.size(a.reg);
  }

  void execute(const Instruction& instruction) {
    std::vector<Operand> operands;
    for (const Operand& operand : instruction.operands()) {
      if (function_.follows(operand.reg, flow_)) operands.push_back(operand);
    }
    for (const Operand& operand : operands) {
      if (!places_.allows(operand.reg, start_of(operand), operand.special)) refuse(operand, "is outside its class");
      if (operand.reads()) check_read(operand);
      for (const Operand& other : operands) {
        const bool excludes = operand.early || (operand.role == Operand::Role::definition && other.writes());
        if (&other != &operand && excludes && overlap(operand, other)) refuse(operand, "overlaps another operand");
      }
    }
    if (instruction.kind == Kind::call) {
      std::erase_if(facts_, [&](const Fact& fact) { return fact.location < places_.count(); });
    }
    for (const Operand& operand : operands) {
      if (!operand.writes()) continue;
      forget(operand.reg);
      hold(operand.reg, start_of(operand));
    }
  }

  void rename(const Instruction& instruction) {
    const std::span<const Operand> operands = instruction.operands();
    Facts added;
    for (const Piece& piece : pieces_of(function_, instruction)) {
      for (const Fact& fact : facts_) {
        const uint32_t index = fact.part - piece.from_part;
        if (fact.reg != operands[piece.from_operand].reg || index >= piece.count) continue;
        added.push_back({operands[piece.to_operand].reg, piece.to_part + index, fact.location});
      }
    }
    if (instruction.kind == Kind::undefined) {
      for (uint32_t part = 0; part < places_.size(operands[0].reg); ++part) {
        added.push_back({operands[0].reg, part, kAnywhere});
      }
    }
    for (const Operand& operand : operands) {
      if (operand.writes()) forget(operand.reg);
    }
    facts_.insert(facts_.end(), added.begin(), added.end());
  }

  void copy(uint32_t to, uint32_t from) {
    overwrite(to);
    for (size_t index = facts_.size(); index-- > 0;) {
      if (facts_[index].location == from) facts_.push_back({facts_[index].reg, facts_[index].part, to});
    }
  }

  void transfer(const Instruction& instruction) {
    const std::span<const Operand> operands = instruction.operands();
    const Reg reg = operands[0].reg;
    const Place place = places_.place_of(operands[0]);
    if (instruction.kind == Kind::move) {
      for (int32_t part = 0; part < operands[2].value; ++part) copy(place + part, places_.place_of(operands[1]) + part);
    } else if (function_[reg].constant) {
      hold(reg, place);
    } else {
      for (uint32_t part = 0; part < places_.size(reg); ++part) {
        const uint32_t slot = places_.count() + function_[reg].spill_offset + part * function_.file_of(reg).spill_bytes;
        instruction.kind == Kind::spill ? copy(slot, place + part) : copy(place + part, slot);
      }
    }
  }

  const Function& function_;
  const Flow flow_;
  const Places places_;
  Facts facts_;
  BlockId block_ = 0;
  size_t index_ = 0;
};

}  // namespace

void validate_allocation(const Function& function, Flow flow) { Validator(function, flow).run(); }

}  // namespace tachylite::machine

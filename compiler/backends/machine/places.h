// The registers of all files in one numbering, and the instructions that take values between them and memory.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/backends/machine/function.h"

namespace tachylite::machine {

/// A register, or the run that starts at it.
using Place = uint32_t;

inline constexpr Place kNowhere = UINT32_MAX;

class Places {
 public:
  explicit Places(const Function& function);

  uint32_t count() const { return starts_.back(); }
  Place start_of(size_t file) const { return starts_[file]; }
  /// The registers of the file that some class can use.
  uint32_t capacity(size_t file) const { return capacities_[file]; }
  uint32_t size(Reg reg) const { return function_.class_of(reg).size; }

  /// Best first.
  std::span<const Place> of(Reg reg, bool special = false) const;
  /// Any number may be asked about.
  bool allows(Reg reg, Place place, bool special = false) const;
  std::optional<Place> spare(Reg reg) const;

  Place place_of(const Operand& operand) const {
    return start_of(function_.class_of(operand.reg).file) + operand.number;
  }
  Operand placed(Operand operand, Place place) const;

  Instruction spill(Reg reg, Place from) const;
  Instruction reload(Reg reg, Place to) const;
  Instruction move(Reg reg, Place to, Place from, uint32_t count) const;

 private:
  enum class Use : uint8_t { none, ordinary, special };

  const Function& function_;
  std::vector<Place> starts_;
  std::vector<uint32_t> capacities_;
  /// By class.
  std::vector<std::vector<Place>> lists_;
  std::vector<std::vector<Use>> uses_;
};

}  // namespace tachylite::machine

#pragma once

#include <cstdint>
#include <vector>

#include "compiler/ir/ir.h"

namespace tachylite::analysis {

/// What is known of each 32-bit scalar integer of a kernel, in every lane. Nothing is followed round a loop.
class Ranges {
 public:
  explicit Ranges(const ir::Shader& kernel);

  uint32_t largest(const ir::Value& value) const { return facts_[value.id()].largest; }
  /// How many of its lowest bits are zero.
  uint32_t zero_bits(const ir::Value& value) const { return facts_[value.id()].zero_bits; }

 private:
  struct Facts {
    uint32_t largest = UINT32_MAX;
    uint32_t zero_bits = 0;
  };

  Facts derive(const ir::Instruction& instruction) const;

  std::vector<Facts> facts_;
};

}  // namespace tachylite::analysis

#pragma once

#include <cmath>
#include <vector>

#include "base/bits.h"
#include "compiler/ir/alu.h"

namespace tachylite::tests {

/// The bits of the scalars at which arithmetic most often goes wrong, and of a few plain ones.
inline std::vector<uint64_t> edge_values(ir::Type type) {
  if (type.is_bool()) return {0, 1};
  const uint64_t ones = low_bits(type.bits);
  const uint64_t sign = ones / 2 + 1;
  if (type.is_uint()) {
    return {0,   1,        2,    3,        7,        8,        type.bits - 1u, type.bits,
            100, sign - 1, sign, sign + 1, ones - 6, ones - 1, ones,           0x9e3779b97f4a7c15 & ones};
  }
  const uint64_t infinity = ir::float_to_bits(INFINITY, type);
  std::vector<uint64_t> values = {
      0, sign, 1, sign + 3, infinity - 1, infinity, sign + infinity, ir::float_to_bits(NAN, type)};
  for (const double number : {1.0, -1.0, 0.5, 2.0, -2.5, 0.1, 3.0, 60000.0})
    values.push_back(ir::float_to_bits(number, type));
  return values;
}

}  // namespace tachylite::tests

#include "compiler/backends/machine/float_bounds.h"

#include <cmath>
#include <limits>
#include <optional>

#include "compiler/ir/alu.h"

namespace tachylite::machine {
namespace {

using ir::Op;

/// What a single is sure not to exceed, but for rounding, if it cannot be a NaN either.
std::optional<double> upper_bound(const ir::Value& single) {
  const ir::Instruction* made = single.definition();
  if (made == nullptr || (made->op() != Op::fmin && made->op() != Op::fmul)) return std::nullopt;
  const std::optional<uint64_t> bits = made->operand(1)->constant();
  if (!bits) return std::nullopt;
  const double second = ir::float_from_bits(*bits, ir::kF32);
  if (!std::isfinite(second)) return std::nullopt;
  if (made->op() == Op::fmin) return second;
  const std::optional<double> first = upper_bound(*made->operand(0));
  // A product that overflows stays infinite, however small the next factor is.
  if (!first || second <= 0 || *first * second > std::numeric_limits<float>::max() / 2) return std::nullopt;
  return *first * second;
}

}  // namespace

bool is_below_int32_limit(const ir::Value& single) { return upper_bound(single).value_or(0x1p31) < 0x1p30; }

}  // namespace tachylite::machine

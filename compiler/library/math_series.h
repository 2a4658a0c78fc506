// What the precise functions share. Their polynomials are Taylor series, so one formula serves floats and doubles.
#pragma once

#include <functional>
#include <limits>

#include "compiler/ir/builder.h"

namespace tachylite::library::precise {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// One number for floats, and another for doubles.
template <typename T>
T by_width(const ir::Value* x, T for_floats, T for_doubles) {
  return x->type().bits == 64 ? for_doubles : for_floats;
}

/// The sum of term(k) * x^k, for k below `count`, which is at least two.
inline ir::Value* series(ir::Builder& b, ir::Value* x, int count, const std::function<double(int)>& term) {
  ir::Operand sum = term(count - 1);
  for (int k = count - 2; k >= 0; --k) sum = b.ffma(sum, x, term(k));
  return sum.value;
}

constexpr double factorial(int n) { return n <= 1 ? 1 : n * factorial(n - 1); }
constexpr double alternating(int k) { return k % 2 == 0 ? 1 : -1; }

/// A constant as a sum, each part of which is what the type cannot hold of those before.
struct Parts {
  double high;
  double low;
  double lowest = 0;

  Parts for_type_of(const ir::Value* x) const {
    if (x->type().bits == 64) return *this;
    const double first = static_cast<float>(high);
    const double second = static_cast<float>(high - first);
    return {first, second, high - first - second + low};
  }
};

}  // namespace tachylite::library::precise

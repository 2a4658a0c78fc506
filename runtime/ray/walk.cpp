#include "runtime/ray/walk.h"

#include "base/error.h"

namespace tachylite::runtime::ray {

void fail_wrong_level(uint64_t address, bool wanted_top) {
  fail("the acceleration structure at {:#x} is used as a {}-level one, which it is not", address,
       wanted_top ? "top" : "bottom");
}

Crossing cross_exactly(const Shear& shear, const float* column, size_t row_length) {
  constexpr Crossing kMiss = {.t = std::numeric_limits<float>::quiet_NaN()};
  // The corners are rounded exactly as the vector test rounds them, so a neighbour that needs no second look agrees.
  std::array<double, 3> x, y, z;
  for (size_t corner = 0; corner < 3; ++corner) {
    const auto offset = [&](size_t axis) {
      return column[(3 * corner + shear.axes[axis]) * row_length] - shear.origin[axis];
    };
    x[corner] = offset(0) - shear.x_slope * offset(2);
    y[corner] = offset(1) - shear.y_slope * offset(2);
    z[corner] = offset(2);
  }

  // Products of floats are exact as doubles, so these signs are too. A ray that is truly on an edge is moved by a
  // vanishing step along x, and a far smaller one along y, which takes it into exactly one of the triangles there.
  std::array<double, 3> weights;
  int signs = 0;
  for (size_t corner = 0; corner < 3; ++corner) {
    const size_t from = (corner + 1) % 3;
    const size_t to = (corner + 2) % 3;
    weights[corner] = x[from] * y[to] - y[from] * x[to];
    double side = weights[corner];
    if (side == 0) side = y[from] - y[to];
    if (side == 0) side = x[to] - x[from];
    signs += (side > 0 ? 1 : 0) - (side < 0 ? 1 : 0);
  }
  if (signs != 3 && signs != -3) return kMiss;
  const double area = weights[0] + weights[1] + weights[2];
  const double depth = weights[0] * z[0] + weights[1] * z[1] + weights[2] * z[2];
  return {static_cast<float>(depth / (area * shear.z_direction)), static_cast<float>(weights[1] / area) + 0.0F,
          static_cast<float>(weights[2] / area) + 0.0F, area * shear.z_direction < 0};
}

}  // namespace tachylite::runtime::ray

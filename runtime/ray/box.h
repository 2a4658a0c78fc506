// The builders' arithmetic. It is SSE2 on every CPU, so a structure's bytes do not depend on the machine.
#pragma once

#include <emmintrin.h>

#include <cfloat>
#include <cstdint>
#include <limits>

namespace tachylite::runtime::ray {

/// x, y and z; the fourth lane is ignored unless something says what it holds.
using Float4 = float __attribute__((vector_size(16)));
using Int4 = int32_t __attribute__((vector_size(16)));

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

inline Float4 splat4(float value) { return Float4{value, value, value, value}; }
/// These give the second where either is NaN.
inline Float4 min(Float4 a, Float4 b) { return _mm_min_ps(a, b); }
inline Float4 max(Float4 a, Float4 b) { return _mm_max_ps(a, b); }
inline Float4 abs(Float4 a) { return _mm_andnot_ps(splat4(-0.0F), a); }
inline Float4 clamp(Float4 a, float limit) { return min(max(a, splat4(-limit)), splat4(limit)); }
inline Float4 yzx(Float4 a) { return __builtin_shufflevector(a, a, 1, 2, 0, 3); }
inline Float4 largest_of_xyz(Float4 a) { return max(a, max(yzx(a), yzx(yzx(a)))); }
/// A bit for each of x, y and z where a comparison held.
inline uint32_t xyz_bits(Int4 mask) { return _mm_movemask_ps(reinterpret_cast<Float4>(mask)) & 7; }
inline bool has_nan(Float4 a, Float4 b) { return (_mm_movemask_ps(_mm_cmpunord_ps(a, b)) & 7) != 0; }

struct Box {
  Float4 lower;
  Float4 upper;

  static Box empty() { return {splat4(kInfinity), splat4(-kInfinity)}; }
  bool is_empty() const { return xyz_bits(lower <= upper) != 7; }
  void add(const Box& other) {
    lower = min(lower, other.lower);
    upper = max(upper, other.upper);
  }
  void add(Float4 point) { add(Box{point, point}); }
  /// Twice the centre.
  Float4 centre2() const { return lower + upper; }
  float half_area() const {
    const Float4 faces = (upper - lower) * yzx(upper - lower);
    return faces[0] + faces[1] + faces[2];
  }

  /// Wider by more than the rounding errors that depend on the box. Rays make up for those that depend on distance.
  Box padded() const {
    if (is_empty()) return empty();
    const Float4 low = clamp(lower, FLT_MAX);
    const Float4 high = clamp(upper, FLT_MAX);
    const Float4 pad = largest_of_xyz(high - low) * 0x1p-20F + max(abs(low), abs(high)) * 0x1p-22F + FLT_MIN;
    return {low - pad, high + pad};
  }
};

}  // namespace tachylite::runtime::ray

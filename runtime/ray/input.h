// Reads a build's triangles, boxes and instances from the application's memory.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "hw/abi/format.h"
#include "runtime/ray/box.h"
#include "runtime/ray/build.h"

namespace tachylite::runtime::ray {

using Triangle = std::array<Float4, 3>;

/// One geometry, with its range applied and checked against the address space.
class Input {
 public:
  Input(const Geometry& geometry, uint32_t index, abi::BvhKind kind, const AddressSpace& space);

  uint32_t count() const { return count_; }
  /// What a leaf holds for this geometry.
  uint32_t id() const { return id_; }

  Triangle triangle(uint32_t primitive) const {
    const uint64_t first = uint64_t{primitive} * 3;
    if (index_bytes_ == 4)
      return corners(index<uint32_t>(first), index<uint32_t>(first + 1), index<uint32_t>(first + 2));
    if (index_bytes_ == 2)
      return corners(index<uint16_t>(first), index<uint16_t>(first + 1), index<uint16_t>(first + 2));
    return corners(first, first + 1, first + 2);
  }

  /// Empty if the box is inactive.
  Box box(uint32_t primitive) const;
  /// One that is inactive has no structure and no mask.
  abi::InstanceRecord instance(uint32_t primitive) const;

 private:
  template <typename T>
  uint64_t index(uint64_t position) const {
    T value;
    std::memcpy(&value, indices_ + position * sizeof value, sizeof value);
    return value;
  }

  static Float4 load_xyz(const std::byte* from) {
    const Float4 xy = _mm_castsi128_ps(_mm_loadu_si64(from));
    return _mm_movelh_ps(xy, _mm_castsi128_ps(_mm_loadu_si32(from + 8)));
  }

  Triangle corners(uint64_t a, uint64_t b, uint64_t c) const {
    if (a >= vertex_limit_ || b >= vertex_limit_ || c >= vertex_limit_) fail_vertex(std::max({a, b, c}));
    if (!is_plain_) return {convert(a), convert(b), convert(c)};
    return {load_xyz(data_ + a * stride_bytes_), load_xyz(data_ + b * stride_bytes_),
            load_xyz(data_ + c * stride_bytes_)};
  }

  Float4 convert(uint64_t vertex) const;
  [[noreturn]] void fail_vertex(uint64_t vertex) const;

  const AddressSpace& space_;
  uint32_t id_;
  uint32_t count_;
  const std::byte* data_ = nullptr;
  uint64_t stride_bytes_;
  bool holds_addresses_;
  const std::byte* indices_ = nullptr;
  uint32_t index_bytes_ = 0;
  uint64_t vertex_limit_ = 0;
  const abi::Format* format_ = nullptr;
  /// Three floats, and no transform.
  bool is_plain_ = false;
  bool has_transform_ = false;
  std::array<float, 12> transform_{};
};

/// Empty if the triangle is inactive.
inline Box bounds_of(const Triangle& corners) {
  if (has_nan(corners[0], corners[1]) || has_nan(corners[2], corners[2])) return Box::empty();
  return {min(min(corners[0], corners[1]), corners[2]), max(max(corners[0], corners[1]), corners[2])};
}

/// In world space. Empty if the instance is inactive.
Box bounds_of(const abi::InstanceRecord& instance, const AddressSpace& space);

}  // namespace tachylite::runtime::ray

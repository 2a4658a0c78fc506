// The data and the right results of the jobs that are done both through Vulkan and in C++.
#pragma once

#include "bench/workloads/compute_workload.h"

namespace tachylite::bench {

/// z = kFactor x + y
struct StreamJob {
  static constexpr float kFactor = 1.7f;
  static uint32_t floats(Size size) { return size == Size::full ? 12'000'000 : 60'000; }
  static std::unique_ptr<Yardstick> make_in_cpp(Size size);

  explicit StreamJob(Size size) : x(random_floats(floats(size), 1)), y(random_floats(floats(size), 2)) {}

  Verdict verify(std::span<const float> z) const {
    std::vector<float> expected = y;
    for (size_t i = 0; i < x.size(); ++i) expected[i] += kFactor * x[i];
    return compare(z, expected, {1e-6});
  }

  std::vector<float> x, y;
};

/// C = A B, for square matrices.
struct ProductJob {
  static uint32_t side(Size size) { return size == Size::full ? 576 : 64; }
  static std::unique_ptr<Yardstick> make_in_cpp(Size size);

  explicit ProductJob(Size chosen)
      : size(side(chosen)), a(random_floats(size * size, 1)), b(random_floats(size * size, 2)) {}

  Verdict verify(std::span<const float> c) const {
    std::vector<float> expected(a.size());
    for (uint32_t row = 0; row < size; ++row) {
      for (uint32_t k = 0; k < size; ++k) {
        for (uint32_t column = 0; column < size; ++column) {
          expected[row * size + column] += a[row * size + k] * b[k * size + column];
        }
      }
    }
    return compare(c, expected, {2e-4});
  }

  uint32_t size;
  std::vector<float> a, b;
};

/// It is laid out as the shader's push constants are.
struct MandelbrotJob {
  static std::unique_ptr<Yardstick> make_in_cpp(Size size);

  explicit MandelbrotJob(Size chosen) : size(picture_size(chosen)), pixel_size(3.2f / float(size.width)) {}

  uint32_t escape_time(glm::vec2 c) const {
    uint32_t count = 0;
    for (glm::vec2 z(0); count < limit && glm::dot(z, z) <= 4; ++count) {
      z = glm::vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    }
    return count;
  }

  Verdict verify(std::span<const uint32_t> counts) const {
    std::vector<uint32_t> expected;
    for (uint32_t y = 0; y < size.height; ++y) {
      for (uint32_t x = 0; x < size.width; ++x) expected.push_back(escape_time(corner + glm::vec2(x, y) * pixel_size));
    }
    // Orbits at the set's edge are chaotic, and a driver may fuse multiplications with additions.
    return compare(counts, expected, {0, 0.01});
  }

  VkExtent2D size;
  glm::vec2 corner{-2.2f, -0.9f};
  float pixel_size;
  uint32_t limit = 512;
};

}  // namespace tachylite::bench

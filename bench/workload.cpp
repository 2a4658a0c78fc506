#include "bench/workload.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "samples/support/geometry.h"

namespace tachylite::bench {
namespace {

constexpr uint32_t kSpoilt = 0x7fff00ff;  // A NaN, a huge count, and a translucent magenta.

template <class T, class Distance>
Verdict compare_by(std::span<const T> actual, std::span<const T> expected, Tolerance tolerance, Distance distance) {
  if (actual.size() != expected.size()) return {false, "the result has the wrong size"};
  size_t outliers = 0;
  size_t first = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (distance(actual[i], expected[i]) <= tolerance.distance) continue;  // A NaN goes on, to be counted.
    if (outliers++ == 0) first = i;
  }
  const auto allowed = size_t(tolerance.outlier_share * double(actual.size()));
  char text[160];
  std::snprintf(text, sizeof text, "%zu of %zu values are off by more than %g, and %zu may be", outliers, actual.size(),
                tolerance.distance, allowed);
  if (outliers <= allowed) return {true, text};
  return {false, text + ("; the first is number " + std::to_string(first))};
}

double difference(double a, double b) { return std::abs(a - b); }

}  // namespace

Verdict compare(std::span<const float> actual, std::span<const float> expected, Tolerance tolerance) {
  return compare_by(actual, expected, tolerance, difference);
}

Verdict compare(std::span<const uint32_t> actual, std::span<const uint32_t> expected, Tolerance tolerance) {
  return compare_by(actual, expected, tolerance, difference);
}

Verdict compare_pixels(std::span<const uint32_t> actual, std::span<const uint32_t> expected, Tolerance tolerance) {
  return compare_by(actual, expected, tolerance, [](uint32_t a, uint32_t b) {
    double largest = 0;
    for (int shift = 0; shift < 32; shift += 8)
      largest = std::max(largest, difference(a >> shift & 255, b >> shift & 255));
    return largest;
  });
}

void overwrite(const support::Buffer& buffer) { std::ranges::fill(buffer.view<uint32_t>(), kSpoilt); }

void overwrite(const support::Image& image) {
  image.write(std::vector<uint32_t>(size_t{image.info().width} * image.info().height, kSpoilt));
}

std::vector<uint32_t> photograph(uint32_t width, uint32_t height, uint32_t seed) {
  // Each channel is a wave across times a wave down, which is quick enough for eight million pixels.
  const auto wave = [&](uint32_t length, uint32_t wave_seed) {
    std::vector<glm::vec3> values(length);
    for (uint32_t i = 0; i < length * 3; ++i) {
      const uint32_t position = i / 3;
      values[position][int(i % 3)] =
          support::tiling_noise({float(position) / float(length), 0}, 6, 5, wave_seed + i % 3);
    }
    return values;
  };
  const std::vector<glm::vec3> across = wave(width, seed * 6);
  const std::vector<glm::vec3> down = wave(height, seed * 6 + 3);

  support::Random random(seed);
  std::vector<uint32_t> pixels;
  pixels.reserve(size_t{width} * height);
  for (const glm::vec3& row : down) {
    for (const glm::vec3& column : across) {
      pixels.push_back(support::pack_color({1.2f * row * column + random.between(0.1f, 0.35f), 1}));
    }
  }
  return pixels;
}

}  // namespace tachylite::bench

#include "bench/workloads/reference.h"

#include <algorithm>
#include <array>
#include <optional>

#include "samples/support/geometry.h"

namespace tachylite::bench::reference {

using glm::dvec2;
using glm::dvec3;
using support::pack_color;
using support::unpack_color;

/// A triangle in framebuffer coordinates. Snapped to the subpixel grid, its edge functions are exact in doubles.
struct Triangle {
  Triangle(const std::array<const ShadedVertex*, 3>& corners, dvec2 size, double subpixels) : vertices(corners) {
    for (int i = 0; i < 3; ++i) {
      const glm::dvec4 position(vertices[i]->position);
      points[i] = glm::round((dvec2(position) / position.w + 1.0) * size * 0.5 * subpixels) / subpixels;
      depths[i] = position.z / position.w;
      inverse_w[i] = 1 / position.w;
    }
    double_area = edge(0, points[0]);
  }

  dvec2 edge_direction(int opposite) const { return points[(opposite + 2) % 3] - points[(opposite + 1) % 3]; }

  /// Positive on the inner side, if the triangle is counter-clockwise.
  double edge(int opposite, dvec2 point) const {
    const dvec2 along = edge_direction(opposite);
    const dvec2 to_point = point - points[(opposite + 1) % 3];
    return along.y * to_point.x - along.x * to_point.y;
  }

  dvec3 barycentrics(dvec2 point) const { return dvec3(edge(0, point), edge(1, point), edge(2, point)) / double_area; }

  bool covers(dvec3 weights) const {
    for (int i = 0; i < 3; ++i) {
      if (weights[i] > 0) continue;
      const dvec2 along = edge_direction(i) * double_area;
      const bool top_or_left = along.y > 0 || (along.y == 0 && along.x < 0);
      if (weights[i] < 0 || !top_or_left) return false;
    }
    return true;
  }

  std::array<const ShadedVertex*, 3> vertices;
  std::array<dvec2, 3> points;
  dvec3 depths;
  dvec3 inverse_w;
  double double_area;
};

Varyings Fragment::varyings(glm::ivec2 offset) const {
  const dvec3 scaled = triangle_.barycentrics(dvec2(pixel_ + offset) + 0.5) * triangle_.inverse_w;
  const glm::vec3 weights(scaled / (scaled.x + scaled.y + scaled.z));
  const auto& [a, b, c] = triangle_.vertices;
  return a->varyings * weights.x + b->varyings * weights.y + c->varyings * weights.z;
}

Framebuffer::Framebuffer(uint32_t width, uint32_t height, uint32_t samples, uint32_t subpixel_bits,
                         glm::vec4 clear_color)
    : size_(width, height),
      subpixels_(1 << subpixel_bits),
      sample_positions_(samples == 1
                            ? std::vector<dvec2>{dvec2(0.5)}
                            : std::vector<dvec2>{{0.375, 0.125}, {0.875, 0.375}, {0.125, 0.625}, {0.625, 0.875}}),
      colors_(size_t{width} * height * samples, pack_color(clear_color)),
      depths_(colors_.size(), 1) {}

void Framebuffer::draw(std::span<const ShadedVertex> vertices, std::span<const uint32_t> indices, Mode mode,
                       const Shader& shader) {
  for (size_t i = 0; i < indices.size(); i += 3) {
    const Triangle triangle({&vertices[indices[i]], &vertices[indices[i + 1]], &vertices[indices[i + 2]]}, size_,
                            subpixels_);
    if (triangle.double_area == 0 || (mode == Mode::solid && triangle.double_area < 0)) continue;
    const auto& [a, b, c] = triangle.points;
    const glm::ivec2 first = glm::max(glm::ivec2(glm::min(a, glm::min(b, c))), 0);
    const glm::ivec2 last = glm::min(glm::ivec2(glm::max(a, glm::max(b, c))), size_ - 1);
    for (int y = first.y; y <= last.y; ++y) {
      for (int x = first.x; x <= last.x; ++x) draw_pixel(triangle, {x, y}, mode, shader);
    }
  }
}

void Framebuffer::draw_pixel(const Triangle& triangle, glm::ivec2 pixel, Mode mode, const Shader& shader) {
  std::optional<glm::vec4> color;
  for (size_t sample = 0; sample < sample_positions_.size(); ++sample) {
    const dvec3 weights = triangle.barycentrics(dvec2(pixel) + sample_positions_[sample]);
    if (!triangle.covers(weights)) continue;
    const size_t slot = size_t(pixel.y * size_.x + pixel.x) * sample_positions_.size() + sample;
    if (mode == Mode::solid) {
      const auto depth = float(glm::dot(weights, triangle.depths));
      if (depth >= depths_[slot]) continue;
      depths_[slot] = depth;
    }
    if (!color) color = glm::clamp(shader({triangle, pixel}), 0.0f, 1.0f);
    const bool blends = mode == Mode::blended;
    colors_[slot] =
        pack_color(blends ? glm::mix(unpack_color(colors_[slot]), glm::vec4(glm::vec3(*color), 1), color->a) : *color);
  }
}

std::vector<uint32_t> Framebuffer::resolve() const {
  const size_t samples = sample_positions_.size();
  std::vector<uint32_t> pixels(colors_.size() / samples);
  for (size_t i = 0; i < pixels.size(); ++i) {
    glm::vec4 sum(0);
    for (size_t sample = 0; sample < samples; ++sample) sum += unpack_color(colors_[i * samples + sample]);
    pixels[i] = pack_color(sum / float(samples));
  }
  return pixels;
}

Texture::Texture(uint32_t size, std::vector<uint32_t> texels, uint32_t level_count) : size_(size) {
  levels_.push_back(std::move(texels));
  for (uint32_t level = 1; level < level_count; ++level) {
    const uint32_t width = size >> level;
    std::vector<uint32_t> halved(size_t{width} * width);
    for (uint32_t i = 0; i < halved.size(); ++i) {
      halved[i] = pack_color(bilinear((glm::vec2(glm::uvec2(i % width, i / width)) + 0.5f) / float(width), level - 1));
    }
    levels_.push_back(std::move(halved));
  }
}

glm::vec4 Texture::bilinear(glm::vec2 uv, uint32_t level) const {
  const auto width = int(size_ >> level);
  const glm::vec2 position = uv * float(width) - 0.5f;
  const glm::ivec2 corner(glm::floor(position));
  const glm::vec2 t = position - glm::vec2(corner);
  const auto texel = [&](int right, int down) {
    return unpack_color(levels_[level][((corner.y + down) & (width - 1)) * width + ((corner.x + right) & (width - 1))]);
  };
  return glm::mix(glm::mix(texel(0, 0), texel(1, 0), t.x), glm::mix(texel(0, 1), texel(1, 1), t.x), t.y);
}

glm::vec4 Texture::trilinear(glm::vec2 uv, glm::vec2 uv_dx, glm::vec2 uv_dy) const {
  const auto last = uint32_t(levels_.size() - 1);
  const float footprint = float(size_) * std::max(glm::length(uv_dx), glm::length(uv_dy));
  const float lod = std::clamp(std::log2(footprint), 0.0f, float(last));
  const auto level = uint32_t(lod);
  return glm::mix(bilinear(uv, level), bilinear(uv, std::min(level + 1, last)), lod - float(level));
}

}  // namespace tachylite::bench::reference

// A plain rasteriser and sampler, after the Vulkan specification's formulas, that every driver is compared with.
#pragma once

#include <functional>
#include <glm/glm.hpp>
#include <span>
#include <vector>

namespace tachylite::bench::reference {

/// Three vectors that are interpolated over a triangle.
using Varyings = glm::mat3x4;

struct ShadedVertex {
  glm::vec4 position;  ///< In clip space, between the near and far planes: nothing is clipped.
  Varyings varyings;
};

struct Triangle;

class Fragment {
 public:
  Fragment(const Triangle& triangle, glm::ivec2 pixel) : triangle_(triangle), pixel_(pixel) {}

  /// The values at the centre of this pixel, or of the one that is `offset` away.
  Varyings varyings(glm::ivec2 offset = {0, 0}) const;

 private:
  const Triangle& triangle_;
  glm::ivec2 pixel_;
};

enum class Mode {
  solid,    ///< Back faces are culled, and the nearest fragment wins.
  blended,  ///< Every fragment is blended by its alpha.
};

/// An R8G8B8A8 colour attachment and a depth attachment, with one sample or four.
class Framebuffer {
 public:
  using Shader = std::function<glm::vec4(const Fragment&)>;

  Framebuffer(uint32_t width, uint32_t height, uint32_t samples, uint32_t subpixel_bits, glm::vec4 clear_color);

  void draw(std::span<const ShadedVertex> vertices, std::span<const uint32_t> indices, Mode mode, const Shader& shader);
  std::vector<uint32_t> resolve() const;

 private:
  void draw_pixel(const Triangle& triangle, glm::ivec2 pixel, Mode mode, const Shader& shader);

  glm::ivec2 size_;
  double subpixels_;
  std::vector<glm::dvec2> sample_positions_;
  std::vector<uint32_t> colors_;
  std::vector<float> depths_;
};

/// A square, repeating R8G8B8A8 texture whose size is a power of two.
class Texture {
 public:
  /// Makes the further levels by averaging.
  Texture(uint32_t size, std::vector<uint32_t> texels, uint32_t level_count);

  uint32_t size() const { return size_; }
  const std::vector<std::vector<uint32_t>>& levels() const { return levels_; }

  glm::vec4 bilinear(glm::vec2 uv, uint32_t level = 0) const;
  glm::vec4 trilinear(glm::vec2 uv, glm::vec2 uv_dx, glm::vec2 uv_dy) const;

 private:
  uint32_t size_;
  std::vector<std::vector<uint32_t>> levels_;
};

}  // namespace tachylite::bench::reference

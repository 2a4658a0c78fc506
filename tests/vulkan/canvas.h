#pragma once

#include "tests/vulkan/fixture.h"

namespace tachylite::test {

inline constexpr Vec4 kRed{1, 0, 0, 1};
inline constexpr Vec4 kGreen{0, 1, 0, 1};
inline constexpr Vec4 kBlue{0, 0, 1, 1};
inline constexpr VkFormat kBytes = VK_FORMAT_R8G8B8A8_UNORM;
inline constexpr VkFormat kFloats = VK_FORMAT_R32G32B32A32_SFLOAT;

struct Vertex {
  Vec4 position;
  Vec4 color = kRed;
};
using Vertices = std::vector<Vertex>;

/// The rows of an RGBA8 image: R, G, B or Y for a pure colour, a dot for black and ? for anything else.
using Picture = std::vector<std::string>;
Picture picture_of(const Image& image);

/// Draws on square targets, of 8 pixels a side unless a test sets size_.
class CanvasTest : public DeviceTest {
 protected:
  using DeviceTest::DeviceTest;

  /// A vertex at a position in pixels.
  Vertex at(float x, float y, const Vec4& color = kRed, float depth = 0) const;
  /// Two triangles.
  Vertices rectangle(float left, float top, float right, float bottom, const Vec4& color = kRed, float depth = 0) const;
  Vertices whole(const Vec4& color = kRed, float depth = 0) const;

  Image make_target(VkFormat format = kBytes, VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT) const;
  Image make_depth_target(VkFormat format, VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT) const;

  /// Fills in what the description leaves out: plain.vert, plain.frag and the layout of Vertex.
  Pipeline make_pipeline(GraphicsInfo info = {}) const;
  /// Binds the vertices, which live as long as the test.
  void bind_vertices(Commands& commands, const Vertices& vertices);
  void draw(Commands& commands, const Vertices& vertices);
  /// Runs one pass of dynamic rendering.
  void render(const RenderTargets& targets, const std::function<void(Commands&)>& record) const;
  /// Draws once on a new, black target of the pipeline's format.
  Image render(const GraphicsInfo& info, const Vertices& vertices, std::initializer_list<VkDescriptorSet> sets = {});

  uint32_t size_ = 8;

 private:
  std::vector<Buffer> vertex_buffers_;
};

}  // namespace tachylite::test

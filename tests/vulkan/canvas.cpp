#include "tests/vulkan/canvas.h"

namespace tachylite::test {
namespace {

char letter_of(uint32_t texel) {
  switch (texel & 0xffffff) {
    case 0: return '.';
    case 0x0000ff: return 'R';
    case 0x00ff00: return 'G';
    case 0xff0000: return 'B';
    case 0x00ffff: return 'Y';
    default: return '?';
  }
}

}  // namespace

Picture picture_of(const Image& image) {
  const Words texels = image.read();
  Picture rows(image.info().height * image.info().layers);
  for (size_t i = 0; i < texels.size(); ++i) rows[i / image.info().width] += letter_of(texels[i]);
  return rows;
}

Vertex CanvasTest::at(float x, float y, const Vec4& color, float depth) const {
  return {{2 * x / float(size_) - 1, 2 * y / float(size_) - 1, depth, 1}, color};
}

Vertices CanvasTest::rectangle(float left, float top, float right, float bottom, const Vec4& color, float depth) const {
  const auto corner = [&](float x, float y) { return at(x, y, color, depth); };
  return {corner(left, top),  corner(left, bottom), corner(right, top),
          corner(right, top), corner(left, bottom), corner(right, bottom)};
}

Vertices CanvasTest::whole(const Vec4& color, float depth) const {
  return rectangle(0, 0, float(size_), float(size_), color, depth);
}

Image CanvasTest::make_target(VkFormat format, VkSampleCountFlagBits samples) const {
  return {device_, {format, size_, size_, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, samples}};
}

Image CanvasTest::make_depth_target(VkFormat format, VkSampleCountFlagBits samples) const {
  return {device_, {format, size_, size_, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, samples}};
}

Pipeline CanvasTest::make_pipeline(GraphicsInfo info) const {
  if (info.vertex.empty()) info.vertex = shaders::kPlainVert;
  if (info.fragment.empty()) info.fragment = shaders::kPlainFrag;
  if (info.buffers.empty()) info.buffers = {{sizeof(Vertex), {{kFloats, 0}, {kFloats, sizeof(Vec4)}}}};
  return {device_, info};
}

void CanvasTest::bind_vertices(Commands& commands, const Vertices& vertices) {
  commands.bind_vertices(vertex_buffers_.emplace_back(device_, vertices, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT));
}

void CanvasTest::draw(Commands& commands, const Vertices& vertices) {
  bind_vertices(commands, vertices);
  vkCmdDraw(commands, uint32_t(vertices.size()), 1, 0, 0);
}

void CanvasTest::render(const RenderTargets& targets, const std::function<void(Commands&)>& record) const {
  run([&](Commands& commands) {
    commands.begin_rendering(targets);
    record(commands);
    vkCmdEndRendering(commands);
  });
}

Image CanvasTest::render(const GraphicsInfo& info, const Vertices& vertices,
                         std::initializer_list<VkDescriptorSet> sets) {
  Image target = make_target(info.colors[0]);
  const Pipeline pipeline = make_pipeline(info);
  render({{&target}}, [&](Commands& commands) {
    commands.bind(pipeline, sets);
    draw(commands, vertices);
  });
  return target;
}

}  // namespace tachylite::test

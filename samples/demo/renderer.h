#pragma once

#include <vector>

#include "samples/demo/scene.h"
#include "samples/support/support.h"

namespace tachylite::demo {

/// Draws a scene in three passes: the sun's shadow map, the mirror image in the ground, and the picture.
class Renderer {
 public:
  /// Uploads the scene, which must outlive the renderer, and makes the pipelines.
  Renderer(const support::Device& device, const Scene& scene, VkExtent2D size);

  /// Records and submits a frame, and waits for it.
  void render() const;
  /// The last frame, as R8G8B8A8 in sRGB.
  std::vector<uint32_t> pixels() const { return view_.picture.read(); }

 private:
  /// A camera with its multisampled attachments.
  struct View {
    support::Image samples;
    support::Image depth;
    support::Image picture;
    support::Buffer frame;
    support::DescriptorSet set;
    bool mirrored;
  };

  View make_view(VkExtent2D size, float aspect, bool mirrored) const;
  void draw_shadows(support::Commands& commands) const;
  void draw_view(support::Commands& commands, const View& view) const;

  const support::Device& device_;
  const Scene& scene_;
  glm::mat4 sun_projection_;
  support::Owned<VkSampler> repeating_, clamping_, comparing_;
  support::Image shadow_map_, noise_, tiles_;
  std::vector<support::Image> surfaces_;
  std::vector<support::DescriptorSet> surface_sets_;
  std::vector<support::MeshBuffers> meshes_;
  support::MeshBuffers ground_;
  View mirror_, view_;
  support::DescriptorSet ground_set_;
  support::Pipeline shadow_pipeline_, part_pipeline_, ground_pipeline_, sky_pipeline_;
};

}  // namespace tachylite::demo

#pragma once

#include <vector>

#include "samples/demo/scene.h"
#include "samples/support/support.h"

namespace tachylite::demo {

/// A path tracer on a ray pipeline. The device needs DeviceOptions::ray_tracing.
class Renderer {
 public:
  /// Uploads the scene, which must outlive the renderer, builds its structures and makes the pipelines.
  Renderer(const support::Device& device, const Scene& scene, VkExtent2D size);

  /// Adds a frame, of one path from each pixel, and waits for it.
  void render();
  /// The mean of the frames, as R8G8B8A8 in sRGB.
  std::vector<uint32_t> pixels() const;

 private:
  /// All the meshes in one, and where each starts in its indices.
  struct Joined {
    support::Mesh mesh;
    std::vector<uint32_t> starts;
  };

  static Joined join(const Scene& scene);
  Renderer(const support::Device& device, const Scene& scene, VkExtent2D size, const Joined& joined);
  std::vector<support::AccelerationStructure> make_bottoms(const Joined& joined) const;

  const support::Device& device_;
  const Scene& scene_;
  VkExtent2D size_;
  uint32_t frame_count_ = 0;
  support::Buffer film_, vertices_, indices_, parts_;
  std::vector<support::AccelerationStructure> bottoms_;
  support::Buffer instances_;
  support::AccelerationStructure top_;
  support::Owned<VkSampler> sampler_;
  support::Image textures_;
  support::DescriptorSet set_;
  support::RayPipeline pipeline_;
};

}  // namespace tachylite::demo

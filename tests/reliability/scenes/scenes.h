// Small jobs whose results keep every bit of their floats. They do no arithmetic on floats outside the driver, so they
// give it the same input in any floating-point mode and with any C library.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <vector>

#include "samples/support/support.h"

namespace tachylite::reliability {

using Words = std::vector<uint32_t>;

/// With all that any scene or benchmark needs.
support::Device open_device();

/// Elementary functions, denormals, halves, doubles and folded constants. Each seed gives another shader.
Words compute_numbers(const support::Device& device, uint32_t seed = 0, VkPipelineCache cache = VK_NULL_HANDLE);

/// Clipped, textured, blended and multisampled triangles, on a target of floats.
class Canvas {
 public:
  Canvas(const support::Device& device, uint32_t size_pixels);

  void draw(uint32_t triangle_count) const;
  Words pixels() const;

 private:
  const support::Device& device_;
  support::Image pattern_, samples_, depth_, resolved_;
  support::Owned<VkSampler> sampler_;
  support::DescriptorSet set_;
  support::Pipeline pipeline_;
};

Words draw_triangles(const support::Device& device);

/// The distance and weights of each hit, through a ray pipeline and a turned instance.
Words trace_rays(const support::Device& device, uint32_t triangle_count = 300);

/// Whether FULL_SIZE asks for the sizes that take minutes.
inline bool is_full_size() { return std::getenv("FULL_SIZE") != nullptr; }

}  // namespace tachylite::reliability

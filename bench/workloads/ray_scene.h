// The ray workloads' scene, and their shaders in C++.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "bench/workload.h"
#include "samples/support/geometry.h"

namespace tachylite::bench {

enum class RayShader { shadows, paths };
enum class RayWork { build, fast_build, trace };

/// What one ray workload does. A build is judged by a picture traced afterwards.
struct RayJob {
  RayWork work;
  RayShader shader;
  /// The picture's width, as a share of the other workloads'.
  uint32_t divisor;
  /// About ten times the triangles.
  bool large = false;

  VkExtent2D picture(Size size) const;
  support::Mesh mesh(Size size) const;
};

struct SurfacePoint {
  float t;
  uint32_t triangle;
  glm::vec2 weights;
};

/// Finds where rays meet a mesh. Any number of threads may use it.
class Tracer {
 public:
  virtual ~Tracer() = default;
  virtual std::optional<SurfacePoint> closest(glm::vec3 origin, glm::vec3 direction, float near, float far) const = 0;
  virtual bool blocked(glm::vec3 origin, glm::vec3 direction, float near, float far) const = 0;
};

/// R8G8B8A8 pixels, made on all the CPU's threads.
std::vector<uint32_t> trace_picture(const RayJob& job, Size size, const support::Mesh& mesh, const Tracer& tracer);

/// Compares pixels with those of a plain tracer that shares nothing with any driver.
Verdict judge_rays(const RayJob& job, Size size, const support::Mesh& mesh, std::span<const uint32_t> pixels);

/// The same job on Embree. Throws Absent if that is not installed.
std::unique_ptr<Yardstick> make_embree_job(const RayJob& job, Size size);

}  // namespace tachylite::bench

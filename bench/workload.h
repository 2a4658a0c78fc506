#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "samples/support/support.h"

namespace tachylite::bench {

enum class Size { small, full };

/// The size of every workload that makes a picture. The small one fills no workgroup or tile evenly.
constexpr VkExtent2D picture_size(Size size) {
  return size == Size::full ? VkExtent2D{1280, 720} : VkExtent2D{164, 92};
}

struct Verdict {
  bool right = false;
  std::string detail;  ///< How far the result is from the reference, and how far it may be.
};

/// One job for a device. The constructor makes its data, and no pipeline.
class Workload {
 public:
  virtual ~Workload() = default;

  /// Makes the shader modules and the pipeline.
  virtual void compile(const support::Device& device) = 0;
  virtual void record(support::Commands& commands) const = 0;
  /// Overwrites the result, so that only a later run can make it right.
  virtual void spoil() const = 0;
  /// Compares the result with a reference computed in C++.
  virtual Verdict verify() const = 0;
  /// The result, if it is a picture.
  virtual const support::Image* picture() const { return nullptr; }
};

/// The same job with no Vulkan, on a library that shows what the CPU can do. The constructor makes its data.
class Yardstick {
 public:
  virtual ~Yardstick() = default;

  virtual std::string description() const = 0;
  virtual void run() = 0;
  virtual Verdict verify() const = 0;
};

/// Says why a job cannot be tried at all.
struct Absent : std::runtime_error {
  using runtime_error::runtime_error;
};

using MakeYardstick = std::unique_ptr<Yardstick> (*)(Size);

struct WorkloadKind {
  const char* name;
  const char* description;
  /// Null if the job is only to open the device.
  std::unique_ptr<Workload> (*make)(const support::Device&, Size);
  /// Only for the workloads that need ray tracing.
  MakeYardstick make_on_embree = nullptr;
  MakeYardstick make_in_cpp = nullptr;
  /// The stages that it needs, of those that a driver may lack.
  VkShaderStageFlags optional_stages = 0;
};

template <class T>
std::unique_ptr<Workload> make_workload(const support::Device& device, Size size) {
  return std::make_unique<T>(device, size);
}

std::span<const WorkloadKind> compute_workloads();
std::span<const WorkloadKind> kernel_workloads();
std::span<const WorkloadKind> raster_workloads();
std::span<const WorkloadKind> stage_workloads();
/// Three of those with ten times the triangles, the draws and the pixels.
std::span<const WorkloadKind> tenfold_workloads();
std::span<const WorkloadKind> ray_workloads();
/// Those of them that make a picture.
std::span<const WorkloadKind> ray_tracing_workloads();
std::span<const WorkloadKind> ray_build_workloads();

/// Up to `outlier_share` of the values may be further than `distance` from the reference.
struct Tolerance {
  double distance = 0;
  double outlier_share = 0;
};

Verdict compare(std::span<const float> actual, std::span<const float> expected, Tolerance tolerance);
Verdict compare(std::span<const uint32_t> actual, std::span<const uint32_t> expected, Tolerance tolerance);
/// The distance between two R8G8B8A8 pixels is the largest difference in a channel.
Verdict compare_pixels(std::span<const uint32_t> actual, std::span<const uint32_t> expected, Tolerance tolerance);

/// Overwrite every value with one that no workload gives.
void overwrite(const support::Buffer& buffer);
void overwrite(const support::Image& image);

/// R8G8B8A8 pixels with broad shapes and fine grain, like a photograph's.
std::vector<uint32_t> photograph(uint32_t width, uint32_t height, uint32_t seed);

}  // namespace tachylite::bench

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "compiler/ir/shader_info.h"
#include "compiler/library/ray_stage.h"

namespace tachylite::runtime {

class Program;

inline constexpr uint32_t kMaxRayRecursionDepth = 31;
inline constexpr uint32_t kMaxRayInvocations = 1U << 30;
/// A handle's first word is one more than its group's number, and the rest are zeros.
inline constexpr uint32_t kShaderGroupHandleBytes = 32;

/// The shaders and groups of a ray pipeline. It does not change once it is made.
class RayPipeline {
 public:
  static constexpr uint32_t kNoShader = UINT32_MAX;

  /// Indices of shaders.
  struct Group {
    uint32_t general = kNoShader;
    uint32_t closest_hit = kNoShader;
    uint32_t any_hit = kNoShader;
    uint32_t intersection = kNoShader;
  };

  struct Shader {
    std::shared_ptr<Program> program;
    ir::Stage stage = ir::Stage::ray_generation;
    library::RayShaderLayout layout;
    /// Parts are numbered through the whole pipeline.
    uint32_t first_part = 0;
    /// With room for the largest payload that any of the pipeline's shaders touches.
    uint32_t frame_bytes = 0;
    /// Shaders whose frames are of one size have the same.
    uint32_t size_class = 0;
  };

  /// `ray_flags` are added to every ray's. Throws an Error for a group that names a shader of the wrong stage.
  RayPipeline(std::span<const std::shared_ptr<Program>> programs, std::vector<Group> groups,
              uint32_t max_recursion_depth, uint32_t ray_flags);

  const std::vector<Shader>& shaders() const { return shaders_; }
  const std::vector<Group>& groups() const { return groups_; }
  uint32_t max_recursion_depth() const { return max_recursion_depth_; }
  uint32_t ray_flags() const { return ray_flags_; }
  uint32_t part_count() const { return part_count_; }
  uint32_t size_class_count() const { return size_class_count_; }
  uint32_t largest_frame_bytes() const { return largest_frame_bytes_; }
  bool has_any_hit_shader() const { return has_any_hit_shader_; }
  /// What Vulkan says an invocation needs, unless the application sets a size.
  uint64_t default_stack_bytes() const { return default_stack_bytes_; }

 private:
  void check_groups() const;
  void size_frames();

  std::vector<Shader> shaders_;
  std::vector<Group> groups_;
  uint32_t max_recursion_depth_;
  uint32_t ray_flags_;
  uint32_t part_count_ = 0;
  uint32_t size_class_count_ = 0;
  uint32_t largest_frame_bytes_ = 0;
  bool has_any_hit_shader_ = false;
  uint64_t default_stack_bytes_ = 0;
};

}  // namespace tachylite::runtime

#include "runtime/ray/pipeline.h"

#include <algorithm>
#include <map>

#include "base/bits.h"
#include "compiler/ir/names.h"
#include "runtime/program.h"

namespace tachylite::runtime {

using ir::Stage;

RayPipeline::RayPipeline(std::span<const std::shared_ptr<Program>> programs, std::vector<Group> groups,
                         uint32_t max_recursion_depth, uint32_t ray_flags)
    : groups_(std::move(groups)), max_recursion_depth_(max_recursion_depth), ray_flags_(ray_flags) {
  if (max_recursion_depth > kMaxRayRecursionDepth) {
    fail("maxPipelineRayRecursionDepth is {}; the limit is {}", max_recursion_depth, kMaxRayRecursionDepth);
  }
  for (const std::shared_ptr<Program>& program : programs) {
    const Stage stage = program->info().stage;
    if (!ir::is_ray_stage(stage)) fail("a ray pipeline cannot have a {} shader", ir::name_of(stage));
    shaders_.push_back({program, stage, library::ray_shader_layout(program->shader()), part_count_});
    part_count_ += shaders_.back().layout.parts.size();
    has_any_hit_shader_ |= stage == Stage::any_hit;
  }
  check_groups();
  size_frames();
}

void RayPipeline::check_groups() const {
  for (size_t number = 0; number < groups_.size(); ++number) {
    const auto check = [&](uint32_t shader, const char* role, std::initializer_list<Stage> stages) {
      if (shader == kNoShader) return;
      if (shader >= shaders_.size())
        fail("group {} names shader {}, but there are {}", number, shader, shaders_.size());
      if (std::ranges::count(stages, shaders_[shader].stage) != 0) return;
      fail("group {} has a {} shader as its {} shader", number, ir::name_of(shaders_[shader].stage), role);
    };
    const Group& group = groups_[number];
    check(group.general, "general", {Stage::ray_generation, Stage::miss, Stage::callable});
    check(group.closest_hit, "closest-hit", {Stage::closest_hit});
    check(group.any_hit, "any-hit", {Stage::any_hit});
    check(group.intersection, "intersection", {Stage::intersection});
  }
}

void RayPipeline::size_frames() {
  constexpr uint32_t kLineBytes = 64;
  uint32_t payload_bytes = 0;
  for (const Shader& shader : shaders_) payload_bytes = std::max(payload_bytes, shader.layout.payload_bytes);

  std::map<uint32_t, uint32_t> size_classes;
  std::map<Stage, uint64_t> largest;
  for (Shader& shader : shaders_) {
    const bool passes_payload = shader.layout.parts.size() > 1 && shader.stage != Stage::intersection;
    const uint32_t bytes = shader.layout.state.payload_offset_bytes + (passes_payload ? payload_bytes : 0);
    // An odd number of cache lines spreads a run of frames over all of the cache's sets.
    shader.frame_bytes = (divide_rounding_up(bytes, kLineBytes) | 1) * kLineBytes;
    shader.size_class = size_classes.try_emplace(shader.frame_bytes, size_classes.size()).first->second;
    largest[shader.stage] = std::max<uint64_t>(largest[shader.stage], shader.frame_bytes);
    largest_frame_bytes_ = std::max(largest_frame_bytes_, shader.frame_bytes);
  }
  size_class_count_ = size_classes.size();
  largest_frame_bytes_ = align_up(largest_frame_bytes_ + payload_bytes, kLineBytes);

  const uint64_t shading = std::max(largest[Stage::closest_hit], largest[Stage::miss]);
  const uint64_t first_ray = std::max(shading, largest[Stage::intersection] + largest[Stage::any_hit]);
  default_stack_bytes_ = largest[Stage::ray_generation] + 2 * largest[Stage::callable] +
                         (max_recursion_depth_ == 0 ? 0 : first_ray + (max_recursion_depth_ - 1) * shading);
}

}  // namespace tachylite::runtime

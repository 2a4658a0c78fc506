#include <cstdio>

#include "bench/shaders/shaders.h"
#include "bench/workloads/ray_scene.h"

namespace tachylite::bench {
namespace {

using namespace support;

class RayWorkload final : public Workload {
 public:
  RayWorkload(const Device& device, Size size, const RayJob& job)
      : device_(device),
        size_(size),
        job_(job),
        mesh_(job.mesh(size)),
        vertices_(device, mesh_.vertices, kBuildInput),
        indices_(device, mesh_.indices, kBuildInput),
        bottom_(device, {triangles(vertices_, sizeof(Vertex), &indices_)}, build_flags(job)),
        instances_(device, std::vector{bottom_.instance()}, kBuildInput),
        top_(device, {instances(instances_)}),
        picture_(device, {VK_FORMAT_R8G8B8A8_UNORM, job.picture(size).width, job.picture(size).height,
                          VK_IMAGE_USAGE_STORAGE_BIT}),
        set_(device, {traced(top_), storage(picture_), storage(indices_), storage(vertices_)},
             VK_SHADER_STAGE_COMPUTE_BIT | kRayStages) {}

  /// A first frame waits for the structures too.
  void compile(const Device& device) override {
    if (job_.shader == RayShader::shadows) {
      shadows_.emplace(device, ComputeInfo{shaders::kShadowsComp, {set_.layout()}});
    } else {
      paths_.emplace(device, RayInfo{.generation = shaders::kPathsRgen,
                                     .misses = {shaders::kPathsRmiss},
                                     .hits = {{shaders::kPathsRchit}},
                                     .sets = {set_.layout()}});
    }
    if (job_.work != RayWork::trace) return;
    Commands commands(device);
    bottom_.build(commands);
    top_.build(commands);
    commands.run();
  }

  void record(Commands& commands) const override {
    if (job_.work == RayWork::trace) return trace(commands);
    bottom_.build(commands);
  }

  void spoil() const override {
    overwrite(picture_);
    if (job_.work != RayWork::trace) overwrite(bottom_.buffer());
  }

  Verdict verify() const override {
    if (job_.work == RayWork::trace) return judge_rays(job_, size_, mesh_, picture_.read());
    Commands commands(device_);
    top_.build(commands);
    trace(commands);
    commands.run();
    Verdict verdict = judge_rays(job_, size_, mesh_, picture_.read());
    const auto compacted_bytes = double(bottom_.property(VK_QUERY_TYPE_ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR));
    char text[64];
    std::snprintf(text, sizeof text, "; %.1f bytes a triangle once compacted",
                  3 * compacted_bytes / double(mesh_.indices.size()));
    verdict.detail += text;
    return verdict;
  }

  const Image* picture() const override { return &picture_; }

 private:
  static VkBuildAccelerationStructureFlagsKHR build_flags(const RayJob& job) {
    return VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_COMPACTION_BIT_KHR |
           (job.work == RayWork::fast_build ? VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_BUILD_BIT_KHR
                                            : VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR);
  }

  void trace(Commands& commands) const {
    const VkExtent3D extent = picture_.extent();
    if (paths_) {
      commands.bind(*paths_, {set_});
      paths_->trace(commands, extent.width, extent.height);
    } else {
      commands.bind(*shadows_, {set_});
      vkCmdDispatch(commands, (extent.width + 7) / 8, (extent.height + 7) / 8, 1);
    }
  }

  const Device& device_;
  Size size_;
  RayJob job_;
  Mesh mesh_;
  Buffer vertices_, indices_;
  AccelerationStructure bottom_;
  Buffer instances_;
  AccelerationStructure top_;
  Image picture_;
  DescriptorSet set_;
  std::optional<Pipeline> shadows_;
  std::optional<RayPipeline> paths_;
};

template <RayJob kJob>
constexpr WorkloadKind kind(const char* name, const char* description) {
  return {name, description,
          [](const Device& device, Size size) -> std::unique_ptr<Workload> {
            return std::make_unique<RayWorkload>(device, size, kJob);
          },
          [](Size size) { return make_embree_job(kJob, size); }};
}

constexpr WorkloadKind kRayWorkloads[] = {
    kind<RayJob{RayWork::build, RayShader::shadows, 8}>("blas", "BLAS build for fast tracing, 249k triangles"),
    kind<RayJob{RayWork::trace, RayShader::shadows, 2}>("queries", "Ray queries, primary and shadow rays, 640×360"),
    kind<RayJob{RayWork::trace, RayShader::paths, 4}>("paths", "Ray pipeline, path tracer, 320×180"),
};

constexpr WorkloadKind kBuildWorkloads[] = {
    kind<RayJob{RayWork::fast_build, RayShader::shadows, 8}>("blas-fast", "Fast BLAS build, 249k triangles"),
    kind<RayJob{RayWork::build, RayShader::shadows, 8, true}>("blas-large",
                                                              "BLAS build for fast tracing, 2.5M triangles"),
};

}  // namespace

std::span<const WorkloadKind> ray_workloads() { return kRayWorkloads; }
std::span<const WorkloadKind> ray_tracing_workloads() { return std::span(kRayWorkloads).subspan(1); }
std::span<const WorkloadKind> ray_build_workloads() { return kBuildWorkloads; }

}  // namespace tachylite::bench

// The ray workloads on Embree, as a yardstick. It is opened at run time: it brings the system's C++ runtime into the
// process, and a driver that needs a newer one could then not be loaded.
#include "bench/workloads/ray_scene.h"

#if __has_include(<embree3/rtcore.h>)
#include <dlfcn.h>
#include <embree3/rtcore.h>

namespace tachylite::bench {
namespace {

void* find_in_embree(const char* name) {
  void* const library = dlopen("libembree3.so.3", RTLD_NOW);
  void* const function = library ? dlsym(library, name) : nullptr;
  if (!function) throw Absent(dlerror());
  return function;
}

#define TL_EMBREE(name) reinterpret_cast<decltype(&name)>(find_in_embree(#name))

class EmbreeJob final : public Yardstick, Tracer {
 public:
  EmbreeJob(const RayJob& job, Size size) : job_(job), size_(size), mesh_(job.mesh(size)) {
    // Robust intersection is the watertight kind, which Vulkan asks for.
    TL_EMBREE(rtcSetSceneFlags)(scene_.get(), job.work == RayWork::fast_build
                                                  ? RTCSceneFlags(RTC_SCENE_FLAG_ROBUST | RTC_SCENE_FLAG_DYNAMIC)
                                                  : RTC_SCENE_FLAG_ROBUST);
    if (job.work == RayWork::fast_build) {
      TL_EMBREE(rtcSetSceneBuildQuality)(scene_.get(), RTC_BUILD_QUALITY_LOW);
      TL_EMBREE(rtcSetGeometryBuildQuality)(geometry_.get(), RTC_BUILD_QUALITY_LOW);
    }
    const auto share = TL_EMBREE(rtcSetSharedGeometryBuffer);
    share(geometry_.get(), RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, mesh_.vertices.data(), 0,
          sizeof(support::Vertex), mesh_.vertices.size());
    share(geometry_.get(), RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, mesh_.indices.data(), 0, 3 * sizeof(uint32_t),
          mesh_.indices.size() / 3);
    TL_EMBREE(rtcAttachGeometry)(scene_.get(), geometry_.get());
    build();
  }

  std::string description() const override { return "Embree " RTC_VERSION_STRING ", robust, one ray at a time"; }

  void run() override {
    if (job_.work != RayWork::trace) return build();
    pixels_ = trace_picture(job_, size_, mesh_, *this);
  }

  Verdict verify() const override {
    return judge_rays(job_, size_, mesh_,
                      job_.work == RayWork::trace ? pixels_ : trace_picture(job_, size_, mesh_, *this));
  }

 private:
  void build() {
    update_buffer_(geometry_.get(), RTC_BUFFER_TYPE_VERTEX, 0);
    commit_geometry_(geometry_.get());
    commit_scene_(scene_.get());
  }

  static RTCRay ray_of(glm::vec3 origin, glm::vec3 direction, float near, float far) {
    return {origin.x, origin.y, origin.z, near, direction.x, direction.y, direction.z, 0, far, ~0u, 0, 0};
  }

  std::optional<SurfacePoint> closest(glm::vec3 origin, glm::vec3 direction, float near, float far) const override {
    RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    RTCRayHit found{ray_of(origin, direction, near, far), {.geomID = RTC_INVALID_GEOMETRY_ID}};
    intersect_(scene_.get(), &context, &found);
    if (found.hit.geomID == RTC_INVALID_GEOMETRY_ID) return std::nullopt;
    return SurfacePoint{found.ray.tfar, found.hit.primID, {found.hit.u, found.hit.v}};
  }

  bool blocked(glm::vec3 origin, glm::vec3 direction, float near, float far) const override {
    RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    RTCRay ray = ray_of(origin, direction, near, far);
    occluded_(scene_.get(), &context, &ray);
    return ray.tfar < 0;
  }

  template <class Handle>
  using Held = std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>;

  decltype(&rtcUpdateGeometryBuffer) update_buffer_ = TL_EMBREE(rtcUpdateGeometryBuffer);
  decltype(&rtcCommitGeometry) commit_geometry_ = TL_EMBREE(rtcCommitGeometry);
  decltype(&rtcCommitScene) commit_scene_ = TL_EMBREE(rtcCommitScene);
  decltype(&rtcIntersect1) intersect_ = TL_EMBREE(rtcIntersect1);
  decltype(&rtcOccluded1) occluded_ = TL_EMBREE(rtcOccluded1);
  RayJob job_;
  Size size_;
  support::Mesh mesh_;
  std::vector<uint32_t> pixels_;
  Held<RTCDevice> device_{TL_EMBREE(rtcNewDevice)(nullptr), TL_EMBREE(rtcReleaseDevice)};
  Held<RTCGeometry> geometry_{TL_EMBREE(rtcNewGeometry)(device_.get(), RTC_GEOMETRY_TYPE_TRIANGLE),
                              TL_EMBREE(rtcReleaseGeometry)};
  Held<RTCScene> scene_{TL_EMBREE(rtcNewScene)(device_.get()), TL_EMBREE(rtcReleaseScene)};
};

}  // namespace

std::unique_ptr<Yardstick> make_embree_job(const RayJob& job, Size size) {
  return std::make_unique<EmbreeJob>(job, size);
}

}  // namespace tachylite::bench
#else
std::unique_ptr<tachylite::bench::Yardstick> tachylite::bench::make_embree_job(const RayJob&, Size) {
  throw Absent("the benchmark was built without Embree 3's headers");
}
#endif

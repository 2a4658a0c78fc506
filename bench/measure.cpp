#include "bench/measure.h"

#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <optional>

namespace tachylite::bench {
namespace {

double now_ms(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return double(time.tv_sec) * 1e3 + double(time.tv_nsec) * 1e-6;
}

template <class Work>
void add_sample(Measurement& measurement, Work work) {
  const double cpu_start = now_ms(CLOCK_PROCESS_CPUTIME_ID);
  const double wall_start = now_ms(CLOCK_MONOTONIC);
  work();
  measurement.wall_ms.push_back(now_ms(CLOCK_MONOTONIC) - wall_start);
  measurement.cpu_ms.push_back(now_ms(CLOCK_PROCESS_CPUTIME_ID) - cpu_start);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  measurement.peak_mib = double(usage.ru_maxrss) / 1024;
}

/// Recording is part of every run, so it makes no difference which of its work a driver does then.
void run(const support::Device& device, const Workload& workload) {
  support::Commands commands(device);
  workload.record(commands);
  commands.run();
}

void time_cold(const support::Device& device, Workload& workload, Measurement& measurement) {
  workload.spoil();
  add_sample(measurement, [&] {
    workload.compile(device);
    run(device, workload);
  });
}

template <class Run, class Spoil>
void time_warm(const Method& method, Measurement& measurement, Run run_once, Spoil spoil) {
  run_once();  // Drivers may compile here, which must not use up the warm-up.
  const double warm_at = now_ms(CLOCK_MONOTONIC) + method.warm_up_ms;
  while (now_ms(CLOCK_MONOTONIC) < warm_at) run_once();
  spoil();
  for (unsigned i = 0; i < method.repeats; ++i) add_sample(measurement, run_once);
}

void judge(Measurement& measurement, const Verdict& verdict) {
  measurement.status = verdict.right ? Status::right : Status::wrong;
  measurement.detail = verdict.detail;
}

Measurement measure_yardstick(const Row& row, const YardstickKind& yardstick, const Method& method) {
  if (!yardstick.serves(row)) return {Status::absent};
  const std::unique_ptr<Yardstick> job = (row.kind->*yardstick.make)(method.size);
  Measurement measurement{.device = job->description()};
  time_warm(method, measurement, [&] { job->run(); }, [] {});
  judge(measurement, job->verify());
  return measurement;
}

support::Device open_device(const Row& row, const Method& method) try {
  support::DeviceOptions options{.validate = method.validate, .ray_tracing = row.kind->make_on_embree != nullptr};
  const VkShaderStageFlags stages = row.kind->optional_stages;
  options.features.v10.geometryShader = (stages & VK_SHADER_STAGE_GEOMETRY_BIT) != 0;
  options.features.v10.tessellationShader = (stages & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) != 0;
  VkPhysicalDeviceMeshShaderFeaturesEXT meshes{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
                                               .meshShader = VK_TRUE};
  if ((stages & VK_SHADER_STAGE_MESH_BIT_EXT) != 0) {
    options.extension_features = &meshes;
    options.extensions.push_back(VK_EXT_MESH_SHADER_EXTENSION_NAME);
  }
  return support::Device(options);
} catch (const support::VulkanError& error) {
  if (error.result() == VK_ERROR_EXTENSION_NOT_PRESENT || error.result() == VK_ERROR_FEATURE_NOT_PRESENT)
    throw Absent(error.what());
  throw;
}

Measurement measure_opening(const Method& method) {
  Measurement measurement;
  std::optional<support::Device> device;
  add_sample(measurement, [&] { device.emplace(support::DeviceOptions{.validate = method.validate}); });
  measurement.device = device->description();
  return measurement;
}

constexpr WorkloadKind kOpening = {"device", "Loading the driver, and making an instance and a device", nullptr};

}  // namespace

const YardstickKind* find_yardstick(const std::string& name) {
  const auto* found = std::ranges::find(kYardsticks, name, &YardstickKind::name);
  return found != std::end(kYardsticks) ? found : nullptr;
}

std::vector<Row> all_rows() {
  std::vector<Row> rows;
  const auto add = [&](const char* group, std::span<const WorkloadKind> kinds, bool cold) {
    for (const WorkloadKind& kind : kinds) {
      rows.push_back({kind.name + std::string(cold ? "-cold" : ""), group,
                      cold ? "Shader module to first result, tiny job" : kind.description, &kind, cold});
    }
  };
  add("compute", compute_workloads(), false);
  add("compute", kernel_workloads(), false);
  add("raster", raster_workloads(), false);
  add("stages", stage_workloads(), false);
  add("ray", ray_workloads(), false);
  add("ray-build", ray_build_workloads(), false);
  add("compute-cold", compute_workloads(), true);
  add("compute-cold", kernel_workloads(), true);
  add("raster-cold", raster_workloads(), true);
  add("ray-cold", ray_tracing_workloads(), true);
  rows.push_back({kOpening.name, "start", kOpening.description, &kOpening, true});
  add(kTenfoldGroup, tenfold_workloads(), false);
  return rows;
}

void Measurement::add(const Measurement& other) {
  if (other.status >= status) {
    status = other.status;
    detail = other.detail;
  }
  if (device.empty()) device = other.device;
  peak_mib = std::max(peak_mib, other.peak_mib);
  wall_ms.insert(wall_ms.end(), other.wall_ms.begin(), other.wall_ms.end());
  cpu_ms.insert(cpu_ms.end(), other.cpu_ms.begin(), other.cpu_ms.end());
}

Measurement measure(const Row& row, const Driver& driver, const Method& method) try {
  if (const YardstickKind* yardstick = find_yardstick(driver.name)) return measure_yardstick(row, *yardstick, method);
  setenv("VK_DRIVER_FILES", driver.manifest.c_str(), 1);
  setenv("VK_ICD_FILENAMES", driver.manifest.c_str(), 1);  // Its name in older loaders.
  setenv("MESA_SHADER_CACHE_DISABLE", "true", 1);
  setenv("TACHYLITE_CACHE", "off", 1);
  if (!driver.setting.empty()) setenv(driver.setting.c_str(), driver.value.c_str(), 1);

  if (row.kind->make == nullptr) return measure_opening(method);
  const support::Device device = open_device(row, method);
  const std::unique_ptr<Workload> workload = row.kind->make(device, row.cold ? Size::small : method.size);
  Measurement measurement{.device = device.description()};
  if (row.cold) {
    time_cold(device, *workload, measurement);
  } else {
    workload->compile(device);
    time_warm(method, measurement, [&] { run(device, *workload); }, [&] { workload->spoil(); });
  }

  judge(measurement, workload->verify());
  if (const support::Image* picture = workload->picture(); picture && !method.pictures_folder.empty()) {
    support::write_png(method.pictures_folder + "/" + row.name + "." + driver.name + ".png", picture->info().width,
                       picture->info().height, picture->read());
  }
  if (const std::vector<std::string> messages = device.take_messages(); !messages.empty()) {
    return {Status::failed, messages.front()};
  }
  return measurement;
} catch (const Absent& reason) {
  return {Status::absent, reason.what()};
} catch (const std::exception& error) {
  return {Status::failed, error.what()};
}

}  // namespace tachylite::bench

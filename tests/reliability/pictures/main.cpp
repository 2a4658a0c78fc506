// Prints a line for each scene that is named, or for all: its name, how many different words it has, and their hash.
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <functional>
#include <set>
#include <string>

#include "base/hash.h"
#include "bench/workload.h"
#include "samples/demo/renderer.h"
#include "tests/reliability/scenes/scenes.h"

namespace tachylite::reliability {
namespace {

using support::Device;

struct Scene {
  std::string name;
  /// Gives nothing if the result is not a picture.
  std::function<Words(const Device&)> render;
};

Words render_demo(const Device& device) {
  const demo::Scene scene = demo::make_scene();
  demo::Renderer renderer(device, scene, {64, 36});
  renderer.render();
  return renderer.pixels();
}

Words render_workload(const Device& device, const bench::WorkloadKind& kind) {
  const std::unique_ptr<bench::Workload> workload = kind.make(device, bench::Size::small);
  if (workload->picture() == nullptr) return {};
  workload->compile(device);
  support::Commands commands(device);
  workload->record(commands);
  commands.run();
  return workload->picture()->read();
}

std::vector<Scene> all_scenes() {
  std::vector<Scene> scenes = {{"numbers", [](const Device& device) { return compute_numbers(device); }},
                               {"floats", draw_triangles},
                               {"hits", [](const Device& device) { return trace_rays(device); }},
                               {"one-triangle", [](const Device& device) { return trace_rays(device, 1); }},
                               {"demo", render_demo}};
  for (const auto kinds : {bench::compute_workloads(), bench::kernel_workloads(), bench::raster_workloads(),
                           bench::stage_workloads(), bench::ray_tracing_workloads()}) {
    for (const bench::WorkloadKind& kind : kinds) {
      scenes.push_back({kind.name, [&kind](const Device& device) { return render_workload(device, kind); }});
    }
  }
  return scenes;
}

void print_hashes(const std::set<std::string>& names) {
  const Device device = open_device();
  for (const Scene& scene : all_scenes()) {
    if (!names.empty() && !names.contains(scene.name)) continue;
    Words words = scene.render(device);
    if (words.empty()) continue;
    const uint64_t hash = hash_bytes(words.data(), words.size() * sizeof words[0]);
    std::ranges::sort(words);
    std::printf("%s %td %016" PRIx64 "\n", scene.name.c_str(), std::unique(words.begin(), words.end()) - words.begin(),
                hash);
  }
}

}  // namespace
}  // namespace tachylite::reliability

int main(int argc, char** argv) {
  try {
    tachylite::reliability::print_hashes({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "samples/demo/renderer.h"
#include "samples/support/build_folder.h"

namespace tachylite::demo {
namespace {

constexpr int kExitBadUsage = 2;
constexpr uint32_t kLargestSide = 4096;  // What every Vulkan device can render to.

constexpr const char* kHelp = R"(Usage: tachylite-demo [-o FILE] [--size WIDTHxHEIGHT] [--frames N]

Renders a scene through Vulkan, with no display, and writes it as a PNG file.

  -o, --output FILE  where to write the picture (default: demo.png in the build folder)
      --size WxH     its size in pixels (default: 1280x720)
      --frames N     how many frames to draw (default: 4)
  -h, --help         print this text

The driver is the one built with this program, unless VK_DRIVER_FILES names another's manifest.
)";

struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Options {
  std::string output = support::build_folder() + "/demo.png";
  VkExtent2D size{1280, 720};
  uint32_t frames = 4;
  bool help = false;
};

uint32_t parse_number(std::string_view text, uint32_t largest, const std::string& what) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < 1 || value > largest) {
    throw UsageError(what + " must be from 1 to " + std::to_string(largest) + ", not '" + std::string(text) + "'");
  }
  return value;
}

VkExtent2D parse_size(std::string_view text) {
  const size_t cross = text.find('x');
  if (cross == std::string_view::npos)
    throw UsageError("the size must look like 1280x720, not '" + std::string(text) + "'");
  return {parse_number(text.substr(0, cross), kLargestSide, "the width"),
          parse_number(text.substr(cross + 1), kLargestSide, "the height")};
}

Options parse(int argc, char** argv) {
  const option long_options[] = {{"output", required_argument, nullptr, 'o'},
                                 {"size", required_argument, nullptr, 's'},
                                 {"frames", required_argument, nullptr, 'f'},
                                 {"help", no_argument, nullptr, 'h'},
                                 {}};
  Options options;
  while (true) {
    const std::string argument = optind < argc ? argv[optind] : "";
    switch (getopt_long(argc, argv, "-:o:h", long_options, nullptr)) {
      case 'o': options.output = optarg; break;
      case 's': options.size = parse_size(optarg); break;
      case 'f': options.frames = parse_number(optarg, 1'000'000, "the number of frames"); break;
      case 'h': options.help = true; break;
      case ':': throw UsageError(argument + " needs a value");
      case -1:
        if (optind == argc) return options;
        [[fallthrough]];
      default: throw UsageError("unknown argument '" + argument + "'");
    }
  }
}

void prefer_built_driver() {
  if (std::getenv("VK_DRIVER_FILES") || std::getenv("VK_ICD_FILENAMES")) return;
  const std::string manifest = support::built_driver_manifest();
  if (support::file_exists(manifest)) setenv("VK_DRIVER_FILES", manifest.c_str(), 1);
}

/// Gives the milliseconds since `start`, and moves it to now.
double lap_ms(std::chrono::steady_clock::time_point& start) {
  const auto before = std::exchange(start, std::chrono::steady_clock::now());
  return std::chrono::duration<double, std::milli>(start - before).count();
}

void run(const Options& options) {
  prefer_built_driver();
  const support::Device device;
  std::printf("Device:       %s\n", device.description().c_str());
  const Scene scene = make_scene();
  size_t triangles = scene.ground.indices.size() / 3;
  for (const Part& part : scene.parts) triangles += scene.meshes[part.mesh].indices.size() / 3;
  std::printf("Scene:        %zu triangles, %ux%u, 4x MSAA, shadow map, reflection\n", triangles, options.size.width,
              options.size.height);

  auto start = std::chrono::steady_clock::now();
  const Renderer renderer(device, scene, options.size);
  renderer.render();
  double fastest_ms = lap_ms(start);
  std::printf("First frame:  %.1f ms, with uploads and shader compilation\n", fastest_ms);
  for (uint32_t frame = 1; frame < options.frames; ++frame) {
    renderer.render();
    fastest_ms = std::min(fastest_ms, lap_ms(start));
  }
  if (options.frames > 1) std::printf("Frame time:   %.1f ms, the best of %u\n", fastest_ms, options.frames);

  support::write_png(options.output, options.size.width, options.size.height, renderer.pixels());
  std::printf("Wrote %s\n", options.output.c_str());
}

}  // namespace
}  // namespace tachylite::demo

int main(int argc, char** argv) {
  using namespace tachylite::demo;
  try {
    const Options options = parse(argc, argv);
    if (options.help) {
      std::fputs(kHelp, stdout);
    } else {
      run(options);
    }
    return EXIT_SUCCESS;
  } catch (const UsageError& error) {
    std::fprintf(stderr, "tachylite-demo: %s (see --help)\n", error.what());
    return kExitBadUsage;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "tachylite-demo: %s\n", error.what());
    return EXIT_FAILURE;
  }
}

#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string_view>
#include <utility>

#include "samples/demo/renderer.h"
#include "samples/support/build_folder.h"

namespace tachylite::demo {
namespace {

constexpr int kExitBadUsage = 2;
constexpr uint32_t kLargestSide = 4096;  // What every Vulkan device can render to.

constexpr const char* kHelp =
    R"(Usage: tachylite-demo [-o FILE] [--size WIDTHxHEIGHT] [--frames N] [--target NAME] [MODEL]

Path-traces a scene on a Vulkan ray pipeline, with no display, and writes it as a PNG file.

  MODEL              a .gltf or .glb file to draw in place of the temple
  -o, --output FILE  where to write the picture (default: demo.png, in the build folder or once installed here)
      --size WxH     its size in pixels (default: 1280x720; on a simulated device, 160x90)
      --frames N     how many frames to average, each of one path a pixel (default: 16; simulated, 2)
      --target NAME  the Tachylite device to draw on, as TACHYLITE_TARGET names it (default: host)
  -h, --help         print this text

The driver is the one built or installed with this program, unless VK_DRIVER_FILES names another's manifest.
)";

struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

bool is_installed() { return !support::file_exists(support::built_driver_manifest()); }

struct Options {
  std::string output = is_installed() ? "demo.png" : support::build_folder() + "/demo.png";
  std::string model;
  VkExtent2D size{};
  uint32_t frames = 0;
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

Options with_defaults(Options options) {
  const char* const target = std::getenv("TACHYLITE_TARGET");
  const bool simulated = target && *target && !std::string_view(target).starts_with("host");
  if (options.size.width == 0) options.size = simulated ? VkExtent2D{160, 90} : VkExtent2D{1280, 720};
  if (options.frames == 0) options.frames = simulated ? 2 : 16;
  return options;
}

Options parse(int argc, char** argv) {
  const option long_options[] = {
      {"output", required_argument, nullptr, 'o'}, {"size", required_argument, nullptr, 's'},
      {"frames", required_argument, nullptr, 'f'}, {"target", required_argument, nullptr, 't'},
      {"help", no_argument, nullptr, 'h'},         {}};
  Options options;
  while (true) {
    const std::string argument = optind < argc ? argv[optind] : "";
    switch (getopt_long(argc, argv, "-:o:h", long_options, nullptr)) {
      case 'o': options.output = optarg; break;
      case 's': options.size = parse_size(optarg); break;
      case 'f': options.frames = parse_number(optarg, 1'000'000, "the number of frames"); break;
      case 't': setenv("TACHYLITE_TARGET", optarg, 1); break;
      case 1:
        if (!options.model.empty()) throw UsageError("only one model can be drawn, and '" + argument + "' is a second");
        options.model = optarg;
        break;
      case 'h': options.help = true; break;
      case ':': throw UsageError(argument + " needs a value");
      case -1:
        if (optind == argc) return with_defaults(options);
        [[fallthrough]];
      default: throw UsageError("unknown argument '" + argument + "'");
    }
  }
}

void prefer_built_driver() {
  if (std::getenv("VK_DRIVER_FILES") || std::getenv("VK_ICD_FILENAMES")) return;
  const std::string manifest = is_installed() ? support::build_folder() + "/share/vulkan/icd.d/tachylite_icd.json"
                                              : support::built_driver_manifest();
  if (support::file_exists(manifest)) setenv("VK_DRIVER_FILES", manifest.c_str(), 1);
}

/// Gives the milliseconds since `start`, and moves it to now.
double lap_ms(std::chrono::steady_clock::time_point& start) {
  const auto before = std::exchange(start, std::chrono::steady_clock::now());
  return std::chrono::duration<double, std::milli>(start - before).count();
}

/// Draws a bar on a terminal, and rubs it out when all is done.
void show_progress(uint32_t done, uint32_t total, double frame_ms) {
  constexpr size_t kCells = 30;
  if (!isatty(STDERR_FILENO)) return;
  std::fputs("\r\033[K", stderr);
  if (done == total) return;
  std::fprintf(stderr, "[%-*s] %u/%u frames", int(kCells), std::string(kCells * done / total, '#').c_str(), done,
               total);
  if (done > 1) std::fprintf(stderr, ", %.0f s left", frame_ms * (total - done) / 1000);
}

/// Finds out before the rendering, and leaves any file that is there alone.
void check_output(const Options& options) {
  const std::string& path = options.output;
  std::error_code ignored;
  if (std::filesystem::equivalent(path, options.model, ignored))
    throw std::runtime_error(path + " is the model, and would be lost");
  if (std::filesystem::is_directory(path, ignored))
    throw std::runtime_error("cannot write " + path + ": it is a folder");
  const size_t slash = path.rfind('/');
  const std::string folder = slash == std::string::npos ? "." : path.substr(0, slash + 1);
  if (access(support::file_exists(path) ? path.c_str() : folder.c_str(), W_OK) == 0) return;
  throw std::runtime_error("cannot write " + path + ": " + std::strerror(errno));
}

void run(const Options& options) {
  check_output(options);
  const Scene scene = options.model.empty() ? make_scene() : load_gltf(options.model);
  prefer_built_driver();
  const support::Device device({.ray_tracing = true});
  std::printf("Device:       %s\n", device.description().c_str());
  std::printf("Scene:        %zu triangles, %ux%u, %u paths a pixel\n", scene.triangle_count(), options.size.width,
              options.size.height, options.frames);
  std::fflush(stdout);

  show_progress(0, options.frames, 0);
  auto start = std::chrono::steady_clock::now();
  Renderer renderer(device, scene, options.size);
  renderer.render();
  const double first_ms = lap_ms(start);
  double fastest_ms = first_ms;
  for (uint32_t frame = 1; frame < options.frames; ++frame) {
    show_progress(frame, options.frames, fastest_ms);
    renderer.render();
    fastest_ms = std::min(fastest_ms, lap_ms(start));
  }
  show_progress(options.frames, options.frames, 0);
  std::printf("First frame:  %.1f ms, with uploads, builds and shader compilation\n", first_ms);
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

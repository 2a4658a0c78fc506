#include "runtime/ray/launch.h"

#include <algorithm>
#include <optional>

#include "base/bits.h"
#include "runtime/ray/wave.h"

namespace tachylite::runtime {
namespace {

// A larger wave fills more lanes where rays part ways, until its frames no longer fit the second-level cache.
constexpr uint64_t kLargeWave = 512;
/// For a launch that would have too few large ones to share among threads.
constexpr uint64_t kSmallWave = 128;
constexpr uint64_t kFewestLargeWaves = 32;
constexpr uint64_t kSmallestWave = 8;
constexpr uint64_t kWaveStackBytes = uint64_t{16} << 20;
constexpr uint64_t kTileWidth = 32;
/// Frames are made as they are needed, so a stack that was declared too small is an error only past this.
constexpr uint64_t kSpareStackBytes = uint64_t{256} << 10;

}  // namespace

// Which invocations share a wave, and so a subgroup, does not depend on the number of threads.
void trace_rays(Engine& engine, const RayPipeline& pipeline, const abi::ShaderResources& resources,
                const RayLaunch& launch, uint32_t stack_bytes) {
  const uint64_t width = launch.size[0];
  const uint64_t rows = uint64_t{launch.size[1]} * launch.size[2];
  if (width == 0 || rows == 0) return;
  if (rows > kMaxRayInvocations / width) {
    throw DeviceFault(fmt::format("{} by {} by {} rays are more than the limit of {}", launch.size[0], launch.size[1],
                                  launch.size[2], kMaxRayInvocations));
  }
  const uint64_t expected_stack_bytes = std::max<uint64_t>(stack_bytes, pipeline.default_stack_bytes());
  const uint64_t wanted = width * rows >= kFewestLargeWaves * kLargeWave ? kLargeWave : kSmallWave;
  const uint64_t wave_size = std::clamp(kWaveStackBytes / (expected_stack_bytes + 1), kSmallestWave, wanted);
  const uint64_t tile_rows = std::clamp<uint64_t>(wave_size / std::min(width, kTileWidth), 1, rows);
  const uint64_t tile_width = wave_size / tile_rows;
  const uint64_t across = divide_rounding_up(width, tile_width);
  const uint64_t wave_count = across * divide_rounding_up(rows, tile_rows);

  LaunchInProgress progress(pipeline, resources, launch, wave_count, expected_stack_bytes + kSpareStackBytes);
  std::vector<std::optional<Wave>> waves(engine.thread_count());
  engine.parallel_for(wave_count, [&](uint32_t index, Worker& worker) {
    std::optional<Wave>& wave = waves[worker.slot()];
    if (!wave) wave.emplace(progress, worker);
    const uint64_t x = index % across * tile_width;
    const uint64_t row = index / across * tile_rows;
    wave->run({static_cast<uint32_t>(x), static_cast<uint32_t>(std::min(x + tile_width, width)),
               static_cast<uint32_t>(row), static_cast<uint32_t>(std::min(row + tile_rows, rows))});
  });
}

}  // namespace tachylite::runtime

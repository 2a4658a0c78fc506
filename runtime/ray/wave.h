// The scheduler of ray pipelines. A wave is a tile of a launch's invocations, all in flight at once on one thread. Each
// waits in a queue, for traversal or for one part of one shader, and a whole queue is served at a time. So a kernel's
// lanes are full whichever shaders neighbouring rays have hit.
#pragma once

#include <atomic>
#include <mutex>

#include "hw/abi/ray.h"
#include "runtime/ray/frame_arena.h"
#include "runtime/ray/launch.h"

namespace tachylite::runtime {

/// What a launch's waves share. Thread-safe.
class LaunchInProgress {
 public:
  LaunchInProgress(const RayPipeline& pipeline, const abi::ShaderResources& resources, const RayLaunch& launch,
                   uint64_t wave_count, uint64_t max_stack_bytes);

  /// Made when the first ray needs it. `invocation_count` is how many of one wave's do.
  Kernel& kernel(const RayPipeline::Shader& shader, uint32_t part, size_t invocation_count);

  const RayPipeline& pipeline;
  const abi::ShaderResources& resources;
  const RayLaunch& launch;
  const abi::LaunchParameters parameters;
  const uint64_t max_stack_bytes;

 private:
  struct Part {
    std::atomic<Kernel*> kernel = nullptr;
    std::mutex mutex;
  };

  const uint64_t wave_count_;
  std::vector<Part> parts_;
};

class Wave {
 public:
  /// Rows run through every layer of the launch.
  struct Tile {
    uint32_t x_begin;
    uint32_t x_end;
    uint32_t row_begin;
    uint32_t row_end;
  };

  Wave(LaunchInProgress& progress, Worker& worker);

  /// Throws DeviceFault.
  void run(const Tile& tile);

 private:
  /// Queues are served in this order, so that as many rays as can have gathered in the later ones.
  enum Rank : uint8_t { kInTraversal, kShading, kGenerating, kRankCount };

  struct Record {
    const RayPipeline::Group* group;
    uint64_t data_address;
  };

  struct Part {
    uint32_t shader;
    uint32_t index;
  };

  const RayPipeline::Shader& shader_of(Frame frame) { return shaders_[arena_.header(frame).scheduler.shader]; }
  Record find_record(const BindingTable& table, uint32_t index, const char* table_name) const;
  /// Checks that the record's shader, if it has one, is of this stage.
  Record find_general_record(const BindingTable& table, uint32_t index, ir::Stage stage) const;
  Record find_hit_record(const abi::FrameHit& hit) const;
  [[noreturn]] void fault(Frame frame, std::string_view what);

  // Shaders.
  void generate(const Tile& tile);
  void call(uint32_t shader, const Record& record, Frame caller, Frame parent);
  void resume(Frame frame);
  void enqueue(Frame frame, const RayPipeline::Shader& shader, uint32_t part);
  void serve_all();
  void serve(Rank rank);
  void run_part(Part part);
  /// Gives the frame that now goes on, or none.
  Frame end(Frame frame, const RayPipeline::Shader& shader);
  void call_callable(Frame frame);

  // Rays.
  void start_ray(Frame tracer);
  void continue_ray(Frame tracer);
  void traverse();
  void send_ray(Frame tracer, uint32_t lane, uint32_t lanes);
  void receive_ray(Frame tracer, uint32_t lane, uint32_t lanes);
  /// `reporter` is an intersection shader's frame, or the tracer's for a triangle.
  void test_candidate(Frame tracer, Frame reporter);
  Frame apply_verdict(Frame tracer, Frame reporter);
  void end_ray(Frame tracer);

  LaunchInProgress& progress_;
  const RayPipeline& pipeline_;
  const RayPipeline::Shader* const shaders_;
  Worker& worker_;
  const uint64_t heap_address_;
  const uint64_t heap_bytes_;
  FrameArena arena_;

  /// By part; and for each rank, the parts whose queues are not empty.
  std::vector<std::vector<Frame>> queues_;
  std::array<std::vector<Part>, kRankCount> ready_;
  std::vector<Frame> rays_;

  // What is being served, while the queues fill again.
  std::vector<Part> parts_in_hand_;
  std::vector<Frame> frames_in_hand_;
  std::vector<uint32_t> next_parts_;
  alignas(64) std::array<uint32_t, size_t{abi::kExchangeWords} * abi::kMaxSubgroupSize> exchange_{};
};

}  // namespace tachylite::runtime

#include "runtime/dispatch.h"

#include <algorithm>

#include "base/bits.h"
#include "compiler/library/compute_stage.h"

namespace tachylite::runtime {
namespace {

/// Enough tasks to even out workgroups of unequal cost, and few enough that each walks a long run of memory.
constexpr uint64_t kTasksPerThread = 32;

}  // namespace

void dispatch(Engine& engine, Program& program, const abi::ShaderResources& resources,
              const std::array<uint32_t, 3>& base, const std::array<uint32_t, 3>& count) {
  const uint64_t workgroups = uint64_t{count[0]} * count[1] * count[2];
  if (workgroups == 0) return;
  const auto [size_x, size_y, size_z] = program.info().workgroup_size;
  const uint32_t invocations = size_x * size_y * size_z;
  Kernel& kernel = program.kernel(library::ComputeState{}, library::lower_compute_stage, resources);
  kernel.expect(workgroups * invocations);

  const abi::DispatchParameters parameters{count};
  const uint64_t per_task = divide_rounding_up(workgroups, engine.thread_count() * kTasksPerThread);
  engine.parallel_for(divide_rounding_up(workgroups, per_task), [&](uint32_t task, Worker& worker) {
    const uint64_t first = task * per_task;
    std::array<uint64_t, 3> id = {first % count[0], first / count[0] % count[1], first / count[0] / count[1]};
    abi::KernelArguments arguments{address_of(&resources), address_of(&parameters), {}, invocations};
    for (uint64_t left = std::min(per_task, workgroups - first); left > 0; --left) {
      arguments.words = {base[0] + id[0], base[1] + id[1], base[2] + id[2]};
      kernel.run(arguments, worker);
      for (size_t axis = 0; axis < id.size() && ++id[axis] == count[axis]; ++axis) id[axis] = 0;
    }
  });
}

}  // namespace tachylite::runtime

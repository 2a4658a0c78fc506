// How the runtime calls compiled code, on every target.
//
// A kernel is a shader with its fixed function lowered into it. Whatever stage it came from, it runs a number of
// invocations that differ only in their index, and finds everything else in memory.
#pragma once

#include <array>
#include <cstdint>

namespace tachylite::abi {

inline constexpr uint32_t kMaxSubgroupSize = 64;

/// A load may read, and ignore, this many bytes past the last one asked for. Device memory, and any memory that the
/// runtime shows to a kernel, has that much readable after its end.
inline constexpr uint32_t kReadSlackBytes = 16;

struct KernelArguments {
  /// The address of the ShaderResources that the application bound.
  uint64_t resources = 0;
  /// The address of the stage's own parameters, which stay constant during the call.
  uint64_t parameters = 0;
  /// What changes from call to call; the stage says what each means.
  std::array<uint64_t, 4> words{};
  /// Invocations have the indices below this. For a compute shader they are one workgroup.
  uint32_t invocation_count = 0;
};

/// The parameters of a compute kernel, whose first three words are the workgroup's id.
struct DispatchParameters {
  std::array<uint32_t, 3> workgroup_count{};
};

/// What a kernel can ask of the device around it, as it would of a hardware unit. A subgroup writes its request to
/// its exchange memory, calls the unit with its mask of active lanes, and reads the answer from the same memory.
enum class Unit : uint32_t {
  /// An image operation on descriptors that the kernel was not specialised for.
  image,
  /// A step of a ray through an acceleration structure: see ray.h.
  traversal,
  /// Puts the nanoseconds of a steady clock in each lane's words 0 and 1, the low half first.
  clock,
  /// The checker, the profiler and printf: see compiler/probes.
  probe,
};

/// The exchange memory holds this many 32-bit words for each lane: word w of lane l is at (w * lanes + l) * 4.
inline constexpr uint32_t kExchangeWords = 32;

}  // namespace tachylite::abi

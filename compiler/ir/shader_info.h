// What is known of a shader besides its code. This is all of the IR that the runtime and the ICD need to see.
#pragma once

#include <array>
#include <cstdint>

namespace tachylite::ir {

/// A `kernel` has no stage left in it: see hw/abi/kernel.h.
enum class Stage : uint8_t { kernel, compute, vertex, tess_control, tess_evaluation, geometry, fragment };

enum class Builtin : uint8_t {
#define TL_BUILTIN(name, spirv) name,
#include "compiler/ir/builtins.inc"
#undef TL_BUILTIN
};

class BuiltinSet {
 public:
  bool has(Builtin builtin) const { return (bits_ >> static_cast<unsigned>(builtin) & 1) != 0; }
  void add(Builtin builtin) { bits_ |= uint64_t{1} << static_cast<unsigned>(builtin); }

 private:
  uint64_t bits_ = 0;
};

inline constexpr uint32_t kMaxLocations = 32;

/// For each location, a mask of its four 32-bit components. A narrower value takes a whole component.
using LocationMasks = std::array<uint8_t, kMaxLocations>;

struct ShaderInfo {
  Stage stage = Stage::kernel;

  // Declared by the module.
  std::array<uint32_t, 3> workgroup_size = {1, 1, 1};
  bool early_fragment_tests = false;
  /// The shader has a per-sample input, used or not, and so runs for each sample.
  bool sample_shading = false;
  uint32_t clip_distance_count = 0;
  uint32_t cull_distance_count = 0;

  // Set as variables are laid out.
  uint32_t shared_bytes = 0;
  /// For each invocation.
  uint32_t scratch_bytes = 0;

  // Set by `gather_info`.
  LocationMasks inputs_read{};
  LocationMasks outputs_written{};
  BuiltinSet builtins_read;
  BuiltinSet builtins_written;
  /// It stores to buffers or images, or uses atomics on them.
  bool writes_memory = false;
  /// It has `demote` or `terminate`.
  bool discards = false;

  /// Of a kernel: the invocation count of every call where that is fixed, and 0 where it is not.
  uint32_t invocation_count = 0;
  /// Of a kernel: the caller pads its work to a multiple of this many invocations. Lanes are then known to be all on.
  uint32_t invocation_multiple = 1;
};

}  // namespace tachylite::ir

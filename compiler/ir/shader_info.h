// What is known of a shader besides its code. This is all of the IR that the runtime and the ICD need to see.
#pragma once

#include <array>
#include <cstdint>

namespace tachylite::ir {

/// A `kernel` has no stage left in it: see hw/abi/kernel.h.
enum class Stage : uint8_t {
  kernel,
  compute,
  vertex,
  tess_control,
  tess_evaluation,
  geometry,
  fragment,
  task,
  mesh,
  ray_generation,
  intersection,
  any_hit,
  closest_hit,
  miss,
  callable
};

constexpr bool is_ray_stage(Stage stage) { return stage >= Stage::ray_generation; }

enum class Builtin : uint8_t {
#define TL_BUILTIN(name, spirv) name,
#include "compiler/ir/builtins.inc"
#undef TL_BUILTIN
};

class BuiltinSet {
 public:
  bool has(Builtin builtin) const { return (bits_[word(builtin)] & bit(builtin)) != 0; }
  void add(Builtin builtin) { bits_[word(builtin)] |= bit(builtin); }

 private:
  static unsigned word(Builtin builtin) { return static_cast<unsigned>(builtin) / 64; }
  static uint64_t bit(Builtin builtin) { return uint64_t{1} << static_cast<unsigned>(builtin) % 64; }

  std::array<uint64_t, 2> bits_{};
};

inline constexpr uint32_t kMaxLocations = 32;

/// For each location, a mask of its four 32-bit components. A narrower value takes a whole component.
using LocationMasks = std::array<uint8_t, kMaxLocations>;

/// The records that a shader can reach: a vertex's, or a patch's. A mesh shader's `patch_output`s are its primitives'.
enum class Record : uint8_t { input, patch_input, output, patch_output };
/// A record's words are numbered four to a location. The built-ins' follow; see passes/io_locations.h.
inline constexpr uint32_t kRecordWords = (kMaxLocations + 9) * 4;
/// A mask of each four words.
using RecordMasks = std::array<uint8_t, kRecordWords / 4>;

inline constexpr uint32_t kMaxStreams = 4;
inline constexpr uint32_t kMaxFeedbackBuffers = 4;

/// What transform feedback writes.
struct FeedbackLayout {
  struct Place {
    /// One more than the buffer's number, and 0 for a word that is not captured.
    uint16_t buffer = 0;
    uint16_t offset_bytes = 0;
  };
  /// By a record's words.
  std::array<Place, kRecordWords> places{};
  /// 0 for a buffer that gets nothing.
  std::array<uint32_t, kMaxFeedbackBuffers> stride_bytes{};
  std::array<uint32_t, kMaxFeedbackBuffers> streams{};
};

/// Either tessellation stage may declare these.
enum class TessDomain : uint8_t { unspecified, triangles, quads, isolines };
enum class TessSpacing : uint8_t { unspecified, equal, fractional_even, fractional_odd };
enum class TessWinding : uint8_t { unspecified, clockwise, anticlockwise };

struct ShaderInfo {
  Stage stage = Stage::kernel;

  // Declared by the module.
  std::array<uint32_t, 3> workgroup_size = {1, 1, 1};
  /// A compute shader that is an OpenCL kernel: its pointers are integers until `lower_kernel_pointers`.
  bool opencl = false;
  bool early_fragment_tests = false;
  /// The shader has a per-sample input, used or not, and so runs for each sample.
  bool sample_shading = false;
  uint32_t clip_distance_count = 0;
  uint32_t cull_distance_count = 0;
  /// Of a geometry shader's primitive.
  uint32_t input_vertices = 0;
  /// Those of a control shader's patch, or the most that a geometry or mesh shader makes.
  uint32_t output_vertices = 0;
  uint32_t output_primitives = 0;
  /// 1 for points, 2 for lines and 3 for triangles.
  uint32_t output_corners = 0;
  uint32_t geometry_invocations = 1;
  TessDomain domain = TessDomain::unspecified;
  TessSpacing spacing = TessSpacing::unspecified;
  TessWinding winding = TessWinding::unspecified;
  bool point_mode = false;
  FeedbackLayout feedback;

  /// The pipeline's choice, or 0. It overrules the target's own size: see `compiler::options_for`.
  uint32_t required_subgroup_size = 0;

  // Set as variables are laid out.
  uint32_t shared_bytes = 0;
  uint32_t task_payload_bytes = 0;
  /// For each invocation.
  uint32_t scratch_bytes = 0;

  // Set by `gather_info`.
  LocationMasks inputs_read{};
  LocationMasks outputs_written{};
  /// By Record: the words that are read or written.
  std::array<RecordMasks, 4> records_used{};
  BuiltinSet builtins_read;
  BuiltinSet builtins_written;
  /// It stores to buffers or images, or uses atomics on them.
  bool writes_memory = false;
  /// It has `demote` or `terminate`.
  bool discards = false;
  /// Its invocations wait for others outside their subgroup.
  bool has_barrier = false;
  /// A bit for each stream that it emits vertices to.
  uint8_t streams_used = 0;

  /// Its number in the device's probes::Catalog; 0 if it is not there.
  uint32_t catalog_entry = 0;

  /// Of a kernel: the invocation count of every call where that is fixed, and 0 where it is not.
  uint32_t invocation_count = 0;
  /// Of a kernel: the caller pads its work to a multiple of this many invocations. Lanes are then known to be all on.
  uint32_t invocation_multiple = 1;
};

}  // namespace tachylite::ir

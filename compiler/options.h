#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "base/debug_settings.h"

namespace tachylite::probes {
class Catalog;
}

namespace tachylite::compiler {

/// How a pointer is held once `lower_explicit_io` has run.
enum class AddressFormat : uint8_t {
  /// Bytes into the workgroup's, the invocation's or the shader's own memory.
  offset32,
  /// A device address, with no check against the buffer's size.
  global64,
  /// A device address, a size and an offset.
  bounded,
  /// Which buffer descriptor, and an offset. The descriptor is read at each access.
  index_offset,
  /// The same, in one u64.
  index_offset_packed,
};

/// What the target guarantees of the lanes of one subgroup.
struct DivergenceAssumptions {
  bool view_index_uniform = true;
  /// Flat inputs are then uniform.
  bool one_primitive = false;
  bool one_patch_in_control = false;
  bool one_patch_in_evaluation = false;
  /// False where several subgroups run as one, so that what each agrees on may still differ between lanes.
  bool subgroups_run_alone = true;
};

/// Where a fragment's position and layer come from: these input locations, or else the system values.
struct InputAttachmentOptions {
  std::optional<uint32_t> position_location;
  std::optional<uint32_t> layer_location;
};

/// What `lower_subgroups` expands, besides what no back end has.
struct SubgroupLowering {
  /// Into ballots.
  bool votes = false;
  /// Into shuffles.
  bool quads = false;
  /// Booleans are read from other lanes through ballots.
  bool boolean_shuffles = false;
  /// 64-bit values are read from other lanes in halves.
  bool wide_shuffles = false;
};

/// The operations on doubles that `lower_doubles` expands.
struct DoubleLowering {
  bool divide = false;
  bool square_root = false;
  bool truncate = false;
  bool floor = false;
  bool ceil = false;
  bool round_even = false;
};

/// The operations on 64-bit integers that `lower_int64` expands into operations on their halves.
struct Int64Lowering {
  /// Subtraction, negation and absolute values too.
  bool add = false;
  bool multiply = false;
  bool multiply_high = false;
  /// Remainders too.
  bool divide = false;
  bool compare = false;
  bool min_max = false;
  bool logic = false;
  bool shift = false;
  /// Counting, finding and reversing bits.
  bool bit_scan = false;
};

/// Where `lower_shader_calls` keeps what lives across a call.
struct ShaderCallOptions {
  /// `offset32` is scratch memory; `global64` is the memory at `stack_address`.
  AddressFormat address_format = AddressFormat::offset32;
  /// In bytes, a power of two: what a shader's stack size is a multiple of.
  uint32_t stack_alignment = 16;
};

/// All that the shared passes know of a target.
struct CompilerOptions {
  uint32_t subgroup_size = 8;
  DivergenceAssumptions divergence;

  /// Of uniform and storage buffers.
  AddressFormat buffer_format = AddressFormat::bounded;
  /// A local array that is indexed at run time stays in registers if each access chooses among this many places.
  uint32_t max_selected_elements = 4;

  bool zero_based_vertex_index = false;
  /// Cull distances follow the clip distances, in one array.
  bool combine_clip_cull_distances = false;
  InputAttachmentOptions input_attachments;
  /// The back end takes `image_size`, with its descriptor's address.
  bool has_image_size = false;
  /// That query may report no layers for an array of one.
  bool clamp_image_array_sizes = false;
  /// Where the target's API lacks them: the base vertex and instance and the view are always read from a buffer, and
  /// never taken to be zero.
  bool draw_parameters = false;
  /// Negates the position's y, for an API whose y points up.
  bool flip_y = false;

  /// The back end has instructions for what `allow_native_math` marks, so shaders' results are not the host's bits.
  bool native_math = false;

  SubgroupLowering lower_subgroups;
  DoubleLowering lower_doubles;
  Int64Lowering lower_int64;
  ShaderCallOptions shader_calls;

  DebugSettings debug;
  /// Says which probes shaders get, and lists them. Without one they get none.
  std::shared_ptr<probes::Catalog> catalog;
};

}  // namespace tachylite::compiler

// The passes that lower. Each says whether it changed the shader, and throws an Error for what it cannot lower.
// pass_table.cpp describes each in a line; optimize.h has the passes that optimise.
#pragma once

#include <cstdint>

#include "compiler/passes/storage_set.h"

namespace tachylite::abi {
struct ResourceLayout;
}
namespace tachylite::compiler {
enum class AddressFormat : uint8_t;
struct DoubleLowering;
struct InputAttachmentOptions;
struct Int64Lowering;
struct ShaderCallOptions;
struct SubgroupLowering;
}  // namespace tachylite::compiler
namespace tachylite::ir {
class Shader;
struct ShaderInfo;
}  // namespace tachylite::ir

namespace tachylite::passes {

// ---- Functions and variables

bool convert_to_lcssa(ir::Shader& shader);
/// Shared variables must have been laid out.
bool lower_variable_initializers(ir::Shader& shader, StorageSet storages);
bool lower_returns(ir::Shader& shader);
/// Returns must have been lowered.
bool inline_functions(ir::Shader& shader);
/// Functions must have been inlined. With a format that has no addresses, a pointer from elsewhere is refused.
bool lower_kernel_pointers(ir::Shader& shader, compiler::AddressFormat buffer_format);
bool opt_deref(ir::Shader& shader);
bool split_var_copies(ir::Shader& shader);
bool lower_var_copies(ir::Shader& shader);
bool split_per_member_structs(ir::Shader& shader);
bool remove_dead_variables(ir::Shader& shader);
/// Does nothing before inlining.
bool lower_global_vars_to_local(ir::Shader& shader);
bool lower_vars_to_ssa(ir::Shader& shader);
/// Leaves a variable alone if any access to it could reach more than `max_places` places.
bool lower_indirect_derefs(ir::Shader& shader, StorageSet storages, uint32_t max_places);
bool opt_large_constants(ir::Shader& shader);

// ---- Inputs and outputs

/// Returns must have been lowered.
bool lower_io_to_temporaries(ir::Shader& shader);
/// Indices must be constants, and copies have been lowered.
bool lower_io(ir::Shader& shader);
/// Copies must have been lowered.
bool lower_records(ir::Shader& shader);
bool lower_io_to_vector(ir::Shader& shader);
bool lower_input_attachments(ir::Shader& shader, const compiler::InputAttachmentOptions& options);
bool propagate_invariant(ir::Shader& shader);
bool lower_clip_cull_distance_arrays(ir::Shader& shader);
bool lower_gs_intrinsics(ir::Shader& shader);
bool lower_discard_to_demote(ir::Shader& shader);
/// Drops the outputs that the next stage does not read.
bool remove_unused_varyings(ir::Shader& shader, const ir::ShaderInfo& next_stage);
bool gather_info(ir::Shader& shader);

// ---- System values

bool lower_system_values(ir::Shader& shader, bool zero_based_vertex_index);
bool lower_compute_system_values(ir::Shader& shader, uint32_t subgroup_size);
bool lower_workgroup_size(ir::Shader& shader);

// ---- Memory

struct SizeAndAlignment {
  uint32_t size_bytes = 0;
  uint32_t alignment_bytes = 1;
};
/// Gives the room that a scalar or vector takes in memory.
using ValueLayout = SizeAndAlignment (*)(ir::Type type);
/// Vectors are aligned as their components are.
SizeAndAlignment scalar_layout(ir::Type type);

/// Up to the end of the last scalar, in a type that has its layout.
uint32_t extent_bytes(const ir::DataType& type);

/// For function, shared and constant storage. Variables that have an `offset` are laid out already.
bool lower_vars_to_explicit_types(ir::Shader& shader, StorageSet storages, ValueLayout layout_of);
/// `format` is for uniform and storage buffers; each other storage has only one that suits it. Functions must have
/// been inlined, copies lowered, and variables laid out. Without a layout, one is made up.
bool lower_explicit_io(ir::Shader& shader, StorageSet storages, compiler::AddressFormat format,
                       const abi::ResourceLayout* layout);
bool lower_image_handles(ir::Shader& shader, const abi::ResourceLayout* layout);
bool lower_descriptors(ir::Shader& shader);

// ---- Ray pipelines

/// Follows `lower_subgroups`, and comes before any optimisation.
bool lower_ray_shader(ir::Shader& shader);
/// Afterwards function N resumes after the calls whose `index` is N, and `scratch_bytes` is the size of the stack,
/// which must last from one function to the next. Variables must have been lowered.
bool lower_shader_calls(ir::Shader& shader, const compiler::ShaderCallOptions& options);
bool opt_call_data_stores(ir::Shader& shader);
bool opt_call_data(ir::Shader& shader);

// ---- Arithmetic, textures and subgroups

bool lower_doubles(ir::Shader& shader, const compiler::DoubleLowering& options);
bool lower_int64(ir::Shader& shader, const compiler::Int64Lowering& options);
bool lower_frexp(ir::Shader& shader);
/// Marks as `approximate` the quotients, roots, minima, maxima and elementary functions of 32-bit floats that are not
/// `exact`. A quotient becomes a product with a reciprocal, and a power an exponential of a logarithm.
bool allow_native_math(ir::Shader& shader);
bool lower_flrp(ir::Shader& shader);
bool lower_transcendentals(ir::Shader& shader);
bool lower_tex(ir::Shader& shader);
bool clamp_image_array_sizes(ir::Shader& shader);
/// Handles must be descriptors, with their copies propagated.
bool lower_ycbcr_textures(ir::Shader& shader, const abi::ResourceLayout* layout);
bool lower_derivatives(ir::Shader& shader);
/// A `subgroup_size` of 0 is known only as the shader runs: the size and the lane then stay built-ins.
bool lower_subgroups(ir::Shader& shader, uint32_t subgroup_size, const compiler::SubgroupLowering& options);

}  // namespace tachylite::passes

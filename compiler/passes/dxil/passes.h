// The passes that DXIL needs beyond the shared ones, in the order of backends/dxil/lower.cpp. Each says whether it
// changed the shader, and throws an Error for what DXIL cannot express.
#pragma once

#include <cstdint>
#include <span>

#include "compiler/ir/shader_info.h"

namespace tachylite::ir {
class Shader;
}

namespace tachylite::passes {

// ---- Inputs, outputs and system values

/// Direct3D has no system value for these.
inline constexpr ir::Builtin kDrawParameters[] = {ir::Builtin::base_vertex, ir::Builtin::base_instance,
                                                  ir::Builtin::draw_index, ir::Builtin::view_index};

bool lower_io_to_scalar(ir::Shader& shader);
bool lower_system_values_to_zero(ir::Shader& shader, std::span<const ir::Builtin> chosen);
/// The inputs have a `builtin` in place of a location. The vertex index must be zero-based already.
bool lower_system_values_to_inputs(ir::Shader& shader);
/// The workgroup count is at byte 0 of the `runtime_data` buffer, and kDrawParameters follow from byte 16.
bool lower_system_values_to_buffer(ir::Shader& shader);
bool lower_builtins_to_outputs(ir::Shader& shader, bool flip_y);
bool lower_boolean_inputs(ir::Shader& shader);
bool lower_narrow_io(ir::Shader& shader);
/// Leaves a local variable.
bool lower_helper_invocation(ir::Shader& shader);

// ---- Resources and memory

bool split_combined_samplers(ir::Shader& shader);
/// Samplers must have been split. A buffer is then a cast of its handle, to be lowered in the `global64` format.
bool lower_bindings(ir::Shader& shader);
/// Afterwards each access names a `resource_handle` itself, and nothing else uses one.
bool lower_buffer_pointers(ir::Shader& shader);
/// Follows `lower_buffer_pointers`. A uniform buffer is then read in aligned rows of four words; a storage buffer in
/// up to four words or 16-bit integers; and other memory a word at a time. Atomics are on 32-bit integers.
bool lower_memory_to_words(ir::Shader& shader);
bool lower_image_operations(ir::Shader& shader);

// ---- Waves and arithmetic

/// Follows `lower_subgroups`, with the size left open.
bool lower_wave_operations(ir::Shader& shader);
/// Keeps sines, cosines, and exponentials and logarithms in base two.
bool lower_missing_arithmetic(ir::Shader& shader);
/// Afterwards 8-bit and 16-bit integers are only converted to and from other integers, selected and passed on; and
/// half floats are converted only to and from floats.
bool lower_narrow_arithmetic(ir::Shader& shader);

}  // namespace tachylite::passes

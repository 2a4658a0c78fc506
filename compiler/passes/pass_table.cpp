// Every pass that can be run by name.
#include "compiler/ir/shader_info.h"
#include "compiler/options.h"
#include "compiler/passes/dxil/passes.h"
#include "compiler/passes/optimize.h"
#include "compiler/passes/pass_manager.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Storage;

// By name, a pass that takes storages works on all that it can.
constexpr StorageSet kInitialized = {Storage::function, Storage::global, Storage::output, Storage::shared};
constexpr StorageSet kLaidOut = {Storage::function, Storage::shared, Storage::constant};
constexpr StorageSet kInMemory = {Storage::function,      Storage::shared,         Storage::constant,
                                  Storage::physical,      Storage::uniform_buffer, Storage::push_constant,
                                  Storage::storage_buffer};

/// A row whose pass takes the shader, and then any further arguments, which may read `options` and `layout`.
#define TL_PASS(name, description, ...)                                     \
  {#name, description, [](ir::Shader& shader, const PassContext& context) { \
     [[maybe_unused]] const auto& [options, layout] = context;              \
     return name(shader __VA_OPT__(, ) __VA_ARGS__);                        \
   }}

constexpr Pass kPasses[] = {
    // Functions and variables
    TL_PASS(convert_to_lcssa, "Makes each value that is used after its construct a result of that construct"),
    TL_PASS(lower_variable_initializers, "Turns initialisers into copies, and clears shared memory", kInitialized),
    TL_PASS(lower_returns, "Leaves each function one return, at its end"),
    TL_PASS(inline_functions, "Inlines every call, and keeps only the entry point"),
    TL_PASS(lower_kernel_pointers, "Turns an OpenCL kernel's pointers into references to its buffers and variables",
            options.buffer_format),
    TL_PASS(opt_deref, "Simplifies casts and pointer steps, and folds loads from tables"),
    TL_PASS(split_var_copies, "Turns a copy of a structure into copies of its members"),
    TL_PASS(lower_var_copies, "Turns copies into loads and stores"),
    TL_PASS(split_per_member_structs, "Gives each member of a structure variable a variable of its own"),
    TL_PASS(remove_dead_variables, "Removes variables that nothing reads, and the stores to them"),
    TL_PASS(lower_global_vars_to_local, "Gives function storage to globals, once there is one function"),
    TL_PASS(lower_vars_to_ssa, "Turns local variables that are reached at fixed places into values"),
    TL_PASS(lower_indirect_derefs, "Turns run-time indices into small local arrays into selections",
            {Storage::function}, options.max_selected_elements),
    TL_PASS(opt_large_constants, "Moves arrays that only ever hold constants to the data section"),

    // Inputs and outputs
    TL_PASS(lower_io_to_temporaries, "Keeps outputs in temporaries until the shader ends or emits a vertex"),
    TL_PASS(lower_io, "Turns input and output variables into locations, components and built-ins"),
    TL_PASS(lower_records, "Turns the inputs and outputs that invocations share into words of records"),
    TL_PASS(lower_io_to_vector, "Joins the accesses to neighbouring components of a location"),
    TL_PASS(lower_input_attachments, "Reads input attachments as images, at the fragment's position and layer",
            options.input_attachments),
    TL_PASS(propagate_invariant, "Marks exact all arithmetic that an invariant output depends on"),
    TL_PASS(lower_clip_cull_distance_arrays, "Puts the cull distances after the clip distances, in one array"),
    TL_PASS(lower_gs_intrinsics, "Counts the vertices that a geometry shader emits to each stream"),
    TL_PASS(lower_discard_to_demote, "Keeps discarded fragments as helpers for the derivatives that follow"),
    TL_PASS(remove_unused_varyings, "Drops the outputs that the next stage does not read: by name, all of them", {}),
    TL_PASS(gather_info, "Records the inputs, outputs and side effects that the shader has"),

    // System values
    TL_PASS(lower_system_values, "Resolves the device index, helper status and, by option, the vertex index",
            options.zero_based_vertex_index),
    TL_PASS(lower_compute_system_values, "Computes a compute shader's ids from its workgroup id and local index",
            options.subgroup_size),
    TL_PASS(lower_workgroup_size, "Turns the workgroup size into a constant"),

    // Memory
    TL_PASS(lower_vars_to_explicit_types, "Lays out shared, local and constant variables", kLaidOut, scalar_layout),
    TL_PASS(lower_explicit_io, "Turns references into addresses, and accesses into loads, stores and atomics",
            kInMemory, options.buffer_format, layout),
    TL_PASS(lower_image_handles, "Turns image and sampler variables into descriptors", layout),
    TL_PASS(lower_descriptors, "Turns descriptors into addresses"),

    // Ray pipelines
    TL_PASS(lower_ray_shader, "Ends a shader at a verdict, and marks what a shader call may change"),
    TL_PASS(lower_shader_calls,
            "Splits a shader at each trace, callable call and reported hit, and spills what lives on",
            options.shader_calls),
    TL_PASS(opt_call_data_stores, "Removes stores of payload words that are undefined or unchanged"),
    TL_PASS(opt_call_data, "Joins the accesses to neighbouring words of a payload"),

    // Arithmetic, textures and subgroups
    TL_PASS(lower_doubles, "Expands the operations on doubles that the target lacks", options.lower_doubles),
    TL_PASS(lower_int64, "Expands the 64-bit integer operations that the target lacks", options.lower_int64),
    TL_PASS(lower_frexp, "Takes floats apart with integer arithmetic"),
    TL_PASS(allow_native_math, "Marks the float operations for which the hardware's own instructions will do"),
    TL_PASS(lower_flrp, "Expands linear interpolation"),
    TL_PASS(lower_transcendentals, "Expands sines, exponentials, logarithms and powers into polynomials"),
    TL_PASS(lower_tex, "Expands projection, and gathers with four offsets"),
    TL_PASS(clamp_image_array_sizes, "Gives an array image at least one layer, unless its descriptor is null"),
    TL_PASS(lower_ycbcr_textures, "Samples each plane of an image that has a Y'CbCr conversion, and converts", layout),
    TL_PASS(lower_derivatives, "Turns derivatives into differences within a quad"),
    TL_PASS(lower_subgroups, "Expands subgroup masks, elections, relative shuffles and, by option, votes and quads",
            options.subgroup_size, options.lower_subgroups),

    // For DXIL
    TL_PASS(lower_system_values_to_zero, "Makes chosen system values zero: by name, the draw parameters",
            kDrawParameters),
    TL_PASS(lower_io_to_scalar, "Reads inputs and writes outputs a component at a time"),
    TL_PASS(lower_system_values_to_inputs, "Reads as inputs the system values that Direct3D has in a signature"),
    TL_PASS(lower_system_values_to_buffer, "Reads the workgroup count and the draw parameters from a buffer"),
    TL_PASS(lower_builtins_to_outputs, "Writes built-ins as outputs, and drops the point size", options.flip_y),
    TL_PASS(lower_boolean_inputs, "Reads boolean inputs as words"),
    TL_PASS(lower_narrow_io, "Passes 8-bit and 16-bit inputs and outputs in 32 bits"),
    TL_PASS(lower_helper_invocation, "Tells helpers by their coverage, and by whether they were demoted"),
    TL_PASS(split_combined_samplers, "Gives a combined image and sampler a variable for each"),
    TL_PASS(lower_bindings, "Turns resource variables into handles that name a set and a binding"),
    TL_PASS(lower_buffer_pointers, "Turns pointers into a buffer's index and an offset, and branches on the index"),
    TL_PASS(lower_memory_to_words, "Moves memory in words, and uniform buffers in rows; expands float atomics"),
    TL_PASS(lower_image_operations, "Fits offsets, depth comparisons, integer images and cubes to shader model 6.0"),
    TL_PASS(lower_wave_operations, "Expands clustered reductions, and the scans that DXIL lacks"),
    TL_PASS(lower_missing_arithmetic, "Expands high products, saturation, powers and the like"),
    TL_PASS(lower_narrow_arithmetic, "Computes with 8-bit and 16-bit integers in 32 bits"),

    // Optimisations
    TL_PASS(lower_alu_to_scalar, "Splits vector arithmetic, subgroup operations, results and parameters into scalars"),
    TL_PASS(lower_load_const_to_scalar, "Splits vector constants into scalars"),
    TL_PASS(contract_multiply_add, "Fuses sums of products that are not exact"),
    TL_PASS(copy_prop, "Replaces moves, parts of known vectors, and results and parameters that have one value"),
    TL_PASS(opt_constant_folding, "Computes what has only constant operands"),
    TL_PASS(opt_algebraic, "Applies the algebraic rules that keep every bit"),
    TL_PASS(opt_instructions, "Propagates copies, folds, applies algebra and drops dead branches, in one walk"),
    TL_PASS(opt_value_numbering, "Merges instructions that compute the same value"),
    TL_PASS(opt_dead_code, "Removes what no side effect needs, and the unused last components of loads"),
    TL_PASS(opt_control_flow, "Removes dead branches and blocks, and turns jumps into nested branches"),
    TL_PASS(opt_if_conversion, "Turns small branches into selections"),
    TL_PASS(opt_loop_invariants, "Moves out of loops what does not change in them"),
    TL_PASS(opt_forward_memory, "Replaces loads with what was last stored or loaded there"),
    TL_PASS(opt_narrow_integers, "Computes in 32 bits the 64-bit integers that fit them, or whose high half is unused"),
    TL_PASS(opt_unroll, "Unrolls small loops that have a constant number of rounds"),
    TL_PASS(optimize, "Runs the optimisations until none finds anything to do", options),
};

#undef TL_PASS

}  // namespace

std::span<const Pass> all_passes() { return kPasses; }

}  // namespace tachylite::passes

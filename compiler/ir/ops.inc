// Every operation but the arithmetic ones. After each: its operands, its attributes in brackets, and its meaning.
// `Many` operands or results means any number.
//
//    name                operands results properties

// ---- Values
TL_OP(const_,             0,    1,    Pure)
TL_OP(undef,              0,    1,    Pure)  // Any value; back ends give zero.
TL_OP(vec,                Many, 1,    Pure)  // scalars...
TL_OP(extract,            1,    1,    Pure)  // vector [index]

// ---- Control flow. A construct gives the values of whichever `exit` names it; lanes that part within it meet again there.
TL_OP(if_,                1,    Many, Construct)   // condition
TL_OP(block,              0,    Many, Construct)
TL_OP(loop,               Many, Many, Construct)   // The first values of its parameters.
TL_OP(exit,               Many, 0,    Terminator)  // Leaves any enclosing construct, with its results.
TL_OP(continue_,          Many, 0,    Terminator)  // Starts the next round of any enclosing loop, with its parameters.
TL_OP(return_,            Many, 0,    Terminator)
TL_OP(unreachable,        0,    0,    Terminator)  // An invocation that gets here all the same just ends.
TL_OP(call,               Many, Many, Reads | Writes | CrossLane)

// ---- Variables
TL_OP(deref_var,          0,    1,    Pure)
TL_OP(deref_member,       1,    1,    Pure)  // structure [index]
TL_OP(deref_array,        2,    1,    Pure)  // array or vector, u32 index [non_uniform]
TL_OP(deref_offset,       2,    1,    Pure)  // element, signed u32 or u64 count [offset: the stride in bytes]
TL_OP(deref_cast,         1,    1,    Pure)  // A ref, or a u64 device address, as a ref to something else. [align]
TL_OP(deref_address,      1,    1,    Pure)  // ref: a u64 that compares and subtracts as its address does.
TL_OP(deref_length,       1,    1,    Pure)  // A run-time array in a buffer: its length, as a u32.
TL_OP(load_deref,         1,    1,    Reads)           // ref to a scalar, vector or handle [align reorderable coherent]
TL_OP(store_deref,        2,    0,    Writes)          // ref, value [align coherent]
TL_OP(copy_deref,         2,    0,    Reads | Writes)  // to, from: any types of one shape [coherent]
TL_OP(atomic_deref,       Many, 1,    Reads | Writes)  // ref, value, (comparator) [atomic]: the old value
TL_OP(interpolate_deref,  Many, 1,    Pure | CrossLane)  // input, (u32 sample or f32x2 offset) [sampling]

// ---- Inputs and outputs. Components count 32 bits: a narrower value takes a whole one, and 64-bit values have been
// split into u32 halves. Indices are constants. Each output is stored once, at the shader's end.
TL_OP(load_input,         0,    1,    Pure)    // A vertex attribute, or a flat input. [location component]
TL_OP(load_interpolated,  Many, 1,    Pure | CrossLane)  // (sample or offset) [location component interpolation sampling]
TL_OP(store_output,       1,    0,    Writes)  // value [location component index]
TL_OP(load_builtin,       0,    1,    Pure)    // The whole vector, or one element of an array. [builtin index]
TL_OP(store_builtin,      1,    0,    Writes)  // value [builtin index]
TL_OP(emit_vertex,        Many, 0,    Writes)  // (vertices so far) [stream]
TL_OP(end_primitive,      Many, 0,    Writes)  // (vertices so far) [stream]
// What several invocations share lies in records of u32 words; see shader_info.h. The words added are below `extent`.
TL_OP(load_record,        2,    1,    Reads)   // u32 vertex or primitive, u32 words to add [record index extent reorderable]
TL_OP(store_record,       3,    0,    Writes)  // the same, and up to four words
TL_OP(set_mesh_outputs,   2,    0,    Writes)  // u32 vertices, u32 primitives
TL_OP(launch_mesh,        3,    0,    Writes)  // u32 workgroups in x, y and z

// ---- Fragments. A helper is an active lane whose writes do nothing; the fragment stage's lowering sees to that.
TL_OP(demote,             0,    0,    Writes)
TL_OP(terminate,          0,    0,    Terminator)
TL_OP(is_helper,          0,    1,    Reads)
TL_OP(ddx,                1,    1,    Pure | CrossLane)  // value [coarse]
TL_OP(ddy,                1,    1,    Pure | CrossLane)  // value [coarse]

// ---- Ray pipelines. The first three are shader calls. After `lower_shader_calls` each is followed by the shader's end,
// and has [index: the function that resumes after it].
TL_OP(trace_ray,          10,   0,    Reads | Writes | CrossLane)  // structure, flags, cull mask, record offset, record stride, miss index, origin, t min, direction, t max
TL_OP(execute_callable,   1,    0,    Reads | Writes | CrossLane)  // record index
TL_OP(report_intersection, 2,   0,    Reads | Writes | CrossLane)  // t, which is within the ray, and the hit's kind. It sets the verdict.
TL_OP(load_call_data,     0,    1,    Reads)   // u32 words that pass between shaders [area offset]
TL_OP(store_call_data,    1,    0,    Writes)  // value [area offset]
TL_OP(stack_address,      0,    1,    Pure)    // The u64 address of the memory that the invocation keeps across shader calls.

// ---- Resources, for a target that binds them by number and keeps their addresses to itself. A buffer's handle also
// points to its first byte.
TL_OP(resource_handle,    1,    1,    Pure)  // u32 element [resource set binding extent size non_uniform, an image's type]: a u64
TL_OP(buffer_size,        1,    1,    Reads)   // u64 pointer: the u32 bytes from there to its buffer's end [reorderable]

// ---- Images. All have [dimension arrayed multisampled operands]; see image_access.h. Texels have four components.
TL_OP(descriptor,         1,    1,    Pure)  // u32 bytes to add [set offset]: the u64 address of a descriptor, its handle
TL_OP(image_sample,       Many, 1,    Pure | CrossLane)  // Takes derivatives unless it has a lod or gradients. With `compare`, a scalar.
TL_OP(image_gather,       Many, 1,    Pure)  // [component]
TL_OP(image_fetch,        Many, 1,    Pure)  // From a sampled image or a uniform texel buffer.
TL_OP(image_load,         Many, 1,    Reads)   // From a storage image, storage texel buffer or input attachment. [reorderable coherent]
TL_OP(image_store,        Many, 0,    Writes)
TL_OP(image_atomic,       Many, 1,    Reads | Writes)  // [atomic]
TL_OP(image_size,         Many, 1,    Pure)  // One component for each dimension (two for a cube), then the layers or cubes.
TL_OP(image_levels,       Many, 1,    Pure)
TL_OP(image_samples,      Many, 1,    Pure)
TL_OP(image_lod,          Many, 1,    Pure | CrossLane)  // The level that would be read, and the computed lod.

// ---- Memory. Offsets are u32 bytes, added without wrapping to a u64 base. Components are packed; none is a boolean.
// A store's or atomic's value follows the address, and an atomic's comparator follows that.
// All take [align reorderable coherent], and atomics [atomic].
TL_OP(load_memory,        2,    1,    Reads)   // base, offset: the driver's own addresses, unchecked; the base itself is readable [any_lane]
TL_OP(store_memory,       3,    0,    Writes)
TL_OP(atomic_memory,      Many, 1,    Reads | Writes)
TL_OP(load_buffer,        3,    1,    Reads)   // base, offset, u32 size: unless wholly within the size, a load gives zero and a store does nothing
TL_OP(store_buffer,       4,    0,    Writes)
TL_OP(atomic_buffer,      Many, 1,    Reads | Writes)
TL_OP(load_physical,      2,    1,    Reads)   // base, offset: outside device memory, a fault
TL_OP(store_physical,     3,    0,    Writes)
TL_OP(atomic_physical,    Many, 1,    Reads | Writes)
TL_OP(load_shared,        1,    1,    Reads)   // offset: stays within the workgroup's memory, whatever it is
TL_OP(store_shared,       2,    0,    Writes)
TL_OP(atomic_shared,      Many, 1,    Reads | Writes)
TL_OP(load_scratch,       1,    1,    Reads)   // offset: likewise, in the invocation's. A place keeps one scalar size.
TL_OP(store_scratch,      2,    0,    Writes)
TL_OP(load_constant,      1,    1,    Pure)    // offset: likewise, in the data section
TL_OP(memory_barrier,     0,    0,    Reads | Writes)  // [scope]
TL_OP(barrier,            0,    0,    Reads | Writes | CrossLane)  // Waits for the scope's invocations, and orders their memory. [scope]

// ---- Subgroups. Only active lanes take part; a value read from an inactive lane is any value. A reduction
// combines lanes 1 apart, then 2, and so on, as does a scan; inactive lanes give the identity, as do NaNs to fmin and fmax.
TL_OP(ballot,             1,    1,    Pure | CrossLane)  // condition: a u64, with a bit for each lane
TL_OP(vote_any,           1,    1,    Pure | CrossLane)
TL_OP(vote_all,           1,    1,    Pure | CrossLane)
TL_OP(read_first,         1,    1,    Pure | CrossLane)
TL_OP(shuffle,            2,    1,    Pure | CrossLane)  // value, u32 lane (modulo the subgroup size)
TL_OP(quad_swizzle,       1,    1,    Pure | CrossLane)  // value [pattern]
TL_OP(reduce,             1,    1,    Pure | CrossLane)  // value [operation cluster]
TL_OP(inclusive_scan,     1,    1,    Pure | CrossLane)  // value [operation]
TL_OP(exclusive_scan,     1,    1,    Pure | CrossLane)  // value [operation]
// `lower_subgroups` expands these.
TL_OP(elect,              0,    1,    Pure | CrossLane)
TL_OP(vote_equal,         1,    1,    Pure | CrossLane)
TL_OP(read_lane,          2,    1,    Pure | CrossLane)  // value, u32 lane that all agree on
TL_OP(shuffle_xor,        2,    1,    Pure | CrossLane)
TL_OP(shuffle_up,         2,    1,    Pure | CrossLane)
TL_OP(shuffle_down,       2,    1,    Pure | CrossLane)
TL_OP(quad_broadcast,     2,    1,    Pure | CrossLane)  // value, u32 lane of the quad

// ---- Kernels; see hw/abi/kernel.h. A subgroup is a run of indices that starts at a multiple of its size.
TL_OP(invocation_index,   0,    1,    Pure)
TL_OP(kernel_argument,    0,    1,    Pure)  // [index: a KernelArgument], as a u64
TL_OP(any_in_batch,       1,    1,    Pure | CrossLane)  // condition: true if it is in any lane, and perhaps otherwise. Always uniform.
TL_OP(exchange_address,   0,    1,    Pure)  // The u64 address of the subgroup's exchange memory.
TL_OP(probe,              Many, Many, Reads | Writes | CrossLane)  // values... [index: its site]: shows them to the inspector, which may answer with a u32
TL_OP(call_unit,          0,    0,    Reads | Writes | CrossLane)  // [unit]

// The named constants that instructions, variables and structure members carry. One that is absent reads as zero.
// The second column spells its values in text: Number, Flag, OpName, BuiltinName, or the names in order.

// Instructions
TL_ATTRIBUTE(exact,         Flag)    // Not to be contracted or rewritten inexactly.
TL_ATTRIBUTE(approximate,   Flag)    // The hardware's own instruction will do: see `allow_native_math`.
TL_ATTRIBUTE(index,         Number)  // A member, a kernel argument, or an output's dual-source index.
TL_ATTRIBUTE(align,         Number)  // Bytes that the address is a multiple of.
TL_ATTRIBUTE(reorderable,   Flag)    // Nothing writes this memory while the shader runs.
TL_ATTRIBUTE(coherent,      Flag)    // Others may write it at any time: never merged, moved or removed.
TL_ATTRIBUTE(any_lane,      Flag)    // The address is valid in inactive lanes too, and outside the enclosing `if`.
TL_ATTRIBUTE(atomic,        "iadd umin umax imin imax iand ior ixor exchange compare_exchange fadd fmin fmax")
TL_ATTRIBUTE(operation,     OpName)  // What a reduction or scan combines with.
TL_ATTRIBUTE(cluster,       Number)  // The lanes in each cluster of a reduction; 0 is the whole subgroup.
TL_ATTRIBUTE(pattern,       Number)  // Two bits for each lane of a quad: the lane that it reads.
TL_ATTRIBUTE(coarse,        Flag)
TL_ATTRIBUTE(scope,         "subgroup workgroup device")
TL_ATTRIBUTE(unit,          "image traversal clock probe")
TL_ATTRIBUTE(area,          "incoming outgoing attributes verdict t_max stack")
TL_ATTRIBUTE(stream,        Number)

// Images
TL_ATTRIBUTE(dimension,     "d1 d2 d3 cube buffer subpass")
TL_ATTRIBUTE(arrayed,       Flag)
TL_ATTRIBUTE(multisampled,  Flag)
TL_ATTRIBUTE(operands,      Number)  // A bit for each ImageOperand present.

// Inputs, outputs and resources
TL_ATTRIBUTE(location,      Number)
TL_ATTRIBUTE(component,     Number)
TL_ATTRIBUTE(builtin,       BuiltinName)
TL_ATTRIBUTE(interpolation, "smooth flat noperspective")
TL_ATTRIBUTE(sampling,      "center centroid sample at_sample at_offset")
TL_ATTRIBUTE(patch,         Flag)    // It belongs to a whole patch, or to one primitive of a mesh.
TL_ATTRIBUTE(record,        "input patch_input output patch_output")
TL_ATTRIBUTE(extent,        Number)
TL_ATTRIBUTE(invariant,     Flag)
TL_ATTRIBUTE(set,           Number)
TL_ATTRIBUTE(binding,       Number)
TL_ATTRIBUTE(offset,        Number)  // Bytes: of a member, of a laid-out variable, or of a descriptor in its set.
TL_ATTRIBUTE(non_uniform,   Flag)
TL_ATTRIBUTE(resource,      "sampled_image storage_image sampler uniform_buffer storage_buffer push_constants runtime_data")
TL_ATTRIBUTE(numeric,       "float uint sint unorm snorm")  // What an image's texels, or an input's or output's values, are.
TL_ATTRIBUTE(channels,      Number)  // Of a storage image's format; 0 unless they are 32 bits wide.
TL_ATTRIBUTE(size,          Number)  // Bytes of a uniform buffer.

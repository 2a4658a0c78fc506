// What guest.cpp binds.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_nonuniform_qualifier : require

layout(binding = 0) buffer Words { uint words[]; };  // 1,024 zeros
layout(binding = 1, r32ui) uniform uimage2D picture;  // 8 by 4
layout(binding = 2) readonly buffer SameWords { uint same_words[]; };
layout(binding = 3) coherent buffer Spare { uint spare[]; };
layout(set = 1, binding = 0) buffer Whole { uint values[]; } whole[2];
layout(set = 1, binding = 1) buffer Partial { uint values[]; } partial[2];
layout(set = 1, binding = 2, r32ui) uniform uimage2D partial_pictures[2];

layout(buffer_reference) buffer Pointer { uint values[]; };
layout(push_constant) uniform Addresses { Pointer living, freed; };

// The two sides of a fault.
#ifdef FIXED
#define WRONG_OR(wrong, right) right
#else
#define WRONG_OR(wrong, right) wrong
#endif

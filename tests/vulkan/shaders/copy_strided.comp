#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x = 32) in;
layout(binding = 1) readonly buffer Source { uint source[]; };
layout(push_constant) uniform Constants { int first, stride; };

void main() { words[gl_GlobalInvocationID.x] = source[first + stride * int(gl_GlobalInvocationID.x)] + 1; }

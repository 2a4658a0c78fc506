#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x = 1) in;
layout(binding = 3) readonly buffer Source { uint value; } sources[3];

void main() { words[gl_WorkGroupID.x] = sources[gl_WorkGroupID.x].value; }

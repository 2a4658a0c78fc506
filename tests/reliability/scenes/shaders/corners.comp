#version 460
#extension GL_GOOGLE_include_directive : require
#include "random.glsl"
layout(local_size_x = 3) in;
layout(binding = 0) buffer Corners { vec4 corners[]; };

void main() { corners[gl_GlobalInvocationID.x].xyz = point(gl_WorkGroupID.x) + 0.3 * point(gl_GlobalInvocationID.x + 900); }

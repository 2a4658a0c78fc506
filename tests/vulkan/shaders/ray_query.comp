#version 460
#extension GL_EXT_ray_query : require
#extension GL_GOOGLE_include_directive : require
#include "ray_query.glsl"
layout(local_size_x = 20) in;

void main() { query_column(gl_GlobalInvocationID.x); }

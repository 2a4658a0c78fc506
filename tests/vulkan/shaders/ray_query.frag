#version 460
#extension GL_EXT_ray_query : require
#extension GL_GOOGLE_include_directive : require
#include "ray_query.glsl"

// The target is one pixel high, so half of each quad are helpers.
void main() { query_column(uint(gl_FragCoord.x)); }

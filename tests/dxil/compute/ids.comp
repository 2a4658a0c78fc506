#version 460
#extension GL_GOOGLE_include_directive : require
#define OWN_SIZE
#include "common.glsl"

layout(local_size_x = 4, local_size_y = 3, local_size_z = 2) in;

void main() {
  put(uvec4(gl_GlobalInvocationID, gl_LocalInvocationIndex)); put(uvec4(gl_LocalInvocationID, 0));
  put(uvec4(gl_WorkGroupID, 0)); put(uvec4(gl_NumWorkGroups, 0)); put(uvec4(gl_WorkGroupSize, 0));
}

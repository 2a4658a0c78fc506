#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#include "resources.glsl"
layout(local_size_x = 100) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  words[4 * i] = gl_SubgroupSize;
  words[4 * i + 1] = subgroupAdd(i);
  words[4 * i + 2] = subgroupBallotBitCount(subgroupBallot(true));
  words[4 * i + 3] = subgroupInclusiveAdd(i);
}

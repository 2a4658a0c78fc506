#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 128) in;

void main() {
  uint id = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  uint value = id * id % 23, at = id * 8;
  words[at] = gl_SubgroupSize;
  words[at + 1] = subgroupAdd(value);
  words[at + 2] = subgroupShuffleXor(value, 3);
  words[at + 3] = uint(subgroupAny(value == 13));
  if (value % 2 == 1) {
    words[at + 4] = subgroupExclusiveAdd(value);
    words[at + 5] = subgroupBroadcastFirst(value);
    words[at + 6] = subgroupBallot(true).x;
    words[at + 7] = uint(subgroupElect());
  }
}

#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_quad : require
#include "common.glsl"

void main() {
  uint x = word(0), up = subgroupShuffleUp(x, 2);
  put(subgroupShuffle(x, word(1) % gl_SubgroupSize)); put(subgroupShuffleXor(vector(0), 5));
  put(gl_SubgroupInvocationID >= 2 ? up : 0); put(subgroupBroadcast(double(number(0)), 6));
  put(subgroupShuffleXor(x % 2 == 0, 1)); put(subgroupQuadBroadcast(x, 2)); put(subgroupQuadSwapHorizontal(x));
  put(subgroupQuadSwapVertical(number(1))); put(subgroupQuadSwapDiagonal(x));
}

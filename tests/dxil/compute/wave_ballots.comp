#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#include "common.glsl"

void main() {
  put(uvec4(gl_SubgroupSize, gl_SubgroupInvocationID, gl_SubgroupID, gl_NumSubgroups));
  put(gl_SubgroupGeMask); put(gl_SubgroupLtMask.x); put(gl_SubgroupEqMask.x);
  if (word(0) % 4 == 0) return;
  uvec4 ballot = subgroupBallot(word(1) % 3 != 0);
  put(ballot); put(subgroupBallotBitCount(ballot)); put(subgroupBallotExclusiveBitCount(ballot));
  put(subgroupBallotFindMSB(ballot | 1)); put(subgroupInverseBallot(ballot)); put(subgroupElect());
  put(subgroupAny(word(2) % 8 == 0)); put(subgroupAll(word(2) % 8 != 0)); put(subgroupAllEqual(word(2) % 8 == 0));
  put(subgroupBroadcastFirst(number(0)));
}

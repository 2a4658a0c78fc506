#version 460
// kind: divergent-barrier
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 64) in;
void main() {
  // Each subgroup agrees with itself.
  uint rounds = WRONG_OR(gl_SubgroupID % 2 + 1, gl_WorkGroupID.x + 2);
  for (uint round = 0; round < rounds; ++round) {
    barrier();  // fault
  }
  words[gl_LocalInvocationIndex] = rounds;
}

#version 460
// kind: shared-race
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_basic : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
shared uint staged[64];
void main() {
  uint i = gl_GlobalInvocationID.x;
  staged[i] = i;  // fault
  WRONG_OR(, subgroupBarrier());
  words[i] = staged[i ^ 1];  // fault
}

#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_null_initializer : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
shared uint staged[64] = {};
void main() {
  uint i = gl_GlobalInvocationID.x;
  atomicAdd(staged[i / 2], i);
  barrier();
  words[i] = staged[i];
}

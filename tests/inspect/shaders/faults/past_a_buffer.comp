#version 460
// kind: wild-address
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  words[i] = living.values[i + WRONG_OR(4000, 960)];  // fault
}

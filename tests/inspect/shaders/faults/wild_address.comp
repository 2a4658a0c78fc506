#version 460
// kind: wild-address
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  words[i] = WRONG_OR(Pointer(uvec2(spare[9] + 16, spare[8])), living).values[0];  // fault
}

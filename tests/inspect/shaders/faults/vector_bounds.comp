#version 460
// kind: out-of-bounds-private
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  uvec3 parts = uvec3(i);
  parts[i % WRONG_OR(4, 3)] = 0;  // fault
  words[i] = parts.x;
}

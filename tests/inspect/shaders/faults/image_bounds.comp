#version 460
// kind: out-of-bounds-image
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < 32) imageStore(picture, ivec2(i % WRONG_OR(4, 8), i / WRONG_OR(4, 8)), uvec4(i));  // fault
}

#version 460
// kind: non-uniform-index
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  words[i] = whole[WRONG_OR(i % 2, nonuniformEXT(i % 2))].values[0];  // fault
}

#version 460
// kind: unwritten-descriptor
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  words[i] = partial[WRONG_OR(1, 0)].values[i];  // fault
}

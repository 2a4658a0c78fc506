#version 460
// Two bindings show one buffer.
// kind: buffer-race
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  uint next = WRONG_OR(same_words, spare)[i + 1];  // fault
  words[i] = next + i;  // fault
}

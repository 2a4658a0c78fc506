#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
#include "tangle.glsl"
layout(local_size_x = 50) in;

void main() {
  if (gl_GlobalInvocationID.x >= words.length()) return;
  words[gl_GlobalInvocationID.x] = tangle(gl_GlobalInvocationID.x);
}

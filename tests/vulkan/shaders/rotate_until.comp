#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
// Barriers in a function, under branches that depend on data, in a loop with three exits.
layout(local_size_x = 48) in;
shared uint ring[48];

uint from_lane(uint lane, uint value) {
  ring[gl_LocalInvocationIndex] = value;
  barrier();
  uint other = ring[lane % 48];
  barrier();
  return other;
}

void main() {
  uint value = words[gl_GlobalInvocationID.x];
  for (uint turn = 0; turn < 9; ++turn) {
    uint first = from_lane(0, value);
    if (first % 7 == 0) break;
    if (first % 11 == 0) return;
    if (first % 2 == 0) {
      value = from_lane(gl_LocalInvocationIndex + 5, value) + turn;
      continue;
    }
    value += from_lane(gl_LocalInvocationIndex + 1, value);
  }
  words[gl_GlobalInvocationID.x] = value;
}

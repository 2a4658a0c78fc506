#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x = 20) in;

#define TIMES_4(statement) statement statement statement statement

void main() {
  uint i = gl_GlobalInvocationID.x, state = i;
  for (uint round = 0; round < words[0]; ++round) {
    TIMES_4(TIMES_4(TIMES_4(TIMES_4(if ((state & 1) != 0) state = 3 * state + words[1 + i]; else state = state / 2 + 7;))))
  }
  words[1 + i] = state;
}

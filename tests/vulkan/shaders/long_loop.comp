#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x = 1) in;

void main() {
  uint turns = 0, state = 1;
  while (turns < 100000 + words[2]) state = 1664525 * state + turns++;
  words[0] = turns;
  words[1] = state;
}

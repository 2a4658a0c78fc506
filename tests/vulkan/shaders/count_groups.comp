#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x = 1) in;

void main() {
  atomicAdd(words[0], 1);
  atomicMax(words[1], gl_NumWorkGroups.x);
  atomicMax(words[2], gl_NumWorkGroups.y);
}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  while (spare[0] == 0) {}
}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "resources.glsl"
layout(local_size_x = 64) in;
struct Body { vec2 place; int charge; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  Body body; body.place = vec2(i * 0.5, -1);
  body.charge = -int(i);
  for (int k = 0; k < 2; ++k) body.place[k] *= 2;
  words[i] = uint(body.place.x + body.place.y);
}

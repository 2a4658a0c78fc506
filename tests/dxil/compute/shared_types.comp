#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

shared uint8_t bytes[32];
shared f16vec3 halves[32];
shared dvec2 doubles[32];
shared bool flags[32];

void main() {
  uint own = gl_LocalInvocationIndex, other = word(0) % 32;
  bytes[own] = uint8_t(word(1)); halves[own] = f16vec3(floor(vector(0) * 64)); doubles[own] = dvec2(vector(4));
  flags[own] = number(0) > 0;
  barrier();
  put(uint(bytes[other])); put(vec4(halves[other], 0)); put(doubles[other].y); put(flags[other]);
}

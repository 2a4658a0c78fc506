#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_atomic_float : require
#include "common.glsl"

layout(binding = 1) buffer Sums { float sums[]; };
shared float total;

void main() {
  if (gl_LocalInvocationIndex == 0) total = 0;
  barrier();
  // Whole numbers add up alike in any order.
  atomicAdd(sums[word(0) % 4], floor(number(0) * 100)); atomicAdd(total, floor(number(1) * 100));
  atomicExchange(sums[8 + ID], number(2));
  barrier();
  put(total);
}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x = 100) in;
shared uint bins[8];

void main() {
  uint id = gl_GlobalInvocationID.x, i = gl_LocalInvocationIndex;
  words[16 + atomicAdd(words[0], 1)] = id;
  atomicMax(words[1], id * 3);
  atomicMin(words[2], id + 5);
  atomicOr(words[3], 1u << id % 20);
  atomicAnd(words[4], ~(1u << id % 12));
  atomicXor(words[5], id * id);
  if (atomicCompSwap(words[6], 0, 77) == 0) atomicAdd(words[7], 1);

  if (i < 8) bins[i] = 0;
  barrier();
  atomicAdd(bins[id * id % 8], id);
  barrier();
  if (i < 8) atomicAdd(words[8 + i], bins[i]);
}

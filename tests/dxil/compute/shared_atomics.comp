#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

shared uint cells[8];
shared int signed_cells[2];
shared uint owned[32];

void main() {
  uint own = gl_LocalInvocationIndex;
  if (own < 8) cells[own] = own % 2 == 0 ? 0 : ~0u;
  if (own < 2) signed_cells[own] = 0;
  owned[own] = own;
  barrier();
  atomicAdd(cells[0], word(0)); atomicAnd(cells[1], word(1) | word(2) | word(3) | word(4)); atomicXor(cells[4], word(1));
  atomicOr(cells[2], 1u << word(1) % 32); atomicMin(cells[3], word(2)); atomicMax(cells[6], word(2));
  atomicMin(signed_cells[0], int(word(3))); atomicMax(signed_cells[1], int(word(3)));
  put(atomicCompSwap(owned[own], own & ~1u, 77)); put(atomicExchange(owned[own], word(4))); put(owned[own]);
  barrier();
  put(cells[own % 8]); put(signed_cells[own % 2]);
}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  uint n = word(0) % 1000 + 1, steps = 0;
  for (; n != 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  put(steps);
  uint a = 1, b = word(1);
  for (uint i = 0; i < word(2) % 12; ++i) {
    if (i % 3 == 1) continue;
    for (uint j = i; j < 9; ++j) {
      if ((b >> j & 7) == 0) break;
      uint old = a; a = b; b = old + j;
    }
    if (a % 11 == 0) return;
  }
  put(a); put(b);
}

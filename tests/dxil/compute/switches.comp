#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

uint classify(uint x, inout uint calls) {
  ++calls;
  switch (x % 7) {
    case 0: return 100;
    case 1: x *= 3;
    case 2: x += 5; break;
    case 5: if (x > 1u << 31) break; x = ~x;
    default: x >>= 2;
  }
  return x;
}

void main() {
  uint calls = 0, x = word(0);
  do x = classify(x, calls) + word(calls); while (x % 3 != 0 && calls < 7);
  put(x); put(calls);
}

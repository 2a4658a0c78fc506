#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  put(float(word(0))); put(float(int(word(0)))); put(int(number(0) * 1e6)); put(uint(abs(number(0)) * 1e9));
  put(float(number(1) > 0)); put(bool(word(1) & 4)); put(floatBitsToInt(number(2)) >> 3);
  put(uintBitsToFloat(word(2) >> 2));
}

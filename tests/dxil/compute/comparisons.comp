#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  uint a = word(0) << 30, b = word(1) << 30;
  float x = word(2) % 4 == 0 ? uintBitsToFloat(0x7fc00000 | word(3)) : floor(number(0)), y = floor(number(1));
  put(a == b); put(a != b); put(a < b); put(a >= b); put(int(a) < int(b)); put(int(a) >= int(b));
  put(x == y); put(x != y); put(x < y); put(x <= y); put(x > y); put(isnan(x)); put(isinf(1 / y));
  bool p = a < b, q = x < y;
  put(p ^^ q); put(p == q); put(p ? q : !q); put(any(lessThan(vector(0), vector(4))));
}

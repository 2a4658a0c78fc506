#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  uint a = word(0), b = word(1);
  put(a + b); put(a - b); put(a * b); put(-int(a)); put(abs(int(a))); put(sign(int(a)));
  put(min(a, b)); put(max(a, b)); put(min(int(a), int(b))); put(clamp(int(a), -1000, 1 << 30));
  put(a & b); put(a | b); put(a ^ b); put(~a);
  put(a << (b & 31)); put(a >> (b & 31)); put(int(a) >> (b & 31));
}

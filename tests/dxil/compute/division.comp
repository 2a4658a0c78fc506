#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  uint a = word(0), b = word(1) % 9;
  int c = int(word(2)), d = int(word(3) % 9) - 4;
  put(b != 0 ? a / b : 7); put(b != 0 ? a % b : 7);
  put(d != 0 ? c / d : 7); put(d != 0 ? c % d : 7);
  put(a / 10); put(a % 1000); put(c / 7); put(c / -3); put(c % 5); put(c / 8);
}

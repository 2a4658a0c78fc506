#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  uint high, low;
  int signed_high, signed_low;
  put(uaddCarry(word(0), word(1), high)); put(high);
  put(usubBorrow(word(0), word(1), high)); put(high);
  umulExtended(word(2), word(3), high, low); put(high); put(low);
  imulExtended(int(word(2)), int(word(3)), signed_high, signed_low); put(signed_high); put(signed_low);
}

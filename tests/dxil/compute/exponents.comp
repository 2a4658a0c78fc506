#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  int exponent;
  float whole;
  put(frexp(number(0) * exp2(float(ID % 40)), exponent)); put(exponent);
  put(ldexp(number(1), int(word(0) % 200) - 100));
  put(modf(number(2), whole)); put(whole);
}

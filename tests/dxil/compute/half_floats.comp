#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  float16_t x = float16_t(number(0)), y = float16_t(number(1));
  put(float(x + y)); put(float(x * y)); put(float(x / y)); put(float(-x)); put(float(min(abs(x), y)));
  put(float(floor(x))); put(float(sqrt(abs(x)))); put(x < y); put(int(x)); put(double(y));
  put(float(float16_t(word(0) % 2048))); put(packFloat2x16(f16vec2(x, y)));
}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  uint16_t a = uint16_t(word(0)), b = uint16_t(word(1)) | 1us;
  int16_t c = int16_t(a), d = int16_t(b);
  put(uint(a + b)); put(uint(a * b)); put(uint(a / b)); put(int(c / d)); put(int(c - d)); put(int(abs(c)));
  put(uint(a << (b & 15us))); put(int(c >> (d & 15s))); put(uint(~a)); put(int(min(c, d))); put(uint(min(a, b)));
  put(a < b); put(c < d); put(float(c)); put(int(int16_t(number(0) * 1000))); put(int64_t(c));
  put(pack32(u16vec2(b, a)));
}

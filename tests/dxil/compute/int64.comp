#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  uint64_t a = pack64(uvec2(word(0), word(1))), b = pack64(uvec2(word(2), word(3) >> 20)) | 1;
  put(a + b); put(a - b); put(a * b); put(a / b); put(a % b); put(int64_t(a) / int64_t(b)); put(int64_t(a) / 10);
  put(a << (word(4) & 63)); put(a >> (word(4) & 63)); put(int64_t(a) >> (word(4) & 63)); put(a >> 32 | a << 32);
  put(a < b); put(int64_t(a) < int64_t(b)); put(max(a, b)); put(abs(int64_t(a))); put(~a ^ b);
  put(int64_t(int(word(5)))); put(float(a)); put(double(int64_t(a))); put(int64_t(number(0) * 1e15));
}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  u8vec4 a = unpack8(word(0)), b = unpack8(word(1) | 0x01010101);
  i8vec4 c = i8vec4(a), d = i8vec4(b);
  put(pack32(a + b)); put(pack32(a * b)); put(pack32(a / b)); put(pack32(max(c, d))); put(pack32(c >> (d & int8_t(7))));
  put(uvec4(lessThan(c, d))); put(uvec4(ivec4(c))); put(vec4(c)); put(uint(uint16_t(int16_t(c.x))));
}

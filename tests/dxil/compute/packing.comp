#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  vec4 v = vector(0) / 3;
  put(packUnorm4x8(v)); put(packSnorm4x8(v)); put(packUnorm2x16(v.xy)); put(packSnorm2x16(v.zw));
  put(packHalf2x16(floor(v.xy * 256) / 64));
  put_near(unpackUnorm4x8(word(0))); put_near(unpackSnorm4x8(word(0)));
  put(vec4(unpackHalf2x16(word(1) & 0xbfffbfff), 0, 0));
}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(binding = 1) buffer Bytes { uint8_t bytes[1024]; u8vec4 quads[256]; u8vec2 pairs[256]; };
layout(binding = 0) readonly buffer Sources { int8_t sources[]; };

void main() {
  bytes[ID * 3] = uint8_t(word(0));
  bytes[ID * 3 + 1] = uint8_t(sources[ID * 5 + 3]);
  quads[ID] = unpack8(word(1)).wzyx;
  pairs[ID] = unpack8(word(2)).zx;
  put(int(sources[word(3) % 4096]));
}

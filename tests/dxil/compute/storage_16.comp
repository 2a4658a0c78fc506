#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(binding = 1) buffer Halves { uint16_t shorts[1024]; f16vec4 halves[256]; };
layout(binding = 0) readonly buffer Sources { i16vec2 pairs[]; };
layout(binding = 2, scalar) uniform Constants { uint16_t narrow[64]; };

void main() {
  shorts[ID * 3] = uint16_t(word(0));
  halves[ID] = f16vec4(vector(0));
  put(int(pairs[ID].y)); put(uint(narrow[ID % 64])); put(uint(narrow[5]));
}

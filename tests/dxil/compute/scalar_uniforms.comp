#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(binding = 2, scalar) uniform Constants { uint first; uvec3 triples[16]; uint8_t bytes[32]; };

void main() {
  put(uvec4(triples[word(0) % 16], first)); put(uvec4(triples[1], triples[2].z)); put(uint(bytes[ID % 32]));
}

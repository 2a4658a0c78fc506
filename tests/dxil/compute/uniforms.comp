#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

struct Light { vec3 colour; uint kind; uvec2 cell; };
layout(binding = 2) uniform Constants { uint first; uvec3 rest; uint spread[8]; Light lights[4]; u64vec3 wide; };

void main() {
  put(first); put(uvec4(rest, spread[word(0) % 8])); put(rest[word(1) % 3]);
  Light light = lights[word(2) % 4];
  put(vec4(light.colour, 0)); put(uvec4(light.kind, light.cell, 0)); put(wide.z); put(wide[word(3) % 3]);
}

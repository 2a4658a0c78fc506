#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(push_constant) uniform Pushed { uint seed; layout(offset = 24) uvec2 pair; uint table[12]; uint64_t wide; };

void main() {
  put(seed ^ word(0)); put(pair.y); put(table[word(1) % 12]); put(table[5]); put(wide);
}

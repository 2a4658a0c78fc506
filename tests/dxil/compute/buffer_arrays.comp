#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_nonuniform_qualifier : require
#include "common.glsl"

layout(binding = 3) buffer Table { uint entries[]; } tables[3];
layout(push_constant) uniform Pushed { uint seed; };

void main() {
  put(tables[2].entries[ID]); put(tables[seed % 3].entries[ID]);
  put(tables[nonuniformEXT(word(0) % 3)].entries[word(1) % 128]); put(tables[seed % 3].entries.length());
}

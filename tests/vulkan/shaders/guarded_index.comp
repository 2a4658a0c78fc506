#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_nonuniform_qualifier : require
#include "words.glsl"
layout(binding = 1) readonly buffer Source { uint value; } sources[];

void main() {
  int index = int(words[gl_WorkGroupID.x]);
  uint sum = 1;
  if (index >= 0) sum += sources[index].value;
  if (index == 9) sum += sources[9].value;
  words[gl_WorkGroupID.x] = sum;
}

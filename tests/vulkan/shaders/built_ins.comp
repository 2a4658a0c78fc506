#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x = 3, local_size_y = 5, local_size_z = 2) in;

uint pack(uvec3 v) { return v.x | v.y << 8 | v.z << 16; }

void main() {
  uvec3 id = gl_GlobalInvocationID;
  uint at = 4 * (id.x + 16 * (id.y + 16 * id.z));
  words[at] = pack(gl_LocalInvocationID);
  words[at + 1] = pack(gl_WorkGroupID);
  words[at + 2] = pack(gl_NumWorkGroups);
  words[at + 3] = gl_LocalInvocationIndex;
}

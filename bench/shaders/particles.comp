#version 450
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 64) in;

#include "particles.glsl"

layout(binding = 0) readonly buffer Before { Particle before[]; };
layout(binding = 1) writeonly buffer After { Particle after[]; };
layout(push_constant) uniform Parameters { uint count; float seconds; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= count) return;
  after[i] = advanced(before[i], i, seconds);
}

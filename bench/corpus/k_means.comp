#version 450
// Finds the nearest of 64 centres, and counts its members.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Points { vec4 points[]; };
layout(binding = 1) readonly buffer Centres { vec4 centres[]; };
layout(binding = 2) writeonly buffer Labels { uint labels[]; };
layout(binding = 3) buffer Members { uint members[]; };

shared vec4 near[64];

void main() {
  near[gl_LocalInvocationID.x] = centres[gl_LocalInvocationID.x];
  barrier();
  vec4 point = points[gl_GlobalInvocationID.x];
  float least = 1e30;
  uint label = 0;
  for (uint centre = 0; centre < 64; ++centre) {
    vec4 away = point - near[centre];
    if (dot(away, away) < least) {
      least = dot(away, away);
      label = centre;
    }
  }
  labels[gl_GlobalInvocationID.x] = label;
  atomicAdd(members[label], 1);
}

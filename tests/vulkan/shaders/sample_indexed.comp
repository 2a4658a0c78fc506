#version 460
#extension GL_EXT_nonuniform_qualifier : require
// Replaces each point (u, v, image, unused) with what is sampled there.
layout(local_size_x = 8) in;
layout(binding = 0) buffer Points { vec4 points[]; };
layout(binding = 1) uniform sampler2D images[5];

void main() {
  vec4 p = points[gl_GlobalInvocationID.x];
  points[gl_GlobalInvocationID.x] = textureLod(images[nonuniformEXT(int(p.z))], p.xy, 0);
}

#version 460
// Replaces each point (u, v, level of detail, unused) with what is sampled there.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Points { vec4 points[]; };
layout(binding = 1) uniform sampler2D image;
layout(constant_id = 0) const bool kGather = false;

void main() {
  vec4 p = points[gl_WorkGroupID.x];
  points[gl_WorkGroupID.x] = kGather ? textureGather(image, p.xy) : textureLod(image, p.xy, p.z);
}

#version 450
// A step of heat flow in three dimensions.
layout(local_size_x = 8, local_size_y = 4, local_size_z = 4) in;

layout(binding = 0) readonly buffer Before { float before[]; };
layout(binding = 1) writeonly buffer After { float after[]; };
layout(push_constant) uniform Parameters { ivec3 size; float rate; };

void main() {
  ivec3 at = ivec3(gl_GlobalInvocationID) + 1;
  if (any(greaterThanEqual(at, size - 1))) return;
  int plane = size.x * size.y, i = at.z * plane + at.y * size.x + at.x;
  float around = before[i - 1] + before[i + 1] + before[i - size.x] + before[i + size.x] + before[i - plane] +
                 before[i + plane];
  after[i] = before[i] + rate * (around - 6.0 * before[i]);
}

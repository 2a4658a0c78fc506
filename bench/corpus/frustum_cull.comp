#version 450
// Writes a draw command for each sphere that can be seen.
layout(local_size_x = 64) in;

struct Object { vec4 sphere; uvec4 mesh; };
struct Draw { uint count, instances, first, base, instance; };
layout(binding = 0) readonly buffer Objects { Object objects[]; };
layout(binding = 1) writeonly buffer Draws { Draw draws[]; };
layout(binding = 2) buffer Counter { uint total; };
layout(binding = 3) uniform View { vec4 planes[6]; uint object_count; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= object_count) return;
  vec4 sphere = objects[i].sphere;
  for (uint side = 0; side < 6; ++side) {
    if (dot(planes[side].xyz, sphere.xyz) + planes[side].w < -sphere.w) return;
  }
  uvec4 mesh = objects[i].mesh;
  draws[atomicAdd(total, 1)] = Draw(mesh.x, 1, mesh.y, mesh.z, i);
}

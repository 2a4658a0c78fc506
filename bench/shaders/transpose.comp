#version 450
// Through a padded tile, so that a GPU both reads and writes whole rows.
layout(local_size_x = 32, local_size_y = 8) in;

layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Transposed { float transposed[]; };
layout(push_constant) uniform Parameters { uint size; };

shared float tile[32][33];

void main() {
  uvec2 corner = gl_WorkGroupID.xy * 32, local = gl_LocalInvocationID.xy;
  for (uint y = local.y; y < 32; y += 8) tile[y][local.x] = source[(corner.y + y) * size + corner.x + local.x];
  barrier();
  for (uint y = local.y; y < 32; y += 8) transposed[(corner.x + y) * size + corner.y + local.x] = tile[local.x][y];
}

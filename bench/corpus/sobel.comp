#version 450
// Edges of a picture of packed pixels, through a tile of brightness.
layout(local_size_x = 16, local_size_y = 16) in;

layout(binding = 0) readonly buffer Pixels { uint pixels[]; };
layout(binding = 1) writeonly buffer Edges { uint edges[]; };
layout(push_constant) uniform Parameters { ivec2 size; };

shared float tile[18][18];

void main() {
  ivec2 corner = ivec2(gl_WorkGroupID.xy) * 16 - 1;
  for (uint i = gl_LocalInvocationIndex; i < 18 * 18; i += 256) {
    ivec2 at = clamp(corner + ivec2(i % 18, i / 18), ivec2(0), size - 1);
    tile[i / 18][i % 18] = dot(unpackUnorm4x8(pixels[at.y * size.x + at.x]).rgb, vec3(0.299, 0.587, 0.114));
  }
  barrier();
  uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
  float across = tile[y][x + 2] - tile[y][x] + 2.0 * (tile[y + 1][x + 2] - tile[y + 1][x]) + tile[y + 2][x + 2] -
                 tile[y + 2][x];
  float down = tile[y + 2][x] - tile[y][x] + 2.0 * (tile[y + 2][x + 1] - tile[y][x + 1]) + tile[y + 2][x + 2] -
               tile[y][x + 2];
  float strength = length(vec2(across, down));
  edges[gl_GlobalInvocationID.y * size.x + gl_GlobalInvocationID.x] = packUnorm4x8(vec4(vec3(strength), 1.0));
}

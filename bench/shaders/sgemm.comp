#version 450
// C = A B, for row-major square matrices whose size is a multiple of 64. A workgroup makes a 64x64 tile of C, and
// each of its invocations a 4x4 block.
layout(local_size_x = 16, local_size_y = 16) in;

layout(binding = 0) readonly buffer A { vec4 a[]; };
layout(binding = 1) readonly buffer B { vec4 b[]; };
layout(binding = 2) writeonly buffer C { vec4 c[]; };
layout(push_constant) uniform Parameters { uint size; };

const uint kDepth = 16;
shared float a_tile[64][kDepth];
shared vec4 b_tile[kDepth][16];

void main() {
  uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
  uint pitch = size / 4;
  uint a_row = gl_LocalInvocationIndex / 4, a_column = gl_LocalInvocationIndex % 4;

  vec4 sums[4] = vec4[](vec4(0.0), vec4(0.0), vec4(0.0), vec4(0.0));
  for (uint start = 0; start < size; start += kDepth) {
    vec4 from_a = a[(gl_WorkGroupID.y * 64 + a_row) * pitch + start / 4 + a_column];
    for (uint i = 0; i < 4; ++i) a_tile[a_row][a_column * 4 + i] = from_a[i];
    b_tile[y][x] = b[(start + y) * pitch + gl_GlobalInvocationID.x];
    barrier();
    for (uint k = 0; k < kDepth; ++k) {
      vec4 from_b = b_tile[k][x];
      for (uint i = 0; i < 4; ++i) sums[i] += a_tile[y * 4 + i][k] * from_b;
    }
    barrier();
  }
  for (uint i = 0; i < 4; ++i) c[(gl_GlobalInvocationID.y * 4 + i) * pitch + gl_GlobalInvocationID.x] = sums[i];
}

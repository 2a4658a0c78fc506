#version 450
// A matrix of 4-bit weights times a vector, as in language models. A workgroup sums one row.
layout(local_size_x = 32) in;

struct Block {
  uint scale_and_bias;  // Two halves.
  uint weights[4];
};
layout(binding = 0) readonly buffer Matrix { Block blocks[]; };
layout(binding = 1) readonly buffer X { vec4 x[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint blocks_per_row; };

shared float sums[gl_WorkGroupSize.x];

vec4 nibbles(uint word) { return vec4(word & 15, word >> 4 & 15, word >> 8 & 15, word >> 12 & 15); }

void main() {
  uint row = gl_WorkGroupID.x, lane = gl_LocalInvocationID.x;
  float sum = 0.0;
  for (uint part = lane; part < blocks_per_row * 4; part += gl_WorkGroupSize.x) {
    uint block = row * blocks_per_row + part / 4;
    vec2 line = unpackHalf2x16(blocks[block].scale_and_bias);
    uint word = blocks[block].weights[part % 4];
    sum += dot(nibbles(word) * line.x + line.y, x[2 * part]);
    sum += dot(nibbles(word >> 16) * line.x + line.y, x[2 * part + 1]);
  }
  sums[lane] = sum;
  barrier();
  for (uint distance = gl_WorkGroupSize.x / 2; distance > 0; distance >>= 1) {
    if (lane < distance) sums[lane] += sums[lane + distance];
    barrier();
  }
  if (lane == 0) y[row] = sums[0];
}

#version 450
// A filter of 16 taps, through a tile with a halo.
layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Samples { float samples[]; };
layout(binding = 1) writeonly buffer Filtered { float filtered[]; };
layout(binding = 2) uniform Taps { vec4 taps[4]; };

shared float tile[144];

void main() {
  uint lane = gl_LocalInvocationID.x, i = gl_GlobalInvocationID.x;
  tile[lane] = samples[i];
  if (lane < 16) tile[lane + 128] = samples[i + 128];
  barrier();
  float sum = 0.0;
  for (uint tap = 0; tap < 16; ++tap) sum += taps[tap / 4][tap % 4] * tile[lane + tap];
  filtered[i] = sum;
}

#version 450
// The sum of each block of 512 values, as a tree in shared memory.
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Sums { float sums[]; };
layout(push_constant) uniform Parameters { uint count; };

shared float partial[256];

void main() {
  uint lane = gl_LocalInvocationID.x;
  uint i = gl_WorkGroupID.x * 512 + lane;
  float sum = i < count ? values[i] : 0.0;
  if (i + 256 < count) sum += values[i + 256];
  partial[lane] = sum;
  barrier();
  for (uint distance = 128; distance > 0; distance /= 2) {
    if (lane < distance) partial[lane] += partial[lane + distance];
    barrier();
  }
  if (lane == 0) sums[gl_WorkGroupID.x] = partial[0];
}

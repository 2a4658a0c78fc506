#version 450
// Counts one digit of the keys, for a radix sort.
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) writeonly buffer Counts { uint counts[]; };
layout(push_constant) uniform Parameters { uint count; uint shift; uint rounds; };

shared uint bins[256];

void main() {
  uint lane = gl_LocalInvocationID.x;
  bins[lane] = 0;
  barrier();
  for (uint round = 0; round < rounds; ++round) {
    uint i = (gl_WorkGroupID.x * rounds + round) * 256 + lane;
    if (i < count) atomicAdd(bins[keys[i] >> shift & 255], 1);
  }
  barrier();
  counts[lane * gl_NumWorkGroups.x + gl_WorkGroupID.x] = bins[lane];
}

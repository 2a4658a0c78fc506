#version 450
// A dot product of doubles.
layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Lefts { dvec2 lefts[]; };
layout(binding = 1) readonly buffer Rights { dvec2 rights[]; };
layout(binding = 2) writeonly buffer Sums { double sums[]; };
layout(push_constant) uniform Parameters { uint count; };

shared double partial[128];

void main() {
  uint lane = gl_LocalInvocationID.x;
  double sum = 0.0;
  for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x * 128) sum += dot(lefts[i], rights[i]);
  partial[lane] = sum;
  for (uint step = 64; step > 0; step /= 2) {
    barrier();
    if (lane < step) partial[lane] += partial[lane + step];
  }
  if (lane == 0) sums[gl_WorkGroupID.x] = partial[0];
}

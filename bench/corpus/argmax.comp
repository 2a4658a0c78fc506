#version 450
// The place of the largest value of each block.
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Winners { uint winners[]; };

shared float best[256];
shared uint place[256];

void main() {
  uint lane = gl_LocalInvocationID.x;
  best[lane] = values[gl_GlobalInvocationID.x];
  place[lane] = gl_GlobalInvocationID.x;
  for (uint step = 128; step > 0; step /= 2) {
    barrier();
    if (lane < step && best[lane + step] > best[lane]) {
      best[lane] = best[lane + step];
      place[lane] = place[lane + step];
    }
  }
  if (lane == 0) winners[gl_WorkGroupID.x] = place[0];
}

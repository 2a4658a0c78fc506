#version 450
// A bitonic sort of each block of 512 keys.
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Keys { uint keys[]; };
layout(binding = 1) writeonly buffer Sorted { uint sorted[]; };

shared uint block[512];

void main() {
  uint lane = gl_LocalInvocationID.x, first = gl_WorkGroupID.x * 512;
  block[lane] = keys[first + lane];
  block[lane + 256] = keys[first + lane + 256];
  for (uint run = 2; run <= 512; run *= 2) {
    for (uint distance = run / 2; distance > 0; distance /= 2) {
      barrier();
      uint low = 2 * lane - (lane & (distance - 1));
      uint a = block[low], b = block[low + distance];
      if ((a > b) == ((low & run) == 0)) {
        block[low] = b;
        block[low + distance] = a;
      }
    }
  }
  barrier();
  sorted[first + lane] = block[lane];
  sorted[first + lane + 256] = block[lane + 256];
}

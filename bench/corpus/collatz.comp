#version 450
// Steps to reach 1, and a greatest common divisor.
layout(local_size_x = 64) in;

layout(binding = 0) buffer Numbers { uvec2 numbers[]; };

void main() {
  uvec2 pair = numbers[gl_GlobalInvocationID.x];
  uint steps = 0;
  for (uint n = pair.x; n > 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  while (pair.y != 0) pair = uvec2(pair.y, pair.x % pair.y);
  numbers[gl_GlobalInvocationID.x] = uvec2(steps, pair.x);
}

#version 460
// kind: out-of-bounds-private
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
uint pick(uint index) {
  uint primes[5] = uint[](2, 3, 5, 7, 11);
  return primes[index];  // fault
}
void main() {
  uint i = gl_GlobalInvocationID.x;
  words[i] = pick(i % WRONG_OR(6, 5));
}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

const uint primes[10] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29};
const vec2 corners[6] = {{0, 0.5}, {1, -1}, {2.25, 0}, {-3, 7}, {0.1, 0.2}, {1e10, -1e-10}};
const int16_t steps[7] = {-3s, 500s, -32768s, 7s, 1s, 0s, 32767s};

void main() {
  put(primes[word(0) % 10]); put(vec4(corners[word(1) % 6], 0, 0)); put(int(steps[word(2) % 7]));
}

#version 450
// Random 64-bit numbers, and how many fall in a circle.
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 128) in;

layout(binding = 0) buffer States { uint64_t states[]; };
layout(binding = 1) writeonly buffer Counts { uint counts[]; };
layout(push_constant) uniform Parameters { uint draws; };

void main() {
  uint64_t state = states[gl_GlobalInvocationID.x];
  uint inside = 0;
  for (uint draw = 0; draw < draws; ++draw) {
    uint64_t z = state += 0x9e3779b97f4a7c15ul;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ul;
    z = (z ^ z >> 27) * 0x94d049bb133111ebul;
    vec2 point = vec2(unpackUint2x32(z ^ z >> 31)) / 4294967296.0;
    if (dot(point, point) < 1.0) ++inside;
  }
  states[gl_GlobalInvocationID.x] = state;
  counts[gl_GlobalInvocationID.x] = inside;
}

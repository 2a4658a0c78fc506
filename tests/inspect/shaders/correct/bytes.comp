#version 460
// Neighbours share a word.
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#include "../resources.glsl"
layout(local_size_x = 64) in;
shared uint8_t bytes[64];
void main() {
  uint i = gl_GlobalInvocationID.x;
  bytes[i] = uint8_t(i);
  barrier();
  words[i] = uint(bytes[63 - i]);
}

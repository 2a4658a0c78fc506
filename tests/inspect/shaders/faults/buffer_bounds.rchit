#version 460
// kind: out-of-bounds-buffer
// guest: rays
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_tracing : require
#include "../resources.glsl"
#include "../scene.glsl"
layout(location = 0) rayPayloadInEXT uint answer;
void main() {
  answer = spare[gl_PrimitiveID - WRONG_OR(1, 0)];  // fault
}

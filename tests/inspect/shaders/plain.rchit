#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_tracing : require
#include "resources.glsl"
#include "scene.glsl"
layout(location = 0) rayPayloadInEXT uint answer;
void main() {
  answer = uint(gl_HitTEXT);
}

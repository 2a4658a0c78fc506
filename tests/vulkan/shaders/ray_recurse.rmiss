#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_GOOGLE_include_directive : require
#include "ray_scene.glsl"
layout(location = 0) rayPayloadInEXT uvec2 level_and_sum;

// Each invocation turns back at its own level.
void main() {
  const uint level = level_and_sum.x;
  if (level < depth - gl_LaunchIDEXT.x % depth) {
    ++level_and_sum.x;
    traceRayEXT(scene, 0, 0xff, 0, 0, 0, gl_WorldRayOriginEXT, 0, kDirection, 100, 0);
  }
  level_and_sum.y += level * level;
}

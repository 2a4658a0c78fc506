#version 450
#extension GL_GOOGLE_include_directive : require
#include "ring_patch.glsl"

layout(quads, equal_spacing, cw) in;
layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec3 albedo;

void main() {
  const RingPoint point = ring_point(gl_PrimitiveID, gl_TessCoord.xy);
  world_position = point.world.xyz;
  world_normal = point.normal;
  albedo = point.albedo;
  gl_Position = view_projection * point.world;
}

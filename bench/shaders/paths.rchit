#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_tracing : require
#include "ray_scene.glsl"

layout(location = 0) rayPayloadInEXT vec4 found;
hitAttributeEXT vec2 weights;

void main() { found = vec4(facing(normal_at(gl_PrimitiveID, weights), gl_WorldRayDirectionEXT), gl_HitTEXT); }

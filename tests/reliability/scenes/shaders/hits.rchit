#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec4 hit;
hitAttributeEXT vec2 weights;

void main() { hit = vec4(gl_HitTEXT, weights, gl_PrimitiveID + gl_WorldToObjectEXT[3].x); }

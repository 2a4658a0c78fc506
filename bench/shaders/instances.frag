#version 450
#extension GL_GOOGLE_include_directive : require
#include "lighting.glsl"

layout(location = 0) in vec3 world_position;
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec3 albedo;
layout(location = 0) out vec4 color;

layout(binding = 0) uniform Camera { mat4 view_projection; vec3 eye; };

void main() { color = lit(world_position, world_normal, eye, albedo); }

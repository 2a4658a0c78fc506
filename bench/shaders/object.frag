#version 450
#extension GL_GOOGLE_include_directive : require
#include "lighting.glsl"

layout(location = 0) in vec3 world_position;
layout(location = 1) in vec3 world_normal;
layout(location = 0) out vec4 color;

layout(set = 0, binding = 0) uniform Camera { mat4 view_projection; vec3 eye; };
layout(set = 1, binding = 0) uniform Material { vec4 albedo; };

void main() { color = lit(world_position, world_normal, eye, albedo.rgb); }

#version 450
#extension GL_GOOGLE_include_directive : require
#include "raymarch.glsl"

layout(location = 0) out vec4 color;
layout(push_constant) uniform Screen { vec2 size; };

void main() { color = raymarch(gl_FragCoord.xy, size); }

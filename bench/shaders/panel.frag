#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 color;

layout(binding = 0) uniform sampler2D atlas;

void main() { color = tint * texture(atlas, uv); }

#version 460
layout(location = 0) in vec3 value;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D pattern;

void main() { color = vec4(texture(pattern, value.xy * 3).rgb + fwidth(value), 0.6 + 0.3 * value.z); }

#version 460
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D image;

void main() { color = texture(image, value.xy, value.z); }

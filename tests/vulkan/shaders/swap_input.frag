#version 460
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;
layout(binding = 0, input_attachment_index = 0) uniform subpassInput earlier;

void main() { color = subpassLoad(earlier).grba + value; }

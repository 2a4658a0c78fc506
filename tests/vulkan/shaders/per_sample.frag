#version 460
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;

void main() { color = vec4(gl_SamplePosition * gl_SampleID, 0, 1); }

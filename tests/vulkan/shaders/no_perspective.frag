#version 460
layout(location = 0) noperspective in vec4 value;
layout(location = 0) out vec4 color;

void main() { color = value; }

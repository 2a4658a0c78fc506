#version 460
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;
layout(location = 1) out ivec2 numbers;

void main() {
  color = value;
  numbers = ivec2(gl_FragCoord.xy) - 4;
}

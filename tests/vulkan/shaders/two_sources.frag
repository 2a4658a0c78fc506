#version 460
layout(location = 0) in vec4 value;
layout(location = 0, index = 0) out vec4 first;
layout(location = 0, index = 1) out vec4 first_factor;
layout(location = 1, index = 0) out vec4 second;
layout(location = 1, index = 1) out vec4 second_factor;

void main() {
  first = second = value;
  first_factor = vec4(0.2);
  second_factor = vec4(0.4);
}

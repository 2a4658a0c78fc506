#version 460
layout(location = 0) in vec4 value;
layout(location = 0) out vec4 color;
layout(binding = 0) buffer Count { uint count; };
layout(early_fragment_tests) in;

void main() {
  atomicAdd(count, 1);
  color = value;
}

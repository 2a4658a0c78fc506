#version 460
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 value;
layout(constant_id = 0) const int kPointSize = 1;

void main() {
  gl_Position = position;
  gl_PointSize = kPointSize;
  value = color;
}

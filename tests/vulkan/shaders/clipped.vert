#version 460
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 value;
out float gl_ClipDistance[2];

void main() {
  gl_Position = position;
  gl_ClipDistance[0] = position.x + 0.5;
  gl_ClipDistance[1] = 0.25 - position.y;
  value = color;
}

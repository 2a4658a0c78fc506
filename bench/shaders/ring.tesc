#version 450
layout(vertices = 1) out;

void main() {
  gl_TessLevelOuter = float[](8.0, 8.0, 8.0, 8.0);
  gl_TessLevelInner = float[](8.0, 8.0);
}

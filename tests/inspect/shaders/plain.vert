#version 460
// Each triangle covers the frame.
layout(location = 0) out vec4 tint;
void main() {
  int corner = gl_VertexIndex % 3;
  gl_Position = vec4(corner == 1 ? 3 : -1, corner == 2 ? 3 : -1, 0, 1);
  tint = vec4(1, 0.5, 0.25, 1);
}

#version 460
#extension GL_EXT_multiview : require
layout(location = 0) out vec4 value;

void main() {
  gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1);
  value = vec4(gl_ViewIndex == 0, gl_ViewIndex == 1, 0, 1);
}

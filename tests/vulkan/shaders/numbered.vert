#version 460
layout(location = 0, xfb_buffer = 0, xfb_offset = 0, xfb_stride = 4) out uint number;

void main() {
  number = gl_VertexIndex + 1000 * gl_InstanceIndex;
  gl_Position = vec4(0, 0, 0, 1);
  gl_PointSize = 1;
}

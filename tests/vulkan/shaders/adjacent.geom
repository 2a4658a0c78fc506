#version 460
// Stream 0 gets each input vertex, and stream 1 the primitive's id, in the second word of two.
layout(triangles_adjacency) in;
layout(points, max_vertices = 7) out;
layout(location = 0) in uint numbers[];
layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0, xfb_stride = 4) out uint number;
layout(location = 1, stream = 1, xfb_buffer = 1, xfb_offset = 4, xfb_stride = 8) out uint id;

void main() {
  for (int i = 0; i < 6; ++i) {
    number = numbers[i];
    gl_PointSize = 1;
    EmitStreamVertex(0);
  }
  id = gl_PrimitiveIDIn;
  EmitStreamVertex(1);
}

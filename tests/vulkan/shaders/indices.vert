#version 460
// A point in the column of its vertex and the row of its instance, on a target of 8 by 8.
layout(location = 0) in vec4 per_vertex;
layout(location = 1) in vec4 per_instance;
layout(location = 0) out vec4 value;

void main() {
  gl_Position = vec4((vec2(gl_VertexIndex, gl_InstanceIndex) + 0.5) / 4 - 1, 0, 1);
  gl_PointSize = 1;
  value = vec4(per_vertex.xzw, per_instance.x);
}

#version 460
// Small translucent triangles, each over the last.
layout(location = 0) out vec4 tint;
void main() {
  vec4 random = unpackUnorm4x8(uint(gl_VertexIndex) * 2654435761u);
  gl_Position = vec4(random.zw * 0.4 + gl_VertexIndex / 300.0 - 0.7, 0, 1);
  tint = vec4(random.xyz, 0.5);
}

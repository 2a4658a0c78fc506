#version 460
#extension GL_ARB_shader_viewport_layer_array : require
layout(location = 0) out vec4 colour;

void main() {
  gl_Position = vec4(gl_VertexIndex - gl_BaseVertex, gl_InstanceIndex - gl_BaseInstance, 0, 1);
  colour = vec4(gl_DrawID);
  gl_Layer = gl_InstanceIndex;
  gl_ViewportIndex = 1;
}

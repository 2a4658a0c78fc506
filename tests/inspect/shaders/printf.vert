#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_debug_printf : require
#include "resources.glsl"
layout(location = 0) out vec4 tint;
void main() {
  debugPrintfEXT("vertex %d", gl_VertexIndex);
  gl_Position = tint = vec4(0);
}

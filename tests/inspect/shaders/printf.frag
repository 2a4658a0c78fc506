#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_debug_printf : require
#include "resources.glsl"
layout(location = 0) out vec4 colour;
void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  if ((pixel.x + pixel.y) % 2 != 0) discard;
  debugPrintfEXT("%d %d", pixel.x, pixel.y);
  colour = vec4(1);
}

#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_debug_printf : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#include "resources.glsl"
layout(local_size_x = 64) in;
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i != 7) return;
  debugPrintfEXT("%d %u %x|%5i|%.2f|%e|100%%\n", -int(i), -i, 255, 12, 0.5, 1000.0);
  debugPrintfEXT("vectors %.1v3f and %v2d", vec3(1.5, 2.5, 3.5), ivec2(-1, 2));
  debugPrintfEXT("wide %lu %lx %g", 1ul << 32, 1ul << 32, 0.25lf);
  debugPrintfEXT("left alone %s %d");
  debugPrintfEXT("%d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d %d",
                 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29);
}

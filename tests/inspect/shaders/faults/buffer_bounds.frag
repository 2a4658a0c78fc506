#version 460
// kind: out-of-bounds-buffer
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(location = 0) out vec4 colour;
void main() {
  uvec2 pixel = uvec2(gl_FragCoord.xy);
  colour = vec4(words[pixel.y * 32 + pixel.x + WRONG_OR(1, 0)]);  // fault
}

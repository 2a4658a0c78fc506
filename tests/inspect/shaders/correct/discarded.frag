#version 460
// Only helpers would read past the end.
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(location = 0) out vec4 colour;
void main() {
  if (gl_FragCoord.x > 16) discard;
  colour = vec4(words[uint(gl_FragCoord.x) * 68] + 1);
}

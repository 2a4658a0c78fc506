#version 460
// kind: not-finite
#extension GL_GOOGLE_include_directive : require
#include "../resources.glsl"
layout(location = 0) out vec4 colour;
void main() {
  float height = sqrt(WRONG_OR(16.0, 32.0) - gl_FragCoord.x);  // fault
  colour = vec4(height * 0.1);  // fault
}

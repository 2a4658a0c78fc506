#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  vec4 a = vector(0), b = vector(4);
  put_near(dot(a, b)); put_near(length(a)); put_near(distance(a, b)); put_near(normalize(a));
  put_near(vec4(cross(a.xyz, b.xyz), 0)); put_near(reflect(a, normalize(b))); put_near(faceforward(a, b, a));
}

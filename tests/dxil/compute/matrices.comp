#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  mat4 m = outerProduct(vector(0), vector(4)) / 16 + mat4(4);
  put_near(m * vector(2)); put_near(vector(2) * m); put_near(determinant(m));
  put_near(inverse(m)[word(0) % 4]); put_near((transpose(m) * m)[word(1) % 4]);
}

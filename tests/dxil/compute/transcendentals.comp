#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  float x = number(0), y = abs(number(1)) + 0.1;
  put_near(sin(x)); put_near(cos(x)); put_near(tan(x / 3)); put_near(asin(x / 4)); put_near(atan(x, number(2)));
  put_near(exp(x)); put_near(exp2(x)); put_near(log(y)); put_near(log2(y)); put_near(pow(y, x));
  put_near(sinh(x)); put_near(tanh(x)); put_near(acosh(y + 1));
}

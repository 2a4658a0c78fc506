#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  double x = double(number(0)) * 1234.5678lf, y = double(number(1)) / 3;
  put(x); put(y); put(x + y); put(fma(x, y, y)); put(-x); put(abs(x)); put(min(x, y)); put(x < y);
  put(floor(x)); put(ceil(x)); put(trunc(x)); put(roundEven(x)); put(float(x)); put(int(x)); put(double(word(0)));
  int exponent;
  put(frexp(x, exponent)); put(exponent); put(ldexp(y, int(word(1) % 900)));
  put_near(float((sqrt(abs(x)) * sqrt(abs(x)) - abs(x)) * 1e4));
}

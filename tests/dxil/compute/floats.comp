#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  float x = number(0), y = number(1), z = number(2);
  put(x + y); put(x - y); put(x * y); put(x / y); put(fma(x, y, z)); put(-x); put(abs(x)); put(sqrt(abs(x)));
  put(min(x, y)); put(max(x, y)); put(clamp(x, -1, 1)); put(sign(x)); put(step(x, y));
  put(floor(x)); put(ceil(x)); put(trunc(x)); put(roundEven(floor(x * 2) / 2)); put(fract(x));
  put_near(mix(x, y, z)); put_near(smoothstep(-2, 3, x)); put_near(mod(x, 1.5)); put_near(inversesqrt(abs(x)));
}

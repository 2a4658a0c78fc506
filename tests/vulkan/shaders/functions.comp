#version 460
layout(local_size_x = 16) in;
layout(binding = 0) buffer Rows { float rows[][12]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  float x = rows[i][0];
  rows[i] = float[](x, sin(x), cos(x), exp(x), log(abs(x) + 2), sqrt(abs(x)), 1 / (x + 4), floor(x), roundEven(x),
                    float(int(x)), float(findMSB(int(x * 64))), unpackHalf2x16(packHalf2x16(vec2(0, x))).y);
}

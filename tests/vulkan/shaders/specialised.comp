#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const bool kNegate = false;
layout(constant_id = 2) const int kCount = 1;
layout(constant_id = 3) const float kScale = 1;
layout(constant_id = 9) const int kUntouched = 40;
const int kDerived = kCount * 2 + kUntouched;

void main() {
  int values[kCount];
  for (int i = 0; i < kCount; ++i) values[i] = int(i * kScale) + kDerived;
  int value = values[gl_LocalInvocationIndex % kCount];
  words[gl_LocalInvocationIndex] = kNegate ? -value : value;
}

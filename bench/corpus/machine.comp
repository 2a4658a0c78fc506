#version 450
// A small stack machine, with a program for each invocation.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Programs { uint programs[]; };
layout(binding = 1) writeonly buffer Answers { int answers[]; };
layout(push_constant) uniform Parameters { uint length; };

shared int below[8][64];

void main() {
  uint lane = gl_LocalInvocationID.x, depth = 0, start = gl_GlobalInvocationID.x * length;
  int top = 0;
  for (uint at = 0; at < length; ++at) {
    uint word = programs[start + at];
    int operand = int(word) >> 8;
    switch (word & 255) {
      case 0: below[depth++ % 8][lane] = top; top = operand; break;
      case 1: top += below[--depth % 8][lane]; break;
      case 2: top *= below[--depth % 8][lane]; break;
      case 3: top = abs(top - operand); break;
      case 4: if (top < 0) at += operand; break;
      default: at = length;
    }
  }
  answers[gl_GlobalInvocationID.x] = top;
}

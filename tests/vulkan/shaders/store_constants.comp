#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x = 1) in;
layout(push_constant) uniform Constants { uint at, values[31]; };

void main() { words[at] = values[0] + values[at + 27]; }

#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x = 1) in;
layout(set = 1, binding = 0) uniform First { uint first; };
layout(set = 1, binding = 1) readonly buffer Second { uint second[]; };

void main() { words[++words[0]] = first + second[0] * 1000 + second.length() * 1000000; }

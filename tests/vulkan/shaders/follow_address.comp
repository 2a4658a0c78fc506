#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Cell { uint value; };

void main() { words[2] = Cell(uvec2(words[0], words[1])).value++; }

#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

struct Record { vec3 place; float weight; dvec2 wide; mat2x3 turn; };
layout(binding = 0, row_major) readonly buffer Records { uint skipped[1024]; Record records[]; };
layout(binding = 1) buffer Wide { dvec3 wide[128]; };

void main() {
  Record record = records[ID % 40];
  put(vec4(record.place, record.weight)); put(record.wide.y); put(vec4(record.turn[word(0) % 2], 0));
  put(records.length());
  wide[ID] = dvec3(record.wide, record.weight);
}

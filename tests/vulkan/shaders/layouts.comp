#version 460
#extension GL_GOOGLE_include_directive : require
#include "words.glsl"
layout(local_size_x = 1) in;
struct Item { vec3 v; float f; mat2 m; };
layout(binding = 1, std140) uniform Padded {
  float scalars[2];
  layout(row_major) mat2x3 rows;
  Item items[2];
} padded;
layout(binding = 2, std430) readonly buffer Tight {
  float scalars[3];
  Item items[];
} tight;

void main() {
  uint one = words[0];
  words[0] = uint(padded.scalars[one]);
  words[1] = uint(padded.rows[one][2]);
  words[2] = uint(padded.items[one].f);
  words[3] = uint(padded.items[one].m[one].y);
  words[4] = uint(tight.scalars[one]);
  Item item = tight.items[one];
  words[5] = uint(item.v.z);
  words[6] = uint((item.m * vec2(1, 100)).y);
  words[7] = tight.items.length();
}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

struct Entry { uint key; double value; uint8_t tag; bool is_odd; };

void main() {
  Entry entries[8];
  for (uint i = 0; i < 8; ++i) entries[i] = Entry(word(i), number(i), uint8_t(i), word(i) % 2 == 1);
  for (uint i = 1; i < 8; ++i) {
    for (uint j = i; j > 0 && entries[j].key < entries[j - 1].key; --j) {
      Entry moved = entries[j]; entries[j] = entries[j - 1]; entries[j - 1] = moved;
    }
  }
  for (uint i = 0; i < 8; ++i) { put(entries[i].value); put(uint(entries[i].tag)); put(entries[i].is_odd); }
}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
  uint a = word(0) >> (word(1) & 31) >> 1, offset = word(2) % 16, count = word(3) % 17;
  put(bitCount(a)); put(findLSB(a)); put(findMSB(a)); put(findMSB(-int(a))); put(bitfieldReverse(a));
  put(bitfieldExtract(word(4), int(offset), int(count))); put(bitfieldExtract(int(word(4)), int(offset), int(count)));
  put(bitfieldInsert(word(4), word(5), int(offset), int(count)));
}

#version 460
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(binding = 1) coherent buffer Signed { int signed_words[]; };

void main() {
  atomicAdd(common_words[word(0) % 16], word(1)); atomicOr(common_words[16], 1u << word(1) % 29);
  atomicXor(common_words[17], word(1)); atomicMax(common_words[18], word(2));
  atomicMin(signed_words[19], int(word(2))); atomicMax(signed_words[20], int(word(2)));
  uint own = 32 + ID;
  put(atomicExchange(common_words[own], word(3))); put(atomicMin(common_words[own], word(4)));
  put(atomicAnd(common_words[own], 1)); put(atomicCompSwap(common_words[own], 1, word(5)));
  memoryBarrierBuffer();
}

#version 450
// Blocks of 32 signed bytes with a half-float scale, to floats.
layout(local_size_x = 64) in;

struct Block { uint scale; uint bytes[8]; };
layout(binding = 0) readonly buffer Blocks { Block blocks[]; };
layout(binding = 1) writeonly buffer Values { vec4 values[]; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  float scale = unpackHalf2x16(blocks[i / 8].scale).x;
  int word = int(blocks[i / 8].bytes[i % 8]);
  values[i] = scale * vec4(bitfieldExtract(word, 0, 8), bitfieldExtract(word, 8, 8), bitfieldExtract(word, 16, 8),
                           bitfieldExtract(word, 24, 8));
}

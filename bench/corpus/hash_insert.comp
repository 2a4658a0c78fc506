#version 450
// Inserts keys in a table with linear probing.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Items { uvec2 items[]; };
layout(binding = 1) buffer Keys { uint keys[]; };
layout(binding = 2) writeonly buffer Values { uint values[]; };
layout(push_constant) uniform Parameters { uint mask; };

void main() {
  uvec2 item = items[gl_GlobalInvocationID.x];
  uint slot = item.x * 0x9e3779b1u;
  slot ^= slot >> 15;
  for (uint tries = 0; tries <= mask; ++tries, ++slot) {
    uint found = atomicCompSwap(keys[slot & mask], 0, item.x);
    if (found == 0 || found == item.x) {
      values[slot & mask] = item.y;
      break;
    }
  }
}

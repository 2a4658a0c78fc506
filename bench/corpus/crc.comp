#version 450
// CRC-32 of each record, with its table made in shared memory.
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) writeonly buffer Checks { uint checks[]; };
layout(push_constant) uniform Parameters { uint record_words; };

shared uint table[256];

void main() {
  uint entry = gl_LocalInvocationID.x;
  for (uint bit = 0; bit < 8; ++bit) entry = (entry & 1) != 0 ? entry >> 1 ^ 0xedb88320 : entry >> 1;
  table[gl_LocalInvocationID.x] = entry;
  barrier();
  uint check = ~0u;
  for (uint i = 0; i < record_words; ++i) {
    check ^= words[gl_GlobalInvocationID.x * record_words + i];
    for (uint part = 0; part < 4; ++part) check = table[check & 255] ^ check >> 8;
  }
  checks[gl_GlobalInvocationID.x] = ~check;
}

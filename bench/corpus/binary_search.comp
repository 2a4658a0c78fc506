#version 450
// The first key that is not below each query.
layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Keys { int keys[]; };
layout(binding = 1) readonly buffer Queries { int queries[]; };
layout(binding = 2) writeonly buffer Places { uint places[]; };

void main() {
  int query = queries[gl_GlobalInvocationID.x];
  uint low = 0, high = keys.length();
  while (low < high) {
    uint middle = (low + high) / 2;
    if (keys[middle] < query) low = middle + 1;
    else high = middle;
  }
  places[gl_GlobalInvocationID.x] = low;
}

#version 450
// Exclusive prefix sums of 256 values, up a tree and down again.
layout(local_size_x = 128) in;

layout(binding = 0) buffer Values { uint values[]; };

shared uint tree[256];

void main() {
  uint lane = gl_LocalInvocationID.x, i = gl_GlobalInvocationID.x * 2;
  tree[lane * 2] = values[i];
  tree[lane * 2 + 1] = values[i + 1];
  for (uint span = 1; span < 256; span *= 2) {
    barrier();
    uint right = (lane + 1) * span * 2 - 1;
    if (right < 256) tree[right] += tree[right - span];
  }
  if (lane == 0) tree[255] = 0;
  for (uint span = 128; span > 0; span /= 2) {
    barrier();
    uint right = (lane + 1) * span * 2 - 1;
    if (right < 256) {
      uint left = tree[right - span];
      tree[right - span] = tree[right];
      tree[right] += left;
    }
  }
  barrier();
  values[i] = tree[lane * 2];
  values[i + 1] = tree[lane * 2 + 1];
}

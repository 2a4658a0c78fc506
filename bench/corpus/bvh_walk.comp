#version 450
// The nearest box of a binary tree that each ray meets, with a stack in shared memory.
layout(local_size_x = 64) in;

struct Node { vec3 low; int left; vec3 high; int right; };
layout(binding = 0) readonly buffer Nodes { Node nodes[]; };
layout(binding = 1) readonly buffer Rays { vec4 rays[]; };
layout(binding = 2) writeonly buffer Hits { int hits[]; };

shared int stack[24][64];

void main() {
  uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationID.x, depth = 0;
  vec3 origin = rays[2 * i].xyz, inverse = 1.0 / rays[2 * i + 1].xyz;
  float nearest = rays[2 * i].w;
  int at = 0, hit = -1;
  while (true) {
    Node node = nodes[at];
    vec3 a = (node.low - origin) * inverse, b = (node.high - origin) * inverse, enters = min(a, b), leaves = max(a, b);
    float enter = max(max(enters.x, enters.y), max(enters.z, 0.0));
    if (enter <= min(min(leaves.x, leaves.y), min(leaves.z, nearest))) {
      if (node.left >= 0) {
        stack[depth++][lane] = node.right;
        at = node.left;
        continue;
      }
      nearest = enter;
      hit = node.right;
    }
    if (depth == 0) break;
    at = stack[--depth][lane];
  }
  hits[i] = hit;
}

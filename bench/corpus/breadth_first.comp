#version 450
// A level of a breadth-first search.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Spans { uvec2 spans[]; };
layout(binding = 1) readonly buffer Targets { uint targets[]; };
layout(binding = 2) buffer Levels { uint levels[]; };
layout(binding = 3) readonly buffer Frontier { uint frontier[]; };
layout(binding = 4) buffer Next { uint next_count; uint next[]; };
layout(push_constant) uniform Parameters { uint count; uint level; };

void main() {
  if (gl_GlobalInvocationID.x >= count) return;
  uvec2 span = spans[frontier[gl_GlobalInvocationID.x]];
  for (uint edge = span.x; edge < span.y; ++edge) {
    uint target = targets[edge];
    if (atomicMin(levels[target], level) > level) next[atomicAdd(next_count, 1)] = target;
  }
}

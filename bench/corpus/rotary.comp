#version 450
// Rotary position embedding.
layout(local_size_x = 64) in;

layout(binding = 0) buffer Pairs { vec2 pairs[]; };
layout(binding = 1) readonly buffer Positions { int positions[]; };
layout(push_constant) uniform Parameters { float base; uint pairs_per_head; };

void main() {
  uint pair = gl_LocalInvocationID.x, token = gl_WorkGroupID.x;
  if (pair >= pairs_per_head) return;
  float angle = float(positions[token]) * pow(base, -float(pair) / float(pairs_per_head));
  vec2 x = pairs[token * pairs_per_head + pair];
  pairs[token * pairs_per_head + pair] = vec2(x.x * cos(angle) - x.y * sin(angle), x.x * sin(angle) + x.y * cos(angle));
}

#version 450
// The largest of each 2x2 square.
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) readonly buffer Inputs { vec4 inputs[]; };
layout(binding = 1) writeonly buffer Outputs { vec4 outputs[]; };
layout(push_constant) uniform Parameters { uvec2 size; };

void main() {
  uvec2 at = gl_GlobalInvocationID.xy;
  if (any(greaterThanEqual(at, size))) return;
  uint top = at.y * 4 * size.x + at.x * 2, bottom = top + size.x * 2;
  outputs[at.y * size.x + at.x] = max(max(inputs[top], inputs[top + 1]), max(inputs[bottom], inputs[bottom + 1]));
}

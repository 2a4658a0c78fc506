#version 450
// A step of a grid of springs.
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) readonly buffer Positions { vec4 positions[]; };
layout(binding = 1) buffer Velocities { vec4 velocities[]; };
layout(binding = 2) writeonly buffer Moved { vec4 moved[]; };
layout(push_constant) uniform Parameters { uvec2 size; float rest; float stiffness; float step; };

vec3 pull(vec3 from, uint other) {
  vec3 along = positions[other].xyz - from;
  return normalize(along) * stiffness * (length(along) - rest);
}

void main() {
  uvec2 at = gl_GlobalInvocationID.xy;
  uint i = at.y * size.x + at.x;
  vec3 p = positions[i].xyz, force = vec3(0.0, -9.8, 0.0);
  if (at.x > 0) force += pull(p, i - 1);
  if (at.x + 1 < size.x) force += pull(p, i + 1);
  if (at.y > 0) force += pull(p, i - size.x);
  if (at.y + 1 < size.y) force += pull(p, i + size.x);
  vec3 velocity = (velocities[i].xyz + force * step) * 0.99;
  velocities[i].xyz = velocity;
  moved[i] = vec4(p + velocity * step, 1.0);
}

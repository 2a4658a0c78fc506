#version 450
// Morton codes of points in a box.
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Points { vec4 points[]; };
layout(binding = 1) writeonly buffer Codes { uvec2 codes[]; };
layout(push_constant) uniform Parameters { vec4 low; vec4 scale; };

uint spread(uint x) {
  x = (x | x << 16) & 0x030000ff;
  x = (x | x << 8) & 0x0300f00f;
  x = (x | x << 4) & 0x030c30c3;
  return (x | x << 2) & 0x09249249;
}

void main() {
  uint i = gl_GlobalInvocationID.x;
  uvec3 cell = uvec3(clamp((points[i].xyz - low.xyz) * scale.xyz, 0.0, 1023.0));
  codes[i] = uvec2(spread(cell.x) << 2 | spread(cell.y) << 1 | spread(cell.z), i);
}

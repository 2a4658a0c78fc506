#version 450
// A generation of Conway's game on a torus.
layout(local_size_x = 16, local_size_y = 16) in;

layout(binding = 0) readonly buffer Before { uint before[]; };
layout(binding = 1) writeonly buffer After { uint after[]; };
layout(push_constant) uniform Parameters { uint side; };

void main() {
  uvec2 at = gl_GlobalInvocationID.xy;
  uint neighbours = 0;
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) {
      if (x != 0 || y != 0) neighbours += before[((at.y + y) & (side - 1)) * side + ((at.x + x) & (side - 1))];
    }
  }
  bool was_alive = before[at.y * side + at.x] != 0;
  after[at.y * side + at.x] = neighbours == 3 || (neighbours == 2 && was_alive) ? 1 : 0;
}

#version 450
// Octaves of value noise.
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) writeonly buffer Heights { float heights[]; };
layout(push_constant) uniform Parameters { uint pitch; uint octaves; float frequency; };

float corner(ivec2 at) {
  uint h = uint(at.x) * 747796405u + uint(at.y) * 2891336453u;
  h = (h >> (h >> 28) + 4 ^ h) * 277803737u;
  return float(h >> 8) / 16777216.0;
}

void main() {
  vec2 p = vec2(gl_GlobalInvocationID.xy) * frequency;
  float sum = 0.0, weight = 0.5;
  for (uint octave = 0; octave < octaves; ++octave, p *= 2.0, weight *= 0.5) {
    ivec2 cell = ivec2(floor(p));
    vec2 t = smoothstep(0.0, 1.0, fract(p));
    sum += weight * mix(mix(corner(cell), corner(cell + ivec2(1, 0)), t.x),
                        mix(corner(cell + ivec2(0, 1)), corner(cell + 1), t.x), t.y);
  }
  heights[gl_GlobalInvocationID.y * pitch + gl_GlobalInvocationID.x] = sum;
}

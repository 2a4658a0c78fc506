#version 450
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) writeonly buffer Counts { uint counts[]; };
layout(push_constant) uniform View { uvec2 size; vec2 corner; float pixel_size; uint limit; };

void main() {
  uvec2 pixel = gl_GlobalInvocationID.xy;
  if (pixel.x >= size.x || pixel.y >= size.y) return;

  vec2 c = corner + vec2(pixel) * pixel_size;
  vec2 z = vec2(0.0);
  uint count = 0;
  for (; count < limit; ++count) {
    if (dot(z, z) > 4.0) break;
    z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
  }
  counts[pixel.y * size.x + pixel.x] = count;
}

#version 450
// A convolution over a buffer of floats, with the edges clamped and a radius that is known only at run time.
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) readonly buffer Weights { float weights[]; };
layout(binding = 2) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Parameters { ivec2 size; int radius; };

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  if (pixel.x >= size.x || pixel.y >= size.y) return;

  float sum = 0.0;
  for (int y = -radius; y <= radius; ++y) {
    for (int x = -radius; x <= radius; ++x) {
      ivec2 tap = clamp(pixel + ivec2(x, y), ivec2(0), size - 1);
      sum += weights[(y + radius) * (2 * radius + 1) + x + radius] * source[tap.y * size.x + tap.x];
    }
  }
  result[pixel.y * size.x + pixel.x] = sum;
}

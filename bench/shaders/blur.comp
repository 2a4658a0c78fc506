#version 450
// A 3x3 Gaussian blur, with the edges clamped.
layout(local_size_x = 16, local_size_y = 16) in;

layout(binding = 0, rgba8) uniform readonly image2D source;
layout(binding = 1, rgba8) uniform writeonly image2D blurred;

const float kWeights[3] = float[](0.25, 0.5, 0.25);

void main() {
  ivec2 size = imageSize(source);
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(pixel, size))) return;

  vec4 sum = vec4(0.0);
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) {
      sum += kWeights[x + 1] * kWeights[y + 1] * imageLoad(source, clamp(pixel + ivec2(x, y), ivec2(0), size - 1));
    }
  }
  imageStore(blurred, pixel, sum);
}

#version 450
// The median of each 3x3 square, by a sorting network.
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) readonly buffer Pixels { float pixels[]; };
layout(binding = 1) writeonly buffer Medians { float medians[]; };
layout(push_constant) uniform Parameters { uint pitch; };

float middle(float a, float b, float c) { return max(min(a, b), min(max(a, b), c)); }

void main() {
  uint i = gl_GlobalInvocationID.y * pitch + gl_GlobalInvocationID.x;
  vec3 lows, middles, highs;
  for (uint row = 0; row < 3; ++row) {
    float a = pixels[i + row * pitch], b = pixels[i + row * pitch + 1], c = pixels[i + row * pitch + 2];
    lows[row] = min(min(a, b), c);
    middles[row] = middle(a, b, c);
    highs[row] = max(max(a, b), c);
  }
  medians[i] = middle(max(max(lows.x, lows.y), lows.z), middle(middles.x, middles.y, middles.z),
                      min(min(highs.x, highs.y), highs.z));
}

#version 450
// Three layers at different scales, mixed by a fourth texture.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

layout(binding = 0) uniform sampler2D weights_map;
layout(binding = 1) uniform sampler2D grass;
layout(binding = 2) uniform sampler2D rock;
layout(binding = 3) uniform sampler2D sand;

void main() {
  vec3 weights = texture(weights_map, uv * 0.6).rgb;
  vec3 sum = weights.r * texture(grass, uv).rgb;
  sum += weights.g * texture(rock, uv * 1.5).rgb;
  sum += weights.b * texture(sand, uv * 2.3).rgb;
  color = vec4(sum / (weights.r + weights.g + weights.b), 1.0);
}

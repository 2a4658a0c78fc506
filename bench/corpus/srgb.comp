#version 450
// A tone curve and the sRGB encoding of half-float pixels.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Radiances { uvec2 radiances[]; };
layout(binding = 1) writeonly buffer Pixels { uint pixels[]; };
layout(push_constant) uniform Parameters { float exposure; };

void main() {
  uvec2 halves = radiances[gl_GlobalInvocationID.x];
  vec3 x = vec3(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y).x) * exposure;
  x = clamp(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), 0.0, 1.0);
  x = mix(1.055 * pow(x, vec3(1.0 / 2.4)) - 0.055, 12.92 * x, lessThan(x, vec3(0.0031308)));
  pixels[gl_GlobalInvocationID.x] = packUnorm4x8(vec4(x, 1.0));
}

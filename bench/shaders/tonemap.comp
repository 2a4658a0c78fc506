#version 450
#extension GL_GOOGLE_include_directive : require
// Enlarges a half-float picture through a bilinear sampler, and tone-maps it.
layout(local_size_x = 8, local_size_y = 8) in;

#include "tonemap.glsl"

layout(binding = 0) uniform sampler2D scene;
layout(binding = 1, rgba8) uniform writeonly image2D picture;

void main() {
  ivec2 size = imageSize(picture), pixel = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(pixel, size))) return;
  vec2 uv = (vec2(pixel) + 0.5) / vec2(size);
  imageStore(picture, pixel, tonemapped(textureLod(scene, uv, 0.0).rgb, uv));
}

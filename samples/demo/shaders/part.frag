#version 450
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "sky.glsl"
#include "lighting.glsl"
#include "part.glsl"

layout(set = 1, binding = 0) uniform sampler2D surface;

// With multisampling a pixel's centre can lie outside a thin triangle, where these would be far out of range.
layout(location = 0) centroid in vec3 position;
layout(location = 1) centroid in vec3 smooth_normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

// The sky above, and below it a pattern that stands for the floor.
vec3 surroundings(vec3 direction) {
  vec2 ground = position.xz + direction.xz * position.y / max(-direction.y, 0.05);
  float checks = sin(2.2 * (ground.x + ground.y)) * sin(2.2 * (ground.x - ground.y));
  float contrast = smoothstep(0.1, 0.4, -direction.y) * (1.0 - smoothstep(0.0, 0.3, roughness * position.y));
  float blurred = 0.02 + 0.6 * pow(direction.y * direction.y, 2.0);
  float tile = mix(blurred, smoothstep(-roughness, roughness, checks), contrast);
  vec3 below = mix(vec3(0.03, 0.03, 0.04), vec3(0.45, 0.35, 0.28), tile);
  return mix(below, cloudy_sky(direction, 4.0 * roughness), smoothstep(-0.03 - 0.3 * roughness, 0.03, direction.y));
}

void main() {
  vec3 normal = normalize(smooth_normal);
  vec3 to_eye = normalize(eye - position);
  vec3 base = tint * texture(surface, uv).rgb;
  vec3 head_on = mix(vec3(0.05), base, metalness);
  float openness = mix(0.55, 1.0, smoothstep(0.0, 0.7, position.y + 0.5 * max(normal.y, 0.0)));

  vec3 light = shade(position, normal, base * (1.0 - metalness), head_on, roughness, openness);
  vec3 mirrored = surroundings(reflect(-to_eye, normal));
  light += mirrored * mix(fresnel(head_on, dot(normal, to_eye)), head_on, roughness) * openness;
  color = vec4(tone_map(light), 1.0);
}

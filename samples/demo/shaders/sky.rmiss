#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_tracing : require
#include "scene.glsl"

layout(location = 0) rayPayloadInEXT Surface surface;

vec3 clear_sky(vec3 direction) {
  float height = max(direction.y, 0.0);
  float near_sun = 0.5 + 0.5 * dot(direction, to_sun);
  vec3 horizon = mix(vec3(0.62, 0.36, 0.34), vec3(1.7, 0.8, 0.3), near_sun * near_sun);
  vec3 color = mix(vec3(0.035, 0.11, 0.33), vec3(0.2, 0.34, 0.55), exp(-4.0 * height));
  return mix(color, horizon, exp(-9.0 * height)) + vec3(1.2, 0.65, 0.25) * pow(near_sun, 24.0);
}

// The clouds' density is in red. Alpha is how much they thin out towards the sun, which lights them there.
void main() {
  vec3 direction = gl_WorldRayDirectionEXT;
  vec4 clouds = texel(0.17 * direction.xz / (max(direction.y, 0.0) + 0.12) + 0.3, int(cloud_layer));
  float cover = smoothstep(0.43, 0.7, clouds.r) * smoothstep(0.0, 0.12, direction.y);
  surface.distance = -1.0;
  surface.emission = mix(clear_sky(direction), mix(vec3(0.3, 0.24, 0.33), vec3(1.6, 0.9, 0.55), clouds.a), 0.9 * cover);
}

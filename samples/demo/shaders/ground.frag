#version 450
#extension GL_GOOGLE_include_directive : require
// Polished tiles inside the temple's rim, and water beyond it. Both mirror the scene.
#include "frame.glsl"
#include "sky.glsl"
#include "lighting.glsl"

layout(set = 1, binding = 0) uniform sampler2D tiles;
layout(set = 1, binding = 1) uniform sampler2D reflection;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 up;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

const float kFloorRadius = 7.0;

// The share of the sky that the pedestal and the balls leave open.
float sky_openness() {
  float openness = mix(0.3, 1.0, smoothstep(1.3, 2.2, length(position.xz)));
  for (int i = 0; i < balls.length(); ++i) {
    float nearness = balls[i].w / distance(position, balls[i].xyz);
    openness *= max(1.0 - nearness * nearness * nearness, 0.0);
  }
  return openness;
}

void main() {
  vec3 to_eye = normalize(eye - position);
  float water = step(kFloorRadius, length(position.xz));
  vec2 ripple = texture(noise, position.xz * vec2(0.06, 0.16)).gb - 0.5;
  vec4 tile = texture(tiles, vec2(position.x + position.z, position.x - position.z) * 0.175);

  vec3 albedo = mix(tile.rgb, vec3(0.005, 0.04, 0.05), water);
  float openness = sky_openness();
  vec3 light = shade(position, up, albedo * openness, vec3(0.04), 0.25, openness);

  vec2 shift = ripple * mix(vec2(0.003), vec2(0.03, 0.09), water) * smoothstep(0.0, 0.08, to_eye.y);
  vec3 mirrored = texture(reflection, gl_FragCoord.xy / size + shift).rgb;
  float polish = mix(0.75 * tile.a, 0.95, water);
  vec3 reflectance = polish * fresnel(vec3(0.14), dot(up, to_eye) - 0.2 * ripple.x * water);
  color = vec4(mix(tone_map(light), mirrored, reflectance), 1.0);
}

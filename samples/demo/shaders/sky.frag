#version 450
#extension GL_GOOGLE_include_directive : require
#include "frame.glsl"
#include "sky.glsl"

layout(location = 0) in vec2 screen;
layout(location = 0) out vec4 color;

// The height of a range of hills over the horizon, as the y of a direction.
float hills(float bearing, float row, float height) {
  return height * (textureLod(noise, vec2(0.3 * bearing, row), 1.0).r - 0.36);
}

void main() {
  vec4 point = inverse_view_projection * vec4(screen, 0.9, 1.0);
  vec3 direction = normalize(point.xyz / point.w - eye);
  vec3 light = cloudy_sky(direction, 0.0);

  float bearing = atan(direction.x, -direction.z);
  float edge = 1.0 / size.y;
  vec3 haze = clear_sky(normalize(vec3(direction.x, 0.0, direction.z)));
  vec2 above = smoothstep(-edge, edge, direction.y - vec2(hills(bearing, 0.2, 0.2), hills(bearing, 0.7, 0.1)));
  light = mix(mix(vec3(0.1, 0.11, 0.2), haze, 0.4), light, above.x);
  light = mix(mix(vec3(0.05, 0.06, 0.12), haze, 0.17), light, above.y);
  color = vec4(tone_map(light), 1.0);
}

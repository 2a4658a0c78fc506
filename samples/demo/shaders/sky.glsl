// The sky, and the curve from light to display values.

layout(set = 0, binding = 1) uniform sampler2D noise;

const vec3 kSunlight = vec3(6.4, 4.3, 2.4);

vec3 clear_sky(vec3 direction) {
  float height = max(direction.y, 0.0);
  float near_sun = 0.5 + 0.5 * dot(direction, to_sun);
  vec3 horizon = mix(vec3(0.62, 0.36, 0.34), vec3(1.7, 0.8, 0.3), near_sun * near_sun);
  vec3 color = mix(vec3(0.035, 0.11, 0.33), vec3(0.2, 0.34, 0.55), exp(-4.0 * height));
  return mix(color, horizon, exp(-9.0 * height)) + vec3(1.2, 0.65, 0.25) * pow(near_sun, 24.0);
}

vec2 cloud_position(vec3 direction) { return 0.17 * direction.xz / (max(direction.y, 0.0) + 0.12) + 0.3; }

// Clouds are lit on the side where they thin out towards the sun.
vec3 cloudy_sky(vec3 direction, float blur) {
  vec2 position = cloud_position(direction);
  float density = texture(noise, position, blur).r;
  float sunward = texture(noise, position + 0.012 * to_sun.xz, blur).r;
  vec3 cloud = mix(vec3(0.3, 0.24, 0.33), vec3(1.6, 0.9, 0.55), smoothstep(-0.05, 0.08, density - sunward));
  float cover = smoothstep(0.43, 0.7, density) * smoothstep(0.0, 0.12, direction.y);
  return mix(clear_sky(direction), cloud, 0.9 * cover);
}

vec3 tone_map(vec3 light) {
  vec3 exposed = 1.0 - exp(-1.5 * light);
  return mix(exposed, smoothstep(0.0, 1.0, exposed), 0.35);
}

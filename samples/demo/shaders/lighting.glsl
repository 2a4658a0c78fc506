// A microfacet surface under the sun and the sky.

layout(set = 0, binding = 2) uniform sampler2DShadow shadow_map;

const float kPi = 3.14159265;

float sun_visibility(vec3 position, vec3 normal) {
  vec3 p = (sun_projection * vec4(position + 0.035 * normal, 1.0)).xyz;
  vec2 step_size = 1.2 / vec2(textureSize(shadow_map, 0));
  float sum = 0.0;
  for (int y = -1; y <= 1; ++y) {
    for (int x = -1; x <= 1; ++x) sum += texture(shadow_map, vec3(0.5 + 0.5 * p.xy + vec2(x, y) * step_size, p.z));
  }
  return sum / 9.0;
}

vec3 fresnel(vec3 head_on, float cosine) { return head_on + (1.0 - head_on) * pow(1.0 - clamp(cosine, 0.0, 1.0), 5.0); }

// GGX, with Kelemen's visibility term.
vec3 sun_highlight(vec3 normal, vec3 to_eye, vec3 head_on, float roughness) {
  vec3 halfway = normalize(to_eye + to_sun);
  float alpha_squared = pow(roughness, 4.0);
  float alignment = max(dot(normal, halfway), 0.0);
  float spread = alignment * alignment * (alpha_squared - 1.0) + 1.0;
  float cosine = max(dot(to_eye, halfway), 0.1);
  return fresnel(head_on, cosine) * alpha_squared / (4.0 * kPi * spread * spread * cosine * cosine);
}

vec3 ambient_light(vec3 normal) {
  vec3 sky = mix(vec3(0.15, 0.19, 0.32), vec3(0.42, 0.3, 0.24), smoothstep(-0.4, 1.0, dot(normal, to_sun)));
  return mix(vec3(0.15, 0.105, 0.08), sky, 0.5 + 0.5 * normal.y);
}

vec3 shade(vec3 position, vec3 normal, vec3 albedo, vec3 head_on, float roughness, float openness) {
  vec3 sun = kSunlight * max(dot(normal, to_sun), 0.0) * sun_visibility(position, normal);
  vec3 highlight = sun_highlight(normal, normalize(eye - position), head_on, roughness);
  return sun * (albedo / kPi + highlight) + albedo * ambient_light(normal) * openness;
}

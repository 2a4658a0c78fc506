// Blinn-Phong with two point lights. Also compiled as C++, for the reference.

vec3 point_light(vec3 to_light, vec3 color, vec3 normal, vec3 to_eye, vec3 albedo) {
  float falloff = 1.0f / (1.0f + 0.002f * dot(to_light, to_light));
  vec3 direction = normalize(to_light);
  float diffuse = max(dot(normal, direction), 0.0f);
  float specular = pow(max(dot(normal, normalize(direction + to_eye)), 0.0f), 32.0f);
  return color * (albedo * diffuse + 0.4f * specular) * falloff;
}

vec4 lit(vec3 position, vec3 normal, vec3 eye, vec3 albedo) {
  vec3 n = normalize(normal);
  vec3 to_eye = normalize(eye - position);
  vec3 color = 0.12f * albedo;
  color += point_light(vec3(8.0f, 12.0f, 10.0f) - position, vec3(1.4f, 1.3f, 1.1f), n, to_eye, albedo);
  color += point_light(vec3(-12.0f, -2.0f, 8.0f) - position, vec3(0.3f, 0.4f, 0.6f), n, to_eye, albedo);
  return vec4(color, 1.0f);
}

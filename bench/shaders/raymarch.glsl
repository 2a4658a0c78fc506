// Sphere tracing of a distance field. Also compiled as C++, for the reference.

float smooth_min(float a, float b, float width) {
  float t = clamp(0.5f + 0.5f * (b - a) / width, 0.0f, 1.0f);
  return mix(b, a, t) - width * t * (1.0f - t);
}

float distance_to_scene(vec3 p) {
  float ball = length(p - vec3(0.0f, 1.0f, 0.0f)) - 0.8f;
  float ring = length(vec2(length(vec2(p.x, p.z)) - 1.3f, p.y - 0.5f)) - 0.25f;
  float box = length(max(abs(p - vec3(2.6f, 0.5f, -0.5f)) - 0.4f, 0.0f)) - 0.1f;
  return min(smooth_min(min(ball, box), ring, 0.5f), p.y);
}

vec3 normal_at(vec3 p) {
  float here = distance_to_scene(p);
  return normalize(vec3(distance_to_scene(p + vec3(0.002f, 0.0f, 0.0f)) - here,
                        distance_to_scene(p + vec3(0.0f, 0.002f, 0.0f)) - here,
                        distance_to_scene(p + vec3(0.0f, 0.0f, 0.002f)) - here));
}

float openness_at(vec3 p, vec3 normal) {
  float occlusion = 0.0f;
  for (int i = 1; i <= 3; ++i) {
    float reach = 0.15f * float(i);
    occlusion += (reach - distance_to_scene(p + normal * reach)) / float(i);
  }
  return clamp(1.0f - 2.0f * occlusion, 0.0f, 1.0f);
}

float soft_shadow(vec3 p, vec3 to_light) {
  float light = 1.0f;
  float travelled = 0.05f;
  for (int i = 0; i < 24 && light > 0.0f && travelled < 6.0f; ++i) {
    float gap = distance_to_scene(p + to_light * travelled);
    light = min(light, 8.0f * gap / travelled);
    travelled += clamp(gap, 0.05f, 0.4f);
  }
  return max(light, 0.0f);
}

vec4 raymarch(vec2 pixel, vec2 size) {
  vec2 screen = (2.0f * pixel - size) / size.y;
  vec3 eye = vec3(0.5f, 2.4f, 4.5f);
  vec3 ray = normalize(vec3(screen.x, -screen.y - 0.7f, -2.0f));

  float travelled = 0.0f;
  for (int i = 0; i < 48; ++i) {
    float gap = distance_to_scene(eye + ray * travelled);
    travelled += gap;
    if (gap < 0.002f * travelled || travelled > 20.0f) break;
  }

  vec3 sky = vec3(0.5f, 0.65f, 0.9f) - 0.6f * ray.y;
  vec3 color = sky;
  if (travelled < 20.0f) {
    vec3 p = eye + ray * travelled;
    vec3 normal = normal_at(p);
    vec3 sun = normalize(vec3(-0.6f, 0.7f, 0.4f));
    vec3 albedo = 0.5f + 0.35f * cos(vec3(0.0f, 1.0f, 2.0f) + 3.0f * p.y + sin(2.0f * p.x) * sin(2.0f * p.z));
    float specular = pow(max(dot(reflect(ray, normal), sun), 0.0f), 24.0f);
    color = (0.8f * albedo * max(dot(normal, sun), 0.0f) + 0.5f * specular) * soft_shadow(p, sun);
    color += 0.2f * albedo * openness_at(p, normal);
    color = mix(sky, color, exp(-0.0008f * travelled * travelled * travelled));
  }
  return vec4(pow(color, vec3(1.0f / 2.2f)), 1.0f);
}

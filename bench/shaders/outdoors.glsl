// The camera, light and materials of the ray workloads. Also compiled as C++, for the reference and for Embree.

const vec3 kEye = vec3(0.5f, 5.0f, 12.5f);
const vec3 kToSun = vec3(0.48f, 0.8f, 0.36f);
const float kNear = 0.002f;
const float kFar = 100.0f;
const uint kSegments = 3u;

vec3 camera_direction(uvec2 pixel, uvec2 size) {
  vec2 screen = (vec2(pixel) + 0.5f - 0.5f * vec2(size)) * (0.6f / float(size.y));
  return normalize(vec3(screen.x, -0.37f - 0.93f * screen.y, -0.93f + 0.37f * screen.y));
}

vec3 sky(vec3 direction) { return mix(vec3(0.6f, 0.6f, 0.6f), vec3(0.2f, 0.3f, 0.6f), abs(direction.y)); }

vec3 albedo_at(vec3 position) { return 0.55f + 0.3f * sin(vec3(position.x, 2.0f * position.y, position.z)); }

vec3 facing(vec3 normal, vec3 direction) { return normalize(dot(normal, direction) < 0.0f ? normal : -normal); }

uint scramble(uint value) {
  value = (value ^ (value >> 16u)) * 0x85ebca6bu;
  value = (value ^ (value >> 13u)) * 0xc2b2ae35u;
  return value ^ (value >> 16u);
}

// A random direction, weighted by its cosine to the normal.
vec3 bounce(vec3 normal, uvec2 pixel, uint segment) {
  uint bits = scramble((pixel.y * 4096u + pixel.x) * kSegments + segment + 1u);
  float height = float(bits & 0xffffu) / 32768.0f - 1.0f;
  float angle = (float(bits >> 16u) / 32768.0f - 1.0f) * 3.14159265f;
  float radius = sqrt(1.0f - height * height);
  return normalize(normal + 0.999f * vec3(radius * cos(angle), radius * sin(angle), height));
}

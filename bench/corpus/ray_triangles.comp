#version 450
// Each ray against every triangle.
layout(local_size_x = 64) in;

layout(binding = 0) readonly buffer Corners { vec4 corners[]; };
layout(binding = 1) readonly buffer Rays { vec4 rays[]; };
layout(binding = 2) writeonly buffer Hits { vec4 hits[]; };
layout(push_constant) uniform Parameters { uint triangles; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  vec3 origin = rays[2 * i].xyz, direction = rays[2 * i + 1].xyz;
  vec4 best = vec4(1e30, 0.0, 0.0, -1.0);
  for (uint which = 0; which < triangles; ++which) {
    vec3 a = corners[3 * which].xyz, ab = corners[3 * which + 1].xyz - a, ac = corners[3 * which + 2].xyz - a;
    vec3 p = cross(direction, ac), s = origin - a, q = cross(s, ab);
    float scale = dot(ab, p);
    if (abs(scale) < 1e-8) continue;
    vec3 hit = vec3(dot(ac, q), dot(s, p), dot(direction, q)) / scale;
    if (all(greaterThanEqual(hit, vec3(0.0))) && hit.y + hit.z <= 1.0 && hit.x < best.x) best = vec4(hit, which);
  }
  hits[i] = best;
}

// A ring as a grid of square patches, each of kPatchSide quads to a side.
layout(constant_id = 0) const uint kPatchColumns = 1;
layout(constant_id = 1) const uint kPatchRows = 1;
const uint kPatchSide = 8;

struct Instance { mat4 model; vec4 color; };
layout(binding = 0) uniform Camera { mat4 view_projection; vec3 eye; };
layout(binding = 1) readonly buffer Instances { Instance instances[]; };

struct RingPoint { vec4 world; vec3 normal; vec3 albedo; };

// `number` counts the patches of all rings, and `within` runs from 0 to 1.
RingPoint ring_point(uint number, vec2 within) {
  const uint ring = number / (kPatchColumns * kPatchRows);
  const vec2 corner = vec2(number % kPatchColumns, number / kPatchColumns % kPatchRows);
  const vec2 angles = 6.28318530718 * (corner + within) / vec2(kPatchColumns, kPatchRows);
  const vec3 outward = vec3(sin(angles.x), 0.0, cos(angles.x));
  const vec3 normal = cos(angles.y) * outward + vec3(0.0, sin(angles.y), 0.0);
  const mat4 model = instances[ring].model;
  return RingPoint(model * vec4(outward + 0.4 * normal, 1.0), mat3(model) * normal, instances[ring].color.rgb);
}

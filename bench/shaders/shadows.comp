#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_query : require
#include "ray_scene.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

void main() {
  uvec2 pixel = gl_GlobalInvocationID.xy;
  uvec2 size = uvec2(imageSize(picture));
  if (any(greaterThanEqual(pixel, size))) return;
  vec3 direction = camera_direction(pixel, size);
  vec3 light = sky(direction);

  rayQueryEXT query;
  rayQueryInitializeEXT(query, scene, gl_RayFlagsNoneEXT, 0xff, kEye, kNear, direction, kFar);
  while (rayQueryProceedEXT(query)) {}
  if (rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT) {
    vec3 position = kEye + direction * rayQueryGetIntersectionTEXT(query, true);
    vec3 normal = facing(normal_at(rayQueryGetIntersectionPrimitiveIndexEXT(query, true),
                                   rayQueryGetIntersectionBarycentricsEXT(query, true)), direction);
    rayQueryInitializeEXT(query, scene, gl_RayFlagsTerminateOnFirstHitEXT, 0xff, position + kNear * normal, kNear,
                          kToSun, kFar);
    while (rayQueryProceedEXT(query)) {}
    bool lit = rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT;
    light = albedo_at(position) * (0.25 + (lit ? 0.75 * max(dot(normal, kToSun), 0.0) : 0.0));
  }
  imageStore(picture, ivec2(pixel), vec4(light, 1.0));
}

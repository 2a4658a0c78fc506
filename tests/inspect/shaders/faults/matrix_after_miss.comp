#version 460
// kind: ray-query-misuse
// guest: rays
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_ray_query : require
#include "../resources.glsl"
#include "../scene.glsl"
layout(local_size_x = 8, local_size_y = 8) in;
void main() {
  rayQueryEXT query;
  rayQueryInitializeEXT(query, scene, 0, 0xff, ORIGIN(gl_GlobalInvocationID), 0, kForward, 9);
  while (rayQueryProceedEXT(query)) {}
  WRONG_OR(, if (rayQueryGetIntersectionTypeEXT(query, true) == 0) return);
  words[gl_LocalInvocationIndex] = uint(rayQueryGetIntersectionWorldToObjectEXT(query, true)[0].x);  // fault
}

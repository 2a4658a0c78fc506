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
  if (WRONG_OR(gl_LocalInvocationIndex != 5, true)) {
    rayQueryInitializeEXT(query, scene, 0, 0xff, ORIGIN(gl_GlobalInvocationID), 0, kForward, 9);
  }
  words[gl_LocalInvocationIndex] = rayQueryGetRayFlagsEXT(query);  // fault
}

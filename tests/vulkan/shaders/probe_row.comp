#version 460
#extension GL_EXT_ray_query : require
// Replaces each word, a place along x, with the number of the triangle there.

layout(local_size_x = 4) in;
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) buffer Words { uint words[]; };

void main() {
  uint index = gl_LocalInvocationIndex;
  rayQueryEXT query;
  rayQueryInitializeEXT(query, scene, 0, 0xff, vec3(float(words[index]) + 0.25, 0.25, 1.0), 0.0, vec3(0.0, 0.0, -1.0), 2.0);
  while (rayQueryProceedEXT(query)) {}
  bool hit = rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
  words[index] = hit ? rayQueryGetIntersectionPrimitiveIndexEXT(query, true) : ~0u;
}

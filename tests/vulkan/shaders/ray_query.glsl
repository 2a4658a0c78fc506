#include "ray_scene.glsl"

// Two queries are in flight, in an array with an index known only at run time.
void query_column(uint invocation) {
  rayQueryEXT queries[2];
  const uint own = invocation / 4 % 2;
  rayQueryInitializeEXT(queries[own], scene, ray_flags, 0xff, origin_of(invocation), 0, kDirection, 100);
  rayQueryInitializeEXT(queries[1 - own], scene, 0, 0xff, origin_of(2), 0, kDirection, 100);
  while (rayQueryProceedEXT(queries[own])) {
    rayQueryProceedEXT(queries[1 - own]);
    if (rayQueryGetIntersectionTypeEXT(queries[own], false) == gl_RayQueryCandidateIntersectionAABBEXT) {
      rayQueryGenerateIntersectionEXT(queries[own], nearest);
    } else if (rayQueryGetIntersectionTEXT(queries[own], false) >= nearest) {
      rayQueryConfirmIntersectionEXT(queries[own]);
    }
  }
  const uint type = rayQueryGetIntersectionTypeEXT(queries[own], true);
  results[invocation][3].x = type;
  if (type == gl_RayQueryCommittedIntersectionNoneEXT) return;
  const bool is_triangle = type == gl_RayQueryCommittedIntersectionTriangleEXT;
  results[invocation][0] = vec4(rayQueryGetIntersectionTEXT(queries[own], true),
                                is_triangle ? rayQueryGetIntersectionBarycentricsEXT(queries[own], true) : vec2(0),
                                rayQueryGetIntersectionPrimitiveIndexEXT(queries[own], true));
  results[invocation][1] = vec4(rayQueryGetIntersectionInstanceIdEXT(queries[own], true),
                                rayQueryGetIntersectionInstanceCustomIndexEXT(queries[own], true),
                                rayQueryGetIntersectionObjectToWorldEXT(queries[own], true)[3].x,
                                rayQueryGetIntersectionWorldToObjectEXT(queries[own], true)[3].x);
  results[invocation][2].xyz = rayQueryGetIntersectionObjectRayOriginEXT(queries[own], true);
}

// With the guest's option `rays`: a triangle at z = 2, with corners at (0, 0), (4, 0) and (0, 4).
layout(set = 2, binding = 0) uniform accelerationStructureEXT scene;

const vec3 kForward = vec3(0, 0, 1);
#define ORIGIN(id) vec3(vec2(id) + 0.25, 0)

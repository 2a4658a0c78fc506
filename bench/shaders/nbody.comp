#version 450
// Each body's acceleration towards all the others, which pass through shared memory a tile at a time.
layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Bodies { vec4 bodies[]; };
layout(binding = 1) writeonly buffer Accelerations { vec4 accelerations[]; };
layout(push_constant) uniform Parameters { uint count; float softening; };

shared vec4 tile[gl_WorkGroupSize.x];

void main() {
  vec3 position = bodies[gl_GlobalInvocationID.x].xyz;
  vec3 sum = vec3(0.0);
  for (uint start = 0; start < count; start += gl_WorkGroupSize.x) {
    tile[gl_LocalInvocationID.x] = bodies[start + gl_LocalInvocationID.x];
    barrier();
    for (uint i = 0; i < gl_WorkGroupSize.x; ++i) {
      vec3 towards = tile[i].xyz - position;
      float nearness = inversesqrt(dot(towards, towards) + softening);
      sum += towards * (tile[i].w * nearness * nearness * nearness);
    }
    barrier();
  }
  accelerations[gl_GlobalInvocationID.x] = vec4(sum / float(count), 0.0);
}

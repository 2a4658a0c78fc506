#version 450
// Lists the lights that reach a tile's range of depths.
layout(local_size_x = 16, local_size_y = 16) in;

layout(binding = 0) readonly buffer Depths { float depths[]; };
layout(binding = 1) readonly buffer Lights { vec4 lights[]; };
layout(binding = 2) writeonly buffer Lists { uint lists[]; };
layout(push_constant) uniform Parameters { uint pitch; uint light_count; vec2 scale; };

shared uint nearest, farthest, found, list[255];

void main() {
  uint lane = gl_LocalInvocationIndex;
  if (lane == 0) {
    nearest = 0x7f7fffff;
    farthest = found = 0;
  }
  barrier();
  uint depth = floatBitsToUint(depths[gl_GlobalInvocationID.y * pitch + gl_GlobalInvocationID.x]);
  atomicMin(nearest, depth);
  atomicMax(farthest, depth);
  barrier();
  vec3 low = vec3(vec2(gl_WorkGroupID.xy) * scale, uintBitsToFloat(nearest));
  vec3 high = vec3(low.xy + scale, uintBitsToFloat(farthest));
  for (uint light = lane; light < light_count; light += 256) {
    vec3 away = lights[light].xyz - clamp(lights[light].xyz, low, high);
    if (dot(away, away) <= lights[light].w * lights[light].w) list[min(atomicAdd(found, 1), 254)] = light;
  }
  barrier();
  uint tile = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  lists[tile * 256 + lane] = lane == 0 ? found : list[lane - 1];
}

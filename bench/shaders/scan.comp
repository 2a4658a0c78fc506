#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
// The inclusive prefix sums of each block of 256 values, at any subgroup size.
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 1) writeonly buffer Sums { uint sums[]; };
layout(push_constant) uniform Parameters { uint count; };

shared uint subgroup_offsets[gl_WorkGroupSize.x];

void main() {
  uint i = gl_GlobalInvocationID.x;
  uint sum = subgroupInclusiveAdd(i < count ? values[i] : 0);
  if (gl_SubgroupInvocationID == gl_SubgroupSize - 1) subgroup_offsets[gl_SubgroupID] = sum;
  barrier();

  // The first subgroup turns the subgroups' totals into offsets. There may be more of them than it has lanes.
  if (gl_SubgroupID == 0) {
    uint carry = 0;
    for (uint start = 0; start < gl_NumSubgroups; start += gl_SubgroupSize) {
      uint slot = start + gl_SubgroupInvocationID;
      uint total = slot < gl_NumSubgroups ? subgroup_offsets[slot] : 0;
      uint offset = carry + subgroupExclusiveAdd(total);
      if (slot < gl_NumSubgroups) subgroup_offsets[slot] = offset;
      carry += subgroupAdd(total);
    }
  }
  barrier();

  if (i < count) sums[i] = sum + subgroup_offsets[gl_SubgroupID];
}

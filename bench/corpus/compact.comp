#version 450
// Keeps the positive values, with one atomic for each subgroup.
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Values { float values[]; };
layout(binding = 1) writeonly buffer Kept { float kept[]; };
layout(binding = 2) buffer Counter { uint total; };

void main() {
  float value = values[gl_GlobalInvocationID.x];
  uvec4 votes = subgroupBallot(value > 0.0);
  uint start = 0;
  if (subgroupElect()) start = atomicAdd(total, subgroupBallotBitCount(votes));
  start = subgroupBroadcastFirst(start);
  if (value > 0.0) kept[start + subgroupBallotExclusiveBitCount(votes)] = value;
}

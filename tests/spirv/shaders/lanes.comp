#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_quad : require
layout(local_size_x = 8) in;
layout(binding = 0, std430) buffer Data { uint words[]; };
shared uint total;

void main() {
  uint lane = gl_LocalInvocationIndex;
  if (lane == 0) total = 0;
  barrier();
  atomicAdd(total, lane);
  barrier();
  // Lanes leave in different rounds, and meet again after the loop.
  uint together = 0;
  for (uint round = 0;; ++round) {
    if (round == lane / 3) {
      together = subgroupAdd(1);
      break;
    }
  }
  uint odd_below = subgroupBallotExclusiveBitCount(subgroupBallot((lane & 1) != 0));
  words[lane] = total * 10000 + subgroupAdd(1) * 1000 + together * 100 + odd_below * 10 + subgroupQuadSwapDiagonal(lane);
}

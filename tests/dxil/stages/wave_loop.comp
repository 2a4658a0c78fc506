#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 32) in;
layout(binding = 1) buffer Keys { uint keys[]; };

// The lanes that have each key in turn count one another, on their way out of the loop.
void main() {
  uint key = keys[gl_LocalInvocationIndex] % 3;
  while (true) {
    if (key == subgroupBroadcastFirst(key)) {
      keys[gl_LocalInvocationIndex] = subgroupAdd(1);
      break;
    }
  }
}

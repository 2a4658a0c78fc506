#version 450
// Normalises a row of 1,024 values, with subgroup sums.
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 256) in;

layout(binding = 0) readonly buffer Inputs { vec4 inputs[]; };
layout(binding = 1) readonly buffer Gains { vec4 gains[]; };
layout(binding = 2) writeonly buffer Outputs { vec4 outputs[]; };
layout(push_constant) uniform Parameters { float epsilon; };

shared vec2 partial[8];

void main() {
  uint i = gl_GlobalInvocationID.x;
  vec4 x = inputs[i];
  vec2 sums = subgroupAdd(vec2(dot(x, vec4(1.0)), dot(x, x)));
  if (subgroupElect()) partial[gl_SubgroupID] = sums;
  barrier();
  sums = vec2(0.0);
  for (uint group = 0; group < gl_NumSubgroups; ++group) sums += partial[group];
  float mean = sums.x / 1024.0, variance = sums.y / 1024.0 - mean * mean;
  outputs[i] = (x - mean) * inversesqrt(variance + epsilon) * gains[gl_LocalInvocationID.x];
}

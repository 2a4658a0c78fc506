#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#include "common.glsl"

void main() {
  uint x = word(0);
  float whole = floor(number(0));
  if (word(1) % 5 != 0) {
    put(subgroupAdd(x)); put(subgroupMul(x)); put(subgroupMin(x)); put(subgroupMax(int(x))); put(subgroupXor(x));
    put(subgroupAnd(x | word(2))); put(subgroupOr(x % 2 == 0)); put(subgroupAdd(whole)); put(subgroupMin(number(1)));
    put(subgroupInclusiveAdd(x)); put(subgroupExclusiveMul(x)); put(subgroupInclusiveMax(number(1)));
    put(subgroupExclusiveMin(int(x))); put(subgroupExclusiveAnd(x % 4 != 0)); put(subgroupClusteredAdd(x, 4));
    put(int(subgroupExclusiveMax(int8_t(x)))); put(subgroupAdd(uint64_t(x) << 16));
  }
  put(subgroupClusteredMax(x, 2));
}

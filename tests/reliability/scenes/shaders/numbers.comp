#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "random.glsl"
layout(local_size_x = 32) in;
layout(constant_id = 0) const uint kSeed = 0;
layout(binding = 0) buffer Rows { uint rows[][20]; };

// A NaN's sign and payload are not promised.
uint bits(float value) { return isnan(value) ? 0x7fc00000u : floatBitsToUint(value); }

void main() {
  const uint i = gl_GlobalInvocationID.x + 1000 * kSeed;
  // Any float at all, a denormal one, and ordinary ones.
  const float any = uintBitsToFloat(scramble(i));
  const float tiny = uintBitsToFloat(scramble(i) >> 9);
  const vec3 p = 8 * point(i);
  const double wide = double(p.x) / double(p.y);
  const float16_t narrow = float16_t(p.x) * float16_t(p.y) + float16_t(wide);
  // The compiler works these two out, in the thread that makes the pipeline.
  const float folded = float(kSeed + 1) / 3 + sqrt(float(kSeed + 2));
  const float folded_tiny = uintBitsToFloat(kSeed + 1000) * 0.3;

  rows[gl_GlobalInvocationID.x] = uint[](
      bits(p.x * p.y + p.z), bits(fma(any, p.x, tiny)), bits(tiny * p.x), bits(1 / any), bits(inversesqrt(abs(any))),
      bits(sin(p.x) + cos(any)), bits(exp(p.x * 12)), bits(pow(abs(p.x), p.y)), bits(atan(p.x, any)),
      bits(floor(any) + roundEven(p.x) + fract(p.y)), uint(any) ^ uint(int(any)), bits(float(scramble(i))),
      bits(min(any, p.x)), bits(dot(normalize(p), p.zxy)), bits(float(narrow)), packHalf2x16(vec2(p.x * 1e-6, p.y * 1e4)),
      unpackDouble2x32(fma(wide, sqrt(abs(wide)), floor(wide))).x, bits(subgroupAdd(p.x)), bits(folded),
      bits(folded_tiny));
}

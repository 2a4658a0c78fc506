// What makes ocloc use the parts of the EU that the shared corpus does not reach.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#ifdef cl_intel_subgroups
#define SIMD(size) __attribute__((intel_reqd_sub_group_size(size)))
#else
#define SIMD(size)
#endif

__attribute__((noinline)) int collatz_steps(int n) {
  int steps = 0;
  for (; n != 1; ++steps) {
    if (steps == 40) return -n;
    n = n & 1 ? 3 * n + 1 : n / 2;
  }
  return steps;
}

__attribute__((noinline)) long mix_steps(int a, int b) { return a & 2 ? collatz_steps(a) * (long)b : collatz_steps(b); }

// run: global=40 local=20 out:i64*40 in:i32*41:1..5000
kernel SIMD(8) void subroutines(global long* out, global const int* in) {
  size_t i = get_global_id(0);
  out[i] = in[i] % 3 != 0 ? mix_steps(in[i], in[i + 1]) : collatz_steps(in[i + 1]);
}

// run: global=32 local=32 out:u32*512 in:u32*4096 i32:5
kernel SIMD(32) void spills(global uint16* out, global const uint16* in, int rounds) {
  size_t i = get_global_id(0);
  uint16 a = in[i], b = in[i + 32], c = in[i + 64];
  for (int n = 0; n < rounds + (a.s0 & 1); ++n) {
    a += b.sfedcba9876543210 ^ c;
    if (a.s3 & 4) b ^= c.s123456789abcdef0 + a;
    c -= a >> 3;
  }
  out[i] = a ^ b ^ c;
}

// run: global=32 local=16 out:i32*32 in:i32*2048:0..2047
kernel void large_private(global int* out, global const int* in) {
  int own[9000];
  size_t i = get_global_id(0);
  for (int n = 0; n < 9000; n += 4) own[n] = in[(n + i) & 2047];
  out[i] = own[4 * in[i]] - own[4 * in[i + 1]];
}

// run: global=64 local=32 out:i64*256 in:i64*64 in:i64*64
kernel void long_divisions(global long4* out, global const long* a, global const long* b) {
  size_t i = get_global_id(0);
  long y = b[i] >> (i % 60) | 1;
  out[i] = (long4)(a[i] / y, (ulong)a[i] % (ulong)y, mul_hi(a[i], y), add_sat(a[i], b[i]) ^ hadd(a[i], y));
}

// run: global=64 local=32 out:f32*256 out:u16*256 in:i64*64 in:f64*64:-70000..70000
kernel void rounding_modes(global float4* out, global half* halves, global const long* a, global const double* b) {
  size_t i = get_global_id(0);
  out[i] = (float4)(convert_float_rtz((int)a[i]), convert_float_rtp(a[i]), convert_float_rtn(b[i]), convert_float(a[i]));
  float small = b[i] * (i & 1 ? 1e-9 : 1);
  vstore_half_rte(small, 4 * i, halves);
  vstore_half_rtz(small, 4 * i + 1, halves);
  vstore_half_rtp(small, 4 * i + 2, halves);
  vstore_half_rtn(small, 4 * i + 3, halves);
}

// run: global=256 local=32 out:f64*512 in:u64*256 in:u64*256
kernel void exact_doubles(global double2* out, global const ulong* a, global const ulong* b) {
  size_t i = get_global_id(0);
  // Every other pair has moderate exponents, which take the steps of `madm`.
  ulong mask = i & 1 ? ~0UL : 0x80ffffffffffffffUL, bits = i & 1 ? 0 : 0x3f00000000000000UL;
  double x = as_double((a[i] & mask) | bits), y = as_double((b[i] & mask) | bits);
  out[i] = (double2)(x / y, sqrt(fabs(x)));
}

// run: global=64 local=32 out:i8*256 out:u16*256 in:i8*256 in:u16*256
kernel void saturation(global char4* bytes, global ushort4* words, global const char4* a, global const ushort4* b) {
  size_t i = get_global_id(0);
  char4 x = a[i];
  ushort4 y = b[i];
  bytes[i] = add_sat(x, x.wzyx) ^ rhadd(x, x.yzwx) ^ convert_char4_sat(y >> (ushort)8) ^ (x >> x.wzyx) ^ x / (x.zwxy | (char)65);
  words[i] = sub_sat(y, y.wzyx) ^ mad_sat(y, y >> (ushort)14, y) ^ clz(y) ^ rotate(y, y.yzwx) ^ convert_ushort4(abs(x));
}

// run: global=64 local=32 out:u32*256 in:u32*64
kernel SIMD(16) void subgroups(global uint4* out, global const uint* in) {
  size_t i = get_global_id(0), first = i & ~15UL;
#ifdef cl_intel_subgroups
  uint x = intel_sub_group_block_read(in + first);
  out[i] = (uint4)(intel_sub_group_shuffle(x, x & 15), sub_group_reduce_max(x), sub_group_scan_inclusive_add(x),
                   sub_group_any(x % 16 == 0) + 2 * sub_group_broadcast(x, 3));
#else
  uint most = 0, sum = 0, any = 0;
  for (size_t n = first; n < first + 16; ++n) {
    most = max(most, in[n]);
    sum += n <= i ? in[n] : 0;
    any |= in[n] % 16 == 0;
  }
  out[i] = (uint4)(in[first + (in[i] & 15)], most, sum, any + 2 * in[first + 3]);
#endif
}

// run: global=64 local=32 out:f16*256 in:f32*192:-8..8
kernel void halves(global half* out, global const float* in) {
  size_t i = get_global_id(0);
#ifdef cl_intel_subgroups
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
  half a = in[i], b = in[i + 64], c = in[i + 128];
  vstore4((half4)(a + b, a * c, fmax(b, c), a < c ? (half)(short)b : floor(a)), i, out);
#else
  ushort bits;
#define HALF(x) (vstore_half(x, 0, (half*)&bits), vload_half(0, (half*)&bits))
  float a = HALF(in[i]), b = HALF(in[i + 64]), c = HALF(in[i + 128]);
  vstore_half4((float4)(a + b, a * c, fmax(b, c), a < c ? (short)b : floor(a)), i, out);
#endif
}

// run: global=1 local=1 out:i32*2 in:i32*1 i32:7 local:8 i64:5
kernel void without_ids(global int* out, global const int* unused, int a, local int* neither, long b) {
  out[0] = a;
  out[1] = b;
}

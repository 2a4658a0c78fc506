// Integers of every width, doubles, vectors and conversions.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// run: global=64 local=64 out:i32*256 in:i32*64 in:i32*64:-5000..5000
kernel void divisions(global int4* out, global const int* a, global const int* b) {
  size_t i = get_global_id(0);
  int x = a[i], y = b[i] * 2 + 1;
  out[i] = (int4)(x / y, ~x % y, (uint)x / (uint)abs(y), x / 7 + (uint)x % 10);
}

// run: global=64 local=32 out:u32*256 in:u32*64 in:u32*64
kernel void bit_functions(global uint4* out, global const uint* a, global const uint* b) {
  size_t i = get_global_id(0);
  uint x = a[i], y = b[i];
  out[i] = (uint4)(popcount(x) | clz(x >> (y & 31)) << 8, rotate(x, y), bitselect(x, y, x * y), mul_hi(x, y));
}

// run: global=64 local=32 out:i32*512 in:i32*64 in:i32*64
kernel void integer_functions(global int* out, global const int* a, global const int* b) {
  size_t i = get_global_id(0);
  int x = a[i], y = b[i];
  out += 8 * i;
  out[0] = add_sat(x, y);
  out[1] = sub_sat((uint)x, (uint)y);
  out[2] = sub_sat(x, y);
  out[3] = hadd(x, y) ^ rhadd((uint)x, (uint)y);
  out[4] = abs_diff(x >> 1, y >> 1);
  out[5] = mad24(x >> 20, y >> 20, 77);
  out[6] = mul_hi(x, y);
  out[7] = upsample((short)x, (ushort)y);
}

// run: global=64 local=64 out:i8*64 out:u16*64 in:i8*64 in:u16*64
kernel void small_integers(global char* bytes, global ushort* shorts, global const char* a, global const ushort* b) {
  size_t i = get_global_id(0);
  char x = a[i];
  ushort y = b[i];
  bytes[i] = (x >> 2) * x + (x < (char)y ? x / 3 : (uchar)y % 9);
  shorts[i] = max(y, (ushort)(x * 200)) + (ushort)(y << (x & 7)) / 5;
}

// run: global=64 local=32 out:u64*64 in:u64*64
kernel void long_hash(global ulong* out, global const ulong* in) {
  ulong x = in[get_global_id(0)];
  for (int round = 0; round < 3; ++round) {
    x = (x ^ x >> 29) * 0x9e3779b97f4a7c15ul + round;
    x += (long)x < 0 ? x << (x & 63) : (ulong)((long)~x >> (x >> 8 & 63));
  }
  out[get_global_id(0)] = x;
}

// run: global=32 local=32 out:i64*128 in:i64*32 in:i64*32 i64:-1234567890123
kernel void long_divisions(global long* out, global const long* a, global const long* b, long bias) {
  size_t i = get_global_id(0);
  long x = a[i], y = (b[i] >> (i + 20)) * 4 + 1;
  out[4 * i] = x / y;
  out[4 * i + 1] = (ulong)x % (ulong)y;
  out[4 * i + 2] = mul_hi((ulong)x, (ulong)b[i]);
  out[4 * i + 3] = min(x >> 22, bias) + clz(y) + popcount(x);
}

// run: global=64 local=32 out:f64*64 in:f64*64 f64:0.375 tolerance=8
kernel void double_polynomial(global double* out, global const double* in, double scale) {
  double x = in[get_global_id(0)], sum = 0;
  for (int power = 8; power > 0; --power) sum = fma(sum, x, scale * power);
  out[get_global_id(0)] = x < 0 ? fabs(sum) : -sum * x;
}

// run: global=32 local=32 out:f64*128 in:f64*32:0.01..5000 tolerance=2
kernel void double_roots(global double4* out, global const double* in) {
  double x = in[get_global_id(0)], guess = x;
  for (int round = 0; round < 3; ++round) guess = (guess + x / guess) * 0.5;
  out[get_global_id(0)] = (double4)(guess, sqrt(x), floor(-x) + trunc(x * 3), rint(x) + fmin(ceil(x), 900.0));
}

// run: global=64 local=64 out:i32*256 out:f32*256 in:f32*64:-30000..30000 in:i32*64
kernel void conversions(global int4* whole, global float4* real, global const float* a, global const int* b) {
  size_t i = get_global_id(0);
  float x = a[i];
  int n = b[i];
  whole[i] = (int4)((int)x, (uint)fabs(x), convert_int_rte(x) + convert_int_rtn(x), convert_uchar_sat(x * 0.0625f));
  real[i] = (float4)(n, (uint)n, (char)n, convert_ushort_sat(n >> 14));
}

// run: global=32 local=16 out:i64*64 out:f64*64 out:f32*64 in:f64*32:-1e15..1e15 in:i64*32
kernel void wide_conversions(global long2* whole, global double2* real, global float2* narrow, global const double* a,
                             global const long* b) {
  size_t i = get_global_id(0);
  whole[i] = (long2)((long)a[i], (long)(float)a[i]);
  real[i] = (double2)(b[i], (uint)b[i]);
  narrow[i] = (float2)(a[i], b[i]);
}

// run: global=32 local=32 out:f32*128 in:f32*128 in:f32*16 tolerance=4
kernel void transform(global float4* out, global const float4* in, constant float4* matrix) {
  float4 v = in[get_global_id(0)];
  float4 moved = matrix[0] * v.x + matrix[1] * v.y + matrix[2] * v.z + matrix[3];
  out[get_global_id(0)] = select(moved, moved.wzyx, v > 0.0f);
}

// run: global=32 local=16 out:i32*128 in:i32*128:-99..99
kernel void vector_relations(global int4* out, global const int4* in) {
  int4 v = in[get_global_id(0)];
  int4 flags = v > v.yzwx;
  v.odd = v.lo - v.hi;
  out[get_global_id(0)] = (flags ? v : -v) + (any(v > 90) ? 1000 : 0) + (all(v.xyz < 40) ? 5000 : 0);
}

// run: global=16 local=16 out:u32*128 out:u8*256 in:u32*128 in:u8*256
kernel void wide_vectors(global uint8* words, global uchar16* bytes, global const uint8* a, global const uchar16* b) {
  size_t i = get_global_id(0);
  uint8 x = a[i];
  uchar16 y = b[i];
  words[i] = (x.s76543210 >> 3) * x + convert_uint8(y.even >> (uchar)1);
  bytes[i] = max(y, as_uchar16(x.hi)) - y.sfedcba9876543210;
}

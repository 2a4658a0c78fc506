// Built-in mathematics. Tolerances allow both sides the errors that OpenCL permits.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// run: global=64 local=32 out:f32*512 in:f32*64:-50..50 in:f32*64:1..9 tolerance=4
kernel void float_functions(global float* out, global const float* a, global const float* b) {
  size_t i = get_global_id(0);
  float x = a[i], y = b[i];
  out += 8 * i;
  out[0] = x / y;
  out[1] = sqrt(y) + rsqrt(y);
  out[2] = floor(x) + ceil(y) * 100;
  out[3] = round(x) + trunc(x) * 100;
  out[4] = fmin(x, y) + fmax(x, -y) * 4;
  out[5] = copysign(y, x);
  out[6] = fma(x, y, 1.0f);
  out[7] = fdim(x, y);
}

// run: global=64 local=64 out:f32*256 in:f32*64:-2..2 in:f32*64 tolerance=8
kernel void common_functions(global float4* out, global const float* a, global const float* b) {
  size_t i = get_global_id(0);
  float x = a[i], y = b[i];
  out[i] = (float4)(clamp(x, -0.5f, 1.0f), mix(x, 3.0f, fabs(y)), smoothstep(-1.0f, 1.5f, x), step(y, x) + sign(y));
}

// run: global=32 local=32 out:f32*256 in:f32*128 in:f32*128 tolerance=16
kernel void geometry(global float4* out, global const float4* a, global const float4* b) {
  size_t i = get_global_id(0);
  float3 u = a[i].xyz, v = b[i].xyz;
  out[2 * i] = (float4)(cross(u, v), dot(a[i], b[i]));
  out[2 * i + 1] = (float4)(normalize(u), distance(u, v) + length(v.xy));
}

// run: global=64 local=32 out:f32*256 in:f32*64:-20..20 in:f32*64:0.01..9 tolerance=32
kernel void exponentials(global float4* out, global const float* a, global const float* b) {
  size_t i = get_global_id(0);
  out[i] = (float4)(exp(a[i]), exp2(a[i]), log(b[i]) + log2(b[i]), pow(b[i], a[i]));
}

// run: global=64 local=32 out:f32*256 in:f32*64:-100..100 in:f32*64 tolerance=12
kernel void trigonometry(global float4* out, global const float* a, global const float* b) {
  size_t i = get_global_id(0);
  out[i] = (float4)(sin(a[i]), cos(a[i]), atan2(b[i], a[i] * 0.01f), acos(b[i]));
}

// run: global=64 local=64 out:f32*256 out:i32*64 in:f32*64:-500..500
kernel void float_parts(global float4* out, global int* flags, global const float* in) {
  size_t i = get_global_id(0);
  float x = in[i], whole;
  int exponent;
  float fraction = frexp(x, &exponent), part = modf(x, &whole);
  out[i] = (float4)(fraction, part, ldexp(whole, (int)i - 32), fmod(x, 7.25f));
  float odd = as_float(as_uint(x) << 8 | (i & 1 ? 0x7f800000 : 0));
  flags[i] = exponent << 8 | isnan(odd) | isinf(odd) << 1 | isfinite(odd) << 2 | signbit(odd) << 3;
}

// run: global=32 local=32 out:f64*128 in:f64*32:-20..20 in:f64*32:0.01..900 tolerance=8
kernel void double_functions(global double4* out, global const double* a, global const double* b) {
  size_t i = get_global_id(0);
  out[i] = (double4)(exp(a[i]), log(b[i]), sin(b[i]), atan(a[i]));
}

// run: global=32 local=16 out:f32*128 in:f32*128:-4..4 i32:32 tolerance=256
kernel void gravity(global float4* out, global const float4* bodies, int count) {
  float3 own = bodies[get_global_id(0)].xyz, pull = 0;
  for (int other = 0; other < count; ++other) {
    float3 apart = bodies[other].xyz - own;
    float nearness = rsqrt(dot(apart, apart) + 0.5f);
    pull += apart * (fabs(bodies[other].w) * nearness * nearness * nearness);
  }
  out[get_global_id(0)] = (float4)(pull, 0);
}

// Corners of OpenCL C 1.2 that matter to the reader, and not to a simulator.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct __attribute__((packed)) {
  char tag;
  int count;
  short2 pair;
  ulong wide;
} Packed;

typedef struct {
  global const uint* from;
  local uint* cell;
  uint step;
} Cursor;

static uint take(Cursor cursor) {
  cursor.from += cursor.step;
  *cursor.cell += *cursor.from;
  return *cursor.cell;
}

constant uint kFirst[3] = {11, 22, 33};
constant char kText[] = "tachylite";
constant uint* constant kTables[2] = {kFirst, &kFirst[1]};

// run: global=16 local=8 inout:u8*272 out:u32*16 in:u32*32 in:u32*32
kernel void pointers(global Packed* packed, global uint* out, global const uint* a, global const uint* b) {
  local uint cells[8];
  size_t i = get_global_id(0);
  packed[i].count += packed[i].tag + packed[i].pair.y;
  packed[i].wide >>= 3;

  Cursor cursor = {a, cells + get_local_id(0), i};
  *cursor.cell = 5;
  uint sum = take(cursor);
  sum += take(cursor) + *cursor.from;

  global const uint* sources[3] = {a, b, a + 7};
  sum ^= sources[a[i] % 3][i];
  sum *= *(global const uint*)(((ulong)(b + i) + 7) & ~7ul);
  sum += kTables[i & 1][i >> 3] + kText[i % 9];

  uint own[2] = {1, 2}, other = 3;
  uint* picked = sum & 1 ? &own[sum >> 1 & 1] : &other;
  *picked += sum;
  out[i] = own[0] ^ own[1] * 3 ^ other * 5;
}

typedef struct {
  float3 place;
  int history[80];
  uchar flags[3];
} Large;

// run: global=8 local=8 out:u32*704 in:u32*704 out:u8*64 i32:5
kernel void large_copies(global Large* out, global const Large* in, global uchar* filled, int count) {
  size_t i = get_global_id(0);
  Large copy = in[i];
  copy.history[copy.flags[i % 3] % 80] = i;
  out[i].place.xyz = as_float3(as_uint3(copy.place) >> 2).zxy;
  ((global uint*)&out[i].place)[3] = 0;
  for (int at = 0; at < 80; ++at) out[i].history[at] = copy.history[79 - at];
  for (int at = 0; at < count; ++at) filled[8 * i + at] = 0x5a;
}

// run: global=32 local=16 out:u32*160 in:u32*100
kernel void asynchronous_copies(global uint* out, global const uint* in) {
  local uint tile[40];
  event_t done = async_work_group_copy(tile, in + 50 * get_group_id(0), 40, 0);
  wait_group_events(1, &done);
  prefetch(in, 4);
  tile[get_local_id(0)] *= 3;
  mem_fence(CLK_LOCAL_MEM_FENCE);
  barrier(CLK_LOCAL_MEM_FENCE);
  done = async_work_group_strided_copy(out + 80 * get_group_id(0), tile, 40, 2, 0);
  wait_group_events(1, &done);
}

// Lanes leave the first loop in different rounds, and must all have done so at the barrier.
// run: global=32 local=32 out:u32*32 in:u32*32:1..500
kernel void barrier_after_loop(global uint* out, global const uint* in) {
  local uint steps[32];
  uint i = get_local_id(0), n = in[i], count = 0;
  for (uint round = 0; round < 3; ++round) {
    do {
      n = n * 5 + 1;
      ++count;
    } while (n % 7 != 0);
    steps[i] = count;
    barrier(CLK_LOCAL_MEM_FENCE);
    count += steps[31 - i];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[i] = count;
}

// run: global=32 local=32 out:u64*512 in:u64*32 in:u64*32
kernel void saturation(global ulong* out, global const ulong* a, global const ulong* b) {
  size_t i = get_global_id(0);
  ulong x = a[i] >> (i & 1) * 2 * i, y = b[i] >> (i & 2) * i;
  out += 16 * i;
  out[0] = mad_sat((int)x >> i, (int)y >> 16, (int)(x >> 9));
  out[1] = mad_sat((uint)x >> i, (uint)y >> 16, (uint)(x >> 9));
  out[2] = mad_sat((long)x >> 30, (long)y >> 30, (long)y);
  out[3] = add_sat((char)x, (char)y) + add_sat((uchar)x, (uchar)y) * 1000;
  out[4] = sub_sat((short)x, (short)y) + sub_sat((ushort)x, (ushort)y) * 100000ul;
  out[5] = sub_sat((long)x, (long)y) ^ add_sat(x, y);
  out[6] = rotate((uchar)x, (uchar)y) | rotate((ushort)x, (ushort)y) << 8;
  out[7] = rotate(x, y);
  out[8] = clz((uchar)x) | clz((ushort)y) << 8 | popcount((uchar)y) << 16;
  out[9] = mad_hi((int)x, (int)y, 5) + mul_hi((char)x, (char)y) + mul_hi((long)x, (long)y);
  out[10] = rhadd((char)x, (char)y) + hadd(x, y) + abs_diff((uchar)x, (uchar)y) + abs((short)y);
  out[11] = convert_uchar_sat((int)x >> 23) + convert_uint_sat((long)y >> 30);
  out[12] = convert_short_sat((uint)x >> 16) + convert_long_sat(y);
  out[13] = upsample((uint)x, (uint)y) + clamp((uchar)x, (uchar)20, (uchar)200);
  out[14] = select((uint)x, (uint)y, (uint)x & 4) + bitselect(x, y, x * y);
  out[15] = mul24((uint)x & 0xfff, (uint)y & 0xfff) + convert_ulong_sat((int)x);
}

// run: global=32 local=32 out:f32*256 out:u16*128 in:i32*32 in:f64*32:-70000..70000
kernel void roundings(global float* out, global half* halves, global const int* a, global const double* b) {
  size_t i = get_global_id(0);
  int n = i == 0 ? INT_MAX : a[i];
  double x = b[i];
  vstore_half_rtz((float)x, 4 * i, halves);
  vstore_half_rtp((float)x, 4 * i + 1, halves);
  vstore_half2_rtn((float2)(x, x * 1e-9), 2 * i + 1, halves);
  out += 8 * i;
  out[0] = convert_float_rtz(n);
  out[1] = convert_float_rtp(n);
  out[2] = convert_float_rtn(n);
  out[3] = convert_float_rtz(x);
  out[4] = convert_float_rtp(x);
  out[5] = convert_float_rtn(x);
  out[6] = convert_int_rtp(x) + convert_short_sat_rte((float)x);
  out[7] = vload_half(4 * i, halves) + vload_half2(2 * i + 1, halves).y;
}

// run: global=16 local=16 out:f32*256 out:i32*128 in:f32*256:-9..9 in:u32*256
kernel void vectors(global float16* out, global int8* flags, global const float16* a, global const uint16* b) {
  size_t i = get_global_id(0);
  float16 x = a[i];
  uint16 picks = b[i];
  float8 mixed = shuffle2(x.s0123, x.scdef, picks.lo);
  float whole[8];
  float8 floors;
  vstore8(fract(mixed, &floors), 0, whole);
  x.even = fmax(floors, 0.5f) + whole[picks.s0 & 7];
  out[i] = shuffle(x, picks);
  flags[i] = isgreater(x.lo, x.hi) + 2 * signbit(mixed) + 4 * isnormal(floors) + 8 * islessgreater(floors, x.even) +
             16 * any(as_int16(picks) >> 29 == 1) + 32 * isunordered(mixed, floors / floors);
}

// run: global=4,3,2 local=2,3,1 offset=5,0,9 out:u32*96 u32:1
kernel void chosen_dimensions(global uint* out, uint first) {
  size_t place = 0;
  for (uint axis = get_work_dim(); axis-- > 0;) {
    place = place * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
  }
  for (uint step = 0; step < 3; ++step) {
    uint axis = (first + step) % 3;
    out[4 * place + step] = get_local_id(axis) | get_group_id(axis) << 8 | get_num_groups(axis) << 16;
  }
}

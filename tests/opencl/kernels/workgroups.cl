// Local memory, barriers and atomics.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

// run: global=256 local=128 out:u32*2 in:u32*256 local:512
kernel void reduce_sum(global uint* out, global const uint* in, local uint* partial) {
  size_t i = get_local_id(0);
  partial[i] = in[get_global_id(0)];
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < step) partial[i] += partial[i + step];
  }
  if (i == 0) out[get_group_id(0)] = partial[0];
}

// run: global=192 local=96 out:i32*192 in:i32*192:-999..999
kernel __attribute__((reqd_work_group_size(96, 1, 1))) void prefix_sum(global int* out, global const int* in) {
  local int rows[2][96];
  local int* from = rows[0];
  local int* to = rows[1];
  int i = get_local_id(0);
  from[i] = in[get_global_id(0)];
  for (int step = 1; step < 96; step *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    to[i] = from[i] + (i >= step ? from[i - step] : 0);
    local int* last = from;
    from = to;
    to = last;
  }
  out[get_global_id(0)] = from[i];
}

// run: global=16,24 local=8,8 out:u16*384 in:u16*384
kernel void transpose(global ushort* out, global const ushort* in) {
  local ushort tile[8][9];
  size_t x = get_local_id(0), y = get_local_id(1);
  tile[y][x] = in[get_global_id(1) * 16 + get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[(get_group_id(0) * 8 + y) * 24 + get_group_id(1) * 8 + x] = tile[x][y];
}

// run: global=16,16 local=8,8 out:f32*256 in:f32*256 in:f32*256 i32:16 tolerance=16
kernel void tiled_product(global float* out, global const float* a, global const float* b, int size) {
  local float left[8][8], right[8][8];
  int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int first = 0; first < size; first += 8) {
    left[y][x] = a[row * size + first + x];
    right[y][x] = b[(first + y) * size + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 8; ++k) sum += left[y][k] * right[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * size + column] = sum;
}

// run: global=128 local=64 inout:u32*128
kernel void bitonic_sort(global uint* items) {
  local uint keys[64];
  uint i = get_local_id(0);
  keys[i] = items[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint run = 2; run <= 64; run *= 2) {
    for (uint step = run / 2; step > 0; step /= 2) {
      uint own = keys[i], other = keys[i ^ step];
      barrier(CLK_LOCAL_MEM_FENCE);
      keys[i] = ((i & run) == 0) == ((i & step) == 0) ? min(own, other) : max(own, other);
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  }
  items[get_global_id(0)] = keys[i];
}

// run: global=80 local=40 out:u64*80 in:u64*80 local:320 local:40
kernel void two_local_arrays(global ulong* out, global const ulong* in, local ulong* values, local uchar* places) {
  size_t i = get_local_id(0), count = get_local_size(0);
  values[i] = in[get_global_id(0)];
  places[count - 1 - i] = values[i] % 256 % count;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = values[places[i]];
}

// run: global=128 local=64 out:u32*128 inout:u32*128
kernel void global_exchange(global uint* out, global uint* staging) {
  size_t i = get_global_id(0);
  staging[i] = staging[i] * 3 + 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[i] = staging[i ^ 63];
}

// run: global=128 local=64 out:u32*16 in:u8*512
kernel void histogram(global uint* bins, global const uchar* in) {
  local uint own[16];
  size_t i = get_local_id(0);
  if (i < 16) own[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t at = get_global_id(0); at < 512; at += get_global_size(0)) atomic_inc(&own[in[at] >> 4]);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < 16) atomic_add(&bins[i], own[i]);
}

// run: global=96 local=32 inout:i32*5 inout:u32*5 in:i32*96
kernel void global_atomics(global int* a, global uint* b, global const int* in) {
  int x = in[get_global_id(0)];
  atomic_min(&a[0], x);
  atomic_max(&a[1], x);
  atomic_sub(&a[2], x);
  if (x > 0) atomic_dec(&a[3]);
  atomic_xor(&a[4], x);
  atomic_min(&b[0], (uint)x);
  atomic_max(&b[1], (uint)x);
  atomic_and(&b[2], ~(1u << (x & 14)));
  atomic_or(&b[3], 1u << (x & 21));
  if (get_global_id(0) == 50) atomic_xchg(&b[4], (uint)x);
}

// Each takes a ticket; whatever the order, the tickets' sum is the same.
// run: global=128 local=64 out:i32*6 in:i32*128
kernel void local_atomics(global int* out, global const int* in) {
  local int cells[4];
  size_t i = get_local_id(0);
  if (i < 4) cells[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  int x = in[get_global_id(0)];
  if (x & 1) atomic_add(&cells[0], atomic_add(&cells[3], 2));
  atomic_min(&cells[1], x);
  atomic_xor(&cells[2], x);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < 3) out[get_group_id(0) * 3 + i] = cells[i];
}

// run: global=48 local=24 inout:u32*4:1..99 in:u32*48
kernel void compare_exchange(volatile global uint* products, global const uint* in) {
  uint x = in[get_global_id(0)], seen = 0, expected;
  do {
    expected = seen;
    seen = atomic_cmpxchg(&products[x >> 30], expected, expected * (x | 1));
  } while (seen != expected);
}

// run: global=64 local=32 inout:u64*2 in:u64*64
kernel void long_atomics(global ulong* sums, global const ulong* in) {
  ulong x = in[get_global_id(0)];
  atom_add(&sums[x & 1], x);
}

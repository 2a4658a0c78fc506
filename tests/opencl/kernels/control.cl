// Loops, divergence, and the built-ins that place a work-item. ../README.md explains the `run` lines.

// run: global=256 local=64 out:u32*256 in:u32*256 in:u32*256
kernel void vector_add(global uint* sum, global const uint* a, global const uint* b) {
  size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
}

// run: global=128 local=32 inout:f32*128 in:f32*128 f32:2.5 i32:117 tolerance=2
kernel void saxpy(global float* y, global const float* x, float a, int count) {
  int i = get_global_id(0);
  if (i >= count) return;
  y[i] = a * x[i] + y[i];
}

// run: global=8,6,4 local=4,3,2 out:u32*576
kernel void ids(global uint* out) {
  size_t i = (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0);
  out[3 * i] = get_local_id(0) | get_local_id(1) << 8 | get_local_id(2) << 16;
  out[3 * i + 1] = get_group_id(0) | get_group_id(1) << 8 | get_group_id(2) << 16;
  out[3 * i + 2] = get_local_size(0) | get_local_size(2) << 8 | get_num_groups(1) << 16;
}

// run: global=12,4 local=6,2 offset=100,7 out:u32*48
kernel void offsets(global uint* out) {
  size_t x = get_global_id(0), y = get_global_id(1);
  out[(y - get_global_offset(1)) * 12 + x - get_global_offset(0)] = x | y << 12 | get_work_dim() << 24;
}

// run: global=96 local=48 out:u32*96 in:u32*96:1..3000
kernel void collatz(global uint* steps, global const uint* start) {
  uint n = start[get_global_id(0)], count = 0;
  for (; n != 1; ++count) n = n & 1 ? 3 * n + 1 : n / 2;
  steps[get_global_id(0)] = count;
}

// run: global=64 local=64 out:u32*64 in:u32*64:1..100000 in:u32*64:1..100000
kernel void euclid(global uint* out, global const uint* first, global const uint* second) {
  size_t i = get_global_id(0);
  uint a = first[i], b = second[i];
  while (b != 0) {
    uint rest = a % b;
    a = b;
    b = rest;
  }
  out[i] = a;
}

// run: global=64 local=32 out:i32*64 in:i32*64:0..40 i32:9
kernel void nested_exits(global int* out, global const int* in, int rounds) {
  int i = get_global_id(0), x = in[i], total = 0;
  for (int outer = 0; outer < rounds; ++outer) {
    if ((outer + x) % 3 == 0) continue;
    for (int inner = outer; inner < x; ++inner) {
      total += inner ^ outer;
      if (total % 37 == 5) break;
      if (total % 101 == 7) goto done;
      if (total > 1500) {
        out[i] = -total;
        return;
      }
    }
    total += 3;
  }
  total *= 2;
done:
  out[i] = total;
}

// run: global=64 local=16 out:u32*64 in:u8*256:0..9
kernel void interpreter(global uint* out, global const uchar* code) {
  uint i = get_global_id(0), value = i;
  for (uint at = 0; at < 24; ++at) {
    switch (code[3 * i + at]) {
      case 0: value += 17; break;
      case 1: value *= 3;  // Falls through.
      case 2: value ^= value >> 3; break;
      case 4: at += value & 1; continue;
      case 5:
      case 7: value = ~value; break;
      case 9:
        if (value % 5 == 0) at = 24;
        break;
      default: value -= at;
    }
    ++value;
  }
  out[i] = value;
}

// A loop with two entries, which no nest of ifs and loops expresses as it stands.
// run: global=64 local=32 out:u32*64 in:u32*64:0..999
kernel void irreducible(global uint* out, global const uint* in) {
  uint x = in[get_global_id(0)], rounds = x % 7;
  if (x & 8) goto second;
first:
  x = x * 5 + in[x % 64];
  if (x % 11 == 0) goto done;
second:
  x ^= in[(x >> 2) % 64];
  if (rounds-- != 0) goto first;
done:
  out[get_global_id(0)] = x + rounds;
}

// run: global=16,8 local=8,4 out:u8*128 i32:40
kernel void mandelbrot(global uchar* out, int limit) {
#pragma OPENCL FP_CONTRACT OFF
  float cx = get_global_id(0) * 0.1875f - 2, cy = get_global_id(1) * 0.25f - 1, x = 0, y = 0;
  int round = 0;
  for (; round < limit && x * x + y * y < 4; ++round) {
    float next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  out[get_global_id(1) * 16 + get_global_id(0)] = round;
}

static int place_of(global const int* sorted, int count, int key, int* probes) {
  for (int low = 0, high = count; low < high; ++*probes) {
    int middle = (low + high) / 2, found = 3 * middle + sorted[middle];
    if (found == key) return middle;
    if (found < key) low = middle + 1;
    else high = middle;
  }
  return -1;
}

// run: global=64 local=64 out:i32*128 in:i32*100:0..2 in:i32*64:0..300 i32:100
kernel void binary_search(global int2* out, global const int* sorted, global const int* keys, int count) {
  int probes = 0;
  int place = place_of(sorted, count, keys[get_global_id(0)], &probes);
  out[get_global_id(0)] = (int2)(place, probes);
}

// run: global=40 local=20 out:u32*40 in:u8*400:0..12
kernel void pointer_walk(global uint* out, global const uchar* text) {
  global const uchar* start = text + 8 * get_global_id(0);
  global const uchar* at = start;
  uint hash = 5381;
  while (at != text + 400 && *at != 0) hash = hash * 33 + *at++;
  out[get_global_id(0)] = hash ^ (uint)(at - start) << 24;
}

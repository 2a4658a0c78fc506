// Structures, private arrays, constants, and pointers that are chosen at run time.

typedef struct {
  uchar kind;
  short level;
  float position[3];
  ulong serial;
  int2 cell;
} Particle;

// run: global=32 local=16 out:u32*32 in:u32*256
kernel void struct_fields(global uint* out, global const Particle* particles) {
  Particle p = particles[get_global_id(0)];
  out[get_global_id(0)] = p.kind + p.level * 3 + as_uint(p.position[p.kind % 3]) + (uint)(p.serial >> 20) + p.cell.y;
}

typedef struct {
  int key;
  ushort weights[6];
} Record;

static Record heavier(Record a, Record b) {
  Record chosen = a.weights[2] > b.weights[2] ? a : b;
  chosen.key = a.key ^ b.key;
  return chosen;
}

// run: global=32 local=32 out:u32*128 in:u32*256
kernel void struct_copies(global Record* out, global const Record* in) {
  size_t i = get_global_id(0);
  out[i] = heavier(in[2 * i], in[2 * i + 1]);
}

typedef struct {
  int scale;
  int steps[4];
  int bias;
} Settings;

// run: global=32 local=8 out:i32*32 value:i32*6:-999..999 i8:-5 u16:40000 i32:3,-4
kernel void by_value(global int* out, Settings settings, char small, ushort medium, int2 pair) {
  int i = get_global_id(0);
  out[i] = i * settings.scale + settings.steps[i % 4] + settings.bias * small + medium + pair.x * pair.y;
}

// run: global=32 local=32 out:i32*384 in:i32*384
kernel void private_sort(global int* out, global const int* in) {
  int items[12];
  size_t first = get_global_id(0) * 12;
  for (int count = 0; count < 12; ++count) {
    int item = in[first + count], at = count;
    for (; at > 0 && items[at - 1] > item; --at) items[at] = items[at - 1];
    items[at] = item;
  }
  for (int at = 0; at < 12; ++at) out[first + at] = items[at];
}

// run: global=32 local=16 out:u32*32 in:u8*1024
kernel void private_counts(global uint* out, global const uchar* in) {
  union {
    uchar bytes[64];
    uint words[16];
  } counts = {{0}};
  size_t i = get_global_id(0);
  for (int at = 0; at < 32; ++at) ++counts.bytes[in[32 * i + at] % 64];
  uint hash = 0;
  for (int at = 0; at < 16; ++at) hash = hash * 31 + counts.words[(at + i) % 16];
  out[i] = hash;
}

constant ushort kPrimes[16] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};
constant Record kRecords[2] = {{-7, {1, 2, 3, 4, 5, 6}}, {9, {60, 50, 40, 30, 20, 10}}};

// run: global=64 local=32 out:i32*64 in:u32*64 in:i32*8:-99..99
kernel void constant_tables(global int* out, global const uint* in, constant int* weights) {
  const int shifts[5] = {3, 1, 4, 1, 5};
  uint x = in[get_global_id(0)];
  constant Record* record = &kRecords[x >> 31];
  out[get_global_id(0)] = (kPrimes[x % 16] << shifts[x % 5]) * weights[x >> 8 & 7] + record->key * record->weights[x % 6];
}

// run: global=64 local=32 out:u32*64 out:u32*64 in:u32*64 in:u32*64
kernel void chosen_pointers(global uint* even, global uint* odd, global const uint* a, global const uint* b) {
  size_t i = get_global_id(0);
  global const uint* from = a[i] > b[i] ? a : b + 1;
  uint value = from[i / 2];
  *((value & 1 ? odd : even) + i) = value;
}

// run: global=16,12 local=8,4 out:f32*192 in:f32*192 i32:16 i32:12 tolerance=8
kernel void blur(global float* out, global const float* in, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      sum += in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)] * (dx == 0 && dy == 0 ? 4 : 1);
    }
  }
  out[y * width + x] = sum * 0.0625f;
}

// run: global=32 local=32 out:u8*96 out:i16*128 in:u8*128
kernel void narrow_accesses(global uchar* rgb, global short* wide, global const uchar* rgba) {
  size_t i = get_global_id(0);
  uchar4 texel = vload4(i, rgba);
  vstore3(texel.zyx, i, rgb);
  char4 level = as_char4(texel);
  vstore4((short4)(level.x, level.y, level.z, level.w) * (short)3, i, wide);
}

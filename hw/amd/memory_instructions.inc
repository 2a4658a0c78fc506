// Scalar memory, LDS and vector memory. instructions.inc explains the columns: the first source is the type in memory,
// the others are the data, and an atomic's meaning is what it leaves there.
// clang-format off
#define TL_SCALAR_LOAD(name, number, T)                            \
  TL_ROW(s_load_##name,        smem, number,     load, T, T, No, No, 0) \
  TL_ROW(s_buffer_load_##name, smem, number + 8, load, T, T, No, No, 0)
#define TL_LDS_ATOMIC(name, type, number, returning, T, C, ...)                \
  TL_ROW(ds_##name##_##type,     ds, number,    atomic, No, T, T, C, __VA_ARGS__) \
  TL_ROW(ds_##name##_rtn_##type, ds, returning, atomic, T,  T, T, C, __VA_ARGS__)
#define TL_LDS_ATOMICS(name, type, number, T, C32, C64, ...)                          \
  TL_LDS_ATOMIC(name, type##32, number,        number + 0x20, T##32, C32, __VA_ARGS__) \
  TL_LDS_ATOMIC(name, type##64, number + 0x40, number + 0x60, T##64, C64, __VA_ARGS__)
#define TL_SHARED(name, number, ...)                  \
  TL_ROW(buffer_##name, mubuf,  number, __VA_ARGS__) \
  TL_ROW(flat_##name,   flat,   number, __VA_ARGS__) \
  TL_ROW(global_##name, global, number, __VA_ARGS__)
#define TL_TRANSFER(name, number, kind, D, A, B)  \
  TL_SHARED(name, number, kind, D, A, B, No, 0) \
  TL_ROW(scratch_##name, scratch, number, kind, D, A, B, No, 0)
#define TL_ATOMICS(name, number, T, C32, C64, ...)                                         \
  TL_SHARED(atomic_##name,      number,        atomic, T##32, T##32, T##32, C32, __VA_ARGS__) \
  TL_SHARED(atomic_##name##_x2, number + 0x20, atomic, T##64, T##64, T##64, C64, __VA_ARGS__)

TL_SCALAR_LOAD(dword,    0, U32)
TL_SCALAR_LOAD(dwordx2,  1, U64)
TL_SCALAR_LOAD(dwordx4,  2, B128)
TL_SCALAR_LOAD(dwordx8,  3, B256)
TL_SCALAR_LOAD(dwordx16, 4, B512)
TL_ROW(s_gl1_inv,      smem,  0x1f, fence,   No,  No, No, No, 0)
TL_ROW(s_dcache_inv,   smem,  0x20, fence,   No,  No, No, No, 0)
TL_ROW(s_memtime,      smem,  0x24, special, U64, No, No, No, 0)
TL_ROW(s_memrealtime,  smem,  0x25, special, U64, No, No, No, 0)
TL_ROW(buffer_gl0_inv, mubuf, 0x71, fence,   No,  No, No, No, 0)
TL_ROW(buffer_gl1_inv, mubuf, 0x72, fence,   No,  No, No, No, 0)

TL_ROW(ds_read_i8,          ds, 0x39, load,         U32,  I8,   No,   No,  0)
TL_ROW(ds_read_u8,          ds, 0x3a, load,         U32,  U8,   No,   No,  0)
TL_ROW(ds_read_i16,         ds, 0x3b, load,         U32,  I16,  No,   No,  0)
TL_ROW(ds_read_u16,         ds, 0x3c, load,         U32,  U16,  No,   No,  0)
TL_ROW(ds_read_b32,         ds, 0x36, load,         U32,  U32,  No,   No,  0)
TL_ROW(ds_read_b64,         ds, 0x76, load,         U64,  U64,  No,   No,  0)
TL_ROW(ds_read_b96,         ds, 0xfe, load,         B96,  B96,  No,   No,  0)
TL_ROW(ds_read_b128,        ds, 0xff, load,         B128, B128, No,   No,  0)
TL_ROW(ds_read_u8_d16,      ds, 0xa2, load,         U16,  U8,   No,   No,  0)
TL_ROW(ds_read_u8_d16_hi,   ds, 0xa3, load_high,    U16,  U8,   No,   No,  0)
TL_ROW(ds_read_i8_d16,      ds, 0xa4, load,         U16,  I8,   No,   No,  0)
TL_ROW(ds_read_i8_d16_hi,   ds, 0xa5, load_high,    U16,  I8,   No,   No,  0)
TL_ROW(ds_read_u16_d16,     ds, 0xa6, load,         U16,  U16,  No,   No,  0)
TL_ROW(ds_read_u16_d16_hi,  ds, 0xa7, load_high,    U16,  U16,  No,   No,  0)
TL_ROW(ds_read2_b32,        ds, 0x37, pair,         U64,  U32,  No,   No,  0)
TL_ROW(ds_read2st64_b32,    ds, 0x38, strided_pair, U64,  U32,  No,   No,  0)
TL_ROW(ds_read2_b64,        ds, 0x77, pair,         B128, U64,  No,   No,  0)
TL_ROW(ds_read2st64_b64,    ds, 0x78, strided_pair, B128, U64,  No,   No,  0)
TL_ROW(ds_write_b8,         ds, 0x1e, store,        No,   U8,   U32,  No,  0)
TL_ROW(ds_write_b16,        ds, 0x1f, store,        No,   U16,  U32,  No,  0)
TL_ROW(ds_write_b32,        ds, 0x0d, store,        No,   U32,  U32,  No,  0)
TL_ROW(ds_write_b64,        ds, 0x4d, store,        No,   U64,  U64,  No,  0)
TL_ROW(ds_write_b96,        ds, 0xde, store,        No,   B96,  B96,  No,  0)
TL_ROW(ds_write_b128,       ds, 0xdf, store,        No,   B128, B128, No,  0)
TL_ROW(ds_write_b8_d16_hi,  ds, 0xa0, store_high,   No,   U8,   U32,  No,  0)
TL_ROW(ds_write_b16_d16_hi, ds, 0xa1, store_high,   No,   U16,  U32,  No,  0)
TL_ROW(ds_write2_b32,       ds, 0x0e, pair,         No,   U32,  U32,  U32, 0)
TL_ROW(ds_write2st64_b32,   ds, 0x0f, strided_pair, No,   U32,  U32,  U32, 0)
TL_ROW(ds_write2_b64,       ds, 0x4e, pair,         No,   U64,  U64,  U64, 0)
TL_ROW(ds_write2st64_b64,   ds, 0x4f, strided_pair, No,   U64,  U64,  U64, 0)
TL_ROW(ds_swizzle_b32,      ds, 0x35, special,      U32,  U32,  No,   No,  0)
TL_ROW(ds_permute_b32,      ds, 0xb2, special,      U32,  U32,  U32,  No,  0)
TL_ROW(ds_bpermute_b32,     ds, 0xb3, special,      U32,  U32,  U32,  No,  0)
TL_ROW(ds_wrxchg_rtn_b32,   ds, 0x2d, atomic,       U32,  U32,  U32,  No,  b)
TL_ROW(ds_wrxchg_rtn_b64,   ds, 0x6d, atomic,       U64,  U64,  U64,  No,  b)
TL_LDS_ATOMICS(add,   u, 0x00, U, No,  No,  a + b)
TL_LDS_ATOMICS(sub,   u, 0x01, U, No,  No,  a - b)
TL_LDS_ATOMICS(rsub,  u, 0x02, U, No,  No,  b - a)
TL_LDS_ATOMICS(inc,   u, 0x03, U, No,  No,  a >= b ? 0 : a + 1)
TL_LDS_ATOMICS(dec,   u, 0x04, U, No,  No,  a == 0 || a > b ? b : a - 1)
TL_LDS_ATOMICS(min,   i, 0x05, I, No,  No,  least(a, b))
TL_LDS_ATOMICS(max,   i, 0x06, I, No,  No,  greatest(a, b))
TL_LDS_ATOMICS(min,   u, 0x07, U, No,  No,  least(a, b))
TL_LDS_ATOMICS(max,   u, 0x08, U, No,  No,  greatest(a, b))
TL_LDS_ATOMICS(and,   b, 0x09, U, No,  No,  a & b)
TL_LDS_ATOMICS(or,    b, 0x0a, U, No,  No,  a | b)
TL_LDS_ATOMICS(xor,   b, 0x0b, U, No,  No,  a ^ b)
TL_LDS_ATOMICS(mskor, b, 0x0c, U, U32, U64, (a & ~b) | c)
TL_LDS_ATOMICS(cmpst, b, 0x10, U, U32, U64, a == b ? c : a)
TL_LDS_ATOMICS(cmpst, f, 0x11, F, F32, F64, a == b ? c : a)
TL_LDS_ATOMICS(min,   f, 0x12, F, No,  No,  least(a, b))
TL_LDS_ATOMICS(max,   f, 0x13, F, No,  No,  greatest(a, b))
TL_LDS_ATOMIC(add, f32, 0x15, 0x55, F32, No, a + b)

TL_TRANSFER(load_ubyte,         0x08, load,       U32,  U8,   No)
TL_TRANSFER(load_sbyte,         0x09, load,       U32,  I8,   No)
TL_TRANSFER(load_ushort,        0x0a, load,       U32,  U16,  No)
TL_TRANSFER(load_sshort,        0x0b, load,       U32,  I16,  No)
TL_TRANSFER(load_dword,         0x0c, load,       U32,  U32,  No)
TL_TRANSFER(load_dwordx2,       0x0d, load,       U64,  U64,  No)
TL_TRANSFER(load_dwordx3,       0x0f, load,       B96,  B96,  No)
TL_TRANSFER(load_dwordx4,       0x0e, load,       B128, B128, No)
TL_TRANSFER(load_ubyte_d16,     0x20, load,       U16,  U8,   No)
TL_TRANSFER(load_ubyte_d16_hi,  0x21, load_high,  U16,  U8,   No)
TL_TRANSFER(load_sbyte_d16,     0x22, load,       U16,  I8,   No)
TL_TRANSFER(load_sbyte_d16_hi,  0x23, load_high,  U16,  I8,   No)
TL_TRANSFER(load_short_d16,     0x24, load,       U16,  U16,  No)
TL_TRANSFER(load_short_d16_hi,  0x25, load_high,  U16,  U16,  No)
TL_TRANSFER(store_byte,         0x18, store,      No,   U8,   U32)
TL_TRANSFER(store_byte_d16_hi,  0x19, store_high, No,   U8,   U32)
TL_TRANSFER(store_short,        0x1a, store,      No,   U16,  U32)
TL_TRANSFER(store_short_d16_hi, 0x1b, store_high, No,   U16,  U32)
TL_TRANSFER(store_dword,        0x1c, store,      No,   U32,  U32)
TL_TRANSFER(store_dwordx2,      0x1d, store,      No,   U64,  U64)
TL_TRANSFER(store_dwordx3,      0x1f, store,      No,   B96,  B96)
TL_TRANSFER(store_dwordx4,      0x1e, store,      No,   B128, B128)
// Here b and c are consecutive registers.
TL_ATOMICS(swap,     0x30, U, No,  No,  b)
TL_ATOMICS(cmpswap,  0x31, U, U32, U64, a == c ? b : a)
TL_ATOMICS(add,      0x32, U, No,  No,  a + b)
TL_ATOMICS(sub,      0x33, U, No,  No,  a - b)
TL_ATOMICS(smin,     0x35, I, No,  No,  least(a, b))
TL_ATOMICS(umin,     0x36, U, No,  No,  least(a, b))
TL_ATOMICS(smax,     0x37, I, No,  No,  greatest(a, b))
TL_ATOMICS(umax,     0x38, U, No,  No,  greatest(a, b))
TL_ATOMICS(and,      0x39, U, No,  No,  a & b)
TL_ATOMICS(or,       0x3a, U, No,  No,  a | b)
TL_ATOMICS(xor,      0x3b, U, No,  No,  a ^ b)
TL_ATOMICS(inc,      0x3c, U, No,  No,  a >= b ? 0 : a + 1)
TL_ATOMICS(dec,      0x3d, U, No,  No,  a == 0 || a > b ? b : a - 1)
TL_ATOMICS(fcmpswap, 0x3e, F, F32, F64, a == c ? b : a)
TL_ATOMICS(fmin,     0x3f, F, No,  No,  least(a, b))
TL_ATOMICS(fmax,     0x40, F, No,  No,  greatest(a, b))
TL_ROW(global_atomic_csub, global, 0x34, atomic, U32, U32, U32, No, a > b ? a - b : 0)

#undef TL_SCALAR_LOAD
#undef TL_LDS_ATOMIC
#undef TL_LDS_ATOMICS
#undef TL_SHARED
#undef TL_TRANSFER
#undef TL_ATOMICS

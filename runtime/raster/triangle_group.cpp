#include "runtime/raster/triangle_group.h"

#include <immintrin.h>

#include <bit>
#include <cstring>

// Only what is marked runs AVX2, so no shared inline function can be compiled for it by accident.
#define TL_AVX2 [[gnu::target("avx2,bmi,bmi2")]]

namespace tachylite::runtime::raster {
namespace {

using Ints = int32_t __attribute__((vector_size(32)));
using Floats = float __attribute__((vector_size(32)));

constexpr uint32_t kLanes = 8;
/// Under this extent, edges' steps fit 16 bits, and their values anywhere in the tile 32.
constexpr int32_t kSmallSubpixels = 1 << 14;
/// With more blocks, finding each row's span is cheaper than testing them all.
constexpr uint32_t kSmallBlocks = 128;
static_assert(kLanes * kSmallBlocks + abi::kTileBlocks <= ScanBatch::kItemOverrun &&
              kLanes <= ScanBatch::kPrimitiveOverrun);

/// For each width, the blocks of a box in order, as x | y << 16 in pixels.
constexpr auto kBoxes = [] {
  std::array<std::array<uint32_t, kSmallBlocks>, abi::kTileColumns + 1> boxes{};
  for (uint32_t width = 1; width < boxes.size(); ++width) {
    for (uint32_t i = 0; i < kSmallBlocks; ++i)
      boxes[width][i] = i % width * abi::kBlockWidth | i / width * abi::kBlockHeight << 16;
  }
  return boxes;
}();

TL_AVX2 inline Ints ints(__m256i bits) { return reinterpret_cast<Ints>(bits); }
TL_AVX2 inline __m256i bits(Ints value) { return reinterpret_cast<__m256i>(value); }
TL_AVX2 inline Ints splat(uint32_t value) { return ints(_mm256_set1_epi32(static_cast<int32_t>(value))); }
TL_AVX2 inline Ints least(Ints a, Ints b) { return ints(_mm256_min_epi32(bits(a), bits(b))); }
TL_AVX2 inline Ints greatest(Ints a, Ints b) { return ints(_mm256_max_epi32(bits(a), bits(b))); }
TL_AVX2 inline Ints product(Ints a, Ints b) { return ints(_mm256_mullo_epi32(bits(a), bits(b))); }
TL_AVX2 inline Ints sum(Ints a, Ints b) { return ints(_mm256_add_epi32(bits(a), bits(b))); }
TL_AVX2 inline Ints halves(Ints low, Ints high) {
  return ints(_mm256_blend_epi16(bits(low), _mm256_slli_epi32(bits(high), 16), 0xaa));
}
TL_AVX2 inline Ints dot(Ints a, Ints b) { return ints(_mm256_madd_epi16(bits(a), bits(b))); }
TL_AVX2 inline Floats to_floats(Ints value) { return _mm256_cvtepi32_ps(bits(value)); }
TL_AVX2 inline uint32_t signs(Ints value) { return _mm256_movemask_ps(reinterpret_cast<__m256>(value)); }
TL_AVX2 inline Ints load(const void* from) { return ints(_mm256_loadu_si256(static_cast<const __m256i*>(from))); }
TL_AVX2 inline void store(void* to, Ints value) { _mm256_storeu_si256(static_cast<__m256i*>(to), bits(value)); }
TL_AVX2 inline void store(float* to, Floats value) { _mm256_storeu_ps(to, value); }

/// One corner of each triangle.
struct Corners {
  Ints x;
  Ints y;
  Floats z;
  Floats inverse_w;
};

/// Loads and transposes the ScreenVertex at each address.
TL_AVX2 inline Corners gather(const uint64_t* addresses) {
  __m256 rows[4];
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i)
    rows[i] = _mm256_loadu2_m128(pointer_to<float>(addresses[i + 4]), pointer_to<float>(addresses[i]));
  const __m256 xy01 = _mm256_unpacklo_ps(rows[0], rows[1]);
  const __m256 xy23 = _mm256_unpacklo_ps(rows[2], rows[3]);
  const __m256 zw01 = _mm256_unpackhi_ps(rows[0], rows[1]);
  const __m256 zw23 = _mm256_unpackhi_ps(rows[2], rows[3]);
  return {reinterpret_cast<Ints>(_mm256_shuffle_ps(xy01, xy23, 0x44)),
          reinterpret_cast<Ints>(_mm256_shuffle_ps(xy01, xy23, 0xee)), _mm256_shuffle_ps(zw01, zw23, 0x44),
          _mm256_shuffle_ps(zw01, zw23, 0xee)};
}

TL_AVX2 inline void store_addresses(uint64_t* to, const std::byte* base, Ints offsets) {
  const __m256i bases = _mm256_set1_epi64x(static_cast<int64_t>(address_of(base)));
  store(to, ints(_mm256_add_epi64(bases, _mm256_cvtepu32_epi64(_mm256_castsi256_si128(bits(offsets))))));
  store(to + 4, ints(_mm256_add_epi64(bases, _mm256_cvtepu32_epi64(_mm256_extracti128_si256(bits(offsets), 1)))));
}

/// Fills the vertex and id columns, and returns how many of the entries are triangles. Other lanes get vertex 0.
TL_AVX2 inline uint32_t write_vertices(const Run& run, const BinEntry* entries, abi::Primitives& columns,
                                       uint32_t row) {
  const auto first = reinterpret_cast<__m256>(load(entries));
  const auto second = reinterpret_cast<__m256>(load(entries + 4));
  const auto low =
      ints(_mm256_permute4x64_epi64(reinterpret_cast<__m256i>(_mm256_shuffle_ps(first, second, 0x88)), 0xd8));
  const auto high =
      ints(_mm256_permute4x64_epi64(reinterpret_cast<__m256i>(_mm256_shuffle_ps(first, second, 0xdd)), 0xd8));
  const Ints ordinals = high >> 16 & 0xffff;
  const uint32_t count = std::countr_one(signs(ordinals < int32_t{BinEntry::shape}));

  const Ints stride = splat(run.command->setup->record_bytes) & (Ints{0, 1, 2, 3, 4, 5, 6, 7} < splat(count));
  const Ints provoking = product(low & 0xffff, stride);
  store_addresses(&columns.provoking_vertex[row], run.records, provoking);
  store_addresses(&columns.vertices[0][row], run.records, provoking);
  store_addresses(&columns.vertices[1][row], run.records, product(low >> 16 & 0xffff, stride));
  store_addresses(&columns.vertices[2][row], run.records, product(high & 0xffff, stride));
  store(&columns.id[row], sum(ordinals, splat(run.first_primitive_id)));
  return count;
}

/// As `fit_planes`.
TL_AVX2 inline void write_planes(const Corners& a, const Corners& b, const Corners& c, Ints area,
                                 abi::Primitives& columns, uint32_t row) {
  const Floats scale = float{kSubpixels} / to_floats(area);
  const Floats bx = to_floats(b.x - a.x);
  const Floats by = to_floats(b.y - a.y);
  const Floats cx = to_floats(c.x - a.x);
  const Floats cy = to_floats(c.y - a.y);
  const Floats zero{};
  const Floats at_a[] = {a.z, a.inverse_w, zero, zero};
  const Floats to_b[] = {b.z - a.z, b.inverse_w - a.inverse_w, b.inverse_w, zero};
  const Floats to_c[] = {c.z - a.z, c.inverse_w - a.inverse_w, zero, c.inverse_w};
#pragma GCC unroll 4
  for (size_t plane = 0; plane < abi::kPlaneCount; ++plane) {
    store(&columns.at_origin[plane][row], at_a[plane]);
    store(&columns.per_x[plane][row], (to_b[plane] * cy - to_c[plane] * by) * scale);
    store(&columns.per_y[plane][row], (to_c[plane] * bx - to_b[plane] * cx) * scale);
  }
  store(&columns.origin_x[row], to_floats(a.x) * (1.0f / kSubpixels));
  store(&columns.origin_y[row], to_floats(a.y) * (1.0f / kSubpixels));
}

void add_depth_bias(const DepthBias& bias, abi::Primitives& columns, uint32_t first, uint32_t count) {
  constexpr size_t kDepth = abi::kPlaneDepth;
  for (uint32_t row = first; row < first + count; ++row) {
    const auto corner = [&](uint32_t i) {
      return corner_of(*pointer_to<abi::ScreenVertex>(columns.vertices[i][row]), i);
    };
    columns.at_origin[kDepth][row] += bias.offset(columns.per_x[kDepth][row], columns.per_y[kDepth][row],
                                                  greatest_depth(corner(0), corner(1), corner(2)));
  }
}

/// The blocks that triangles span along one axis of the tile.
struct Span {
  Ints first;
  Ints count;
  Ints is_small;
};

/// As `pixel_bounds`, from coordinates that count from the tile's corner.
TL_AVX2 inline Span span_of(const Ints (&at)[3], int32_t inset, int32_t window_begin, int32_t window_end,
                            int block_log2) {
  const Ints low = least(least(at[0], at[1]), at[2]);
  const Ints high = greatest(greatest(at[0], at[1]), at[2]);
  const Ints begin = greatest((low + (inset - 1)) >> abi::kSubpixelBits, splat(window_begin));
  const Ints end = least((high + (kSubpixels - 1 - inset)) >> abi::kSubpixelBits, splat(window_end));
  const Ints first = begin >> block_log2;
  return {first, (((end - 1) >> block_log2) - first + 1) & (begin < end), high - low < kSmallSubpixels};
}

}  // namespace

template <uint32_t kSamples>
TriangleGroup<kSamples>::TriangleGroup(const Run& run, const BinEntry* entries, const Bounds& tile,
                                       const Bounds& window, ScanBatch& batch)
    : first_primitive_(batch.primitive_count) {
  const DrawSetup& setup = *run.command->setup;
  abi::Primitives& columns = batch.primitives;
  const uint32_t row = first_primitive_;
  size_ = write_vertices(run, entries, columns, row);
  const Corners a = gather(&columns.vertices[0][row]);
  const Corners b = gather(&columns.vertices[1][row]);
  const Corners c = gather(&columns.vertices[2][row]);

  const Ints tile_x = splat(tile.x0 * kSubpixels);
  const Ints tile_y = splat(tile.y0 * kSubpixels);
  const Ints x[3] = {a.x - tile_x, b.x - tile_x, c.x - tile_x};
  const Ints y[3] = {a.y - tile_y, b.y - tile_y, c.y - tile_y};
  const Span across = span_of(x, sample_inset(kSamples), window.x0, window.x1, 2);
  const Span down = span_of(y, sample_inset(kSamples), window.y0, window.y1, 1);
  const Ints block_count = product(across.count, down.count);
  small_mask_ = signs(across.is_small & down.is_small & (block_count <= int32_t{kSmallBlocks})) & low_bits(size_);
  if (small_mask_ == 0) return;
  store(&first_block_, halves(across.first << 2, down.first << 1));
  store(&columns_, across.count);
  store(&block_count_, block_count);

  const Ints area = dot(halves(x[1] - x[0], x[0] - x[2]), halves(y[2] - y[0], y[1] - y[0]));
  const Ints anticlockwise = area >> 31;
  write_planes(a, b, c, area, columns, row);
  store(&columns.back_facing[row], (anticlockwise ^ splat(setup.front_is_clockwise ? 0 : 1)) & 1);
  if (setup.depth_bias.enabled) add_depth_bias(setup.depth_bias, columns, row, size_);

  // As `Edge`.
#pragma GCC unroll 3
  for (size_t i = 0; i < 3; ++i) {
    const size_t next = (i + 1) % 3;
    const Ints per_x = ((y[i] - y[next]) ^ anticlockwise) - anticlockwise;
    const Ints per_y = ((x[next] - x[i]) ^ anticlockwise) - anticlockwise;
    const Ints steps = halves(per_x, per_y);
    const Ints right_or_bottom = per_x + per_x - (per_y > 0) <= 0;
    const Ints at_corner = sum(dot(steps, halves(-x[i], -y[i])), right_or_bottom);
    store(&steps_[i], steps);
#pragma GCC unroll 8
    for (uint32_t sample = 0; sample < kSamples; ++sample) {
      const abi::SampleLocation location = abi::sample_location(kSamples, sample);
      const Ints to_sample = dot(steps, splat((location.x | location.y << 16) * (kSubpixels / 16)));
      store(&starts_[i][sample], sum(at_corner, to_sample) >> abi::kSubpixelBits);
    }
  }
}

template <uint32_t kSamples>
uint32_t TriangleGroup<kSamples>::scan_small(uint32_t first, const ScanWindow& window, ScanBatch& batch) const {
  const uint32_t end = first + std::countr_one(small_mask_ >> first);

  // All the triangles' blocks go in one list, as x | lane << 8 | y << 16, so that no loop's length depends on one
  // small triangle: that would be a mispredicted branch for each.
  std::array<uint32_t, kLanes * kSmallBlocks> blocks;
  uint32_t block_count = 0;
  for (uint32_t lane = first; lane < end; ++lane) {
    const Ints origin = splat(first_block_[lane] | lane << 8);
    const uint32_t* box = kBoxes[columns_[lane]].data();
    uint32_t listed = 0;
    do {
      store(&blocks[block_count + listed], load(box + listed) + origin);
      store(&blocks[block_count + listed + kLanes], load(box + listed + kLanes) + origin);
      listed += 2 * kLanes;
    } while (listed < block_count_[lane]);
    block_count += block_count_[lane];
  }

  const Ints in_block = halves(Ints{0, 1, 0, 1, 2, 3, 2, 3}, Ints{0, 0, 1, 1, 0, 0, 1, 1});
  std::array<uint64_t, kLanes * kSmallBlocks> outside;
  for (uint32_t index = 0; index < block_count; ++index) {
    const size_t lane = blocks[index] >> 8 & 0xff;
    const Ints pixels = (splat(blocks[index]) & 0x00ff00ff) | in_block;
    const Ints moved[3] = {dot(pixels, splat(steps_[0][lane])), dot(pixels, splat(steps_[1][lane])),
                           dot(pixels, splat(steps_[2][lane]))};
    uint64_t samples = 0;
#pragma GCC unroll 8
    for (uint32_t sample = 0; sample < kSamples; ++sample) {
      const Ints any = (moved[0] + splat(starts_[0][sample][lane])) | (moved[1] + splat(starts_[1][sample][lane])) |
                       (moved[2] + splat(starts_[2][sample][lane]));
      samples |= uint64_t{signs(any)} << (sample * abi::kBlockPixels);
    }
    outside[index] = samples;
  }

  // A loop of its own, or each store's address would wait for all of the arithmetic above.
  const uint32_t first_primitive = first_primitive_;
  abi::FragmentItem* item = batch.items.data() + batch.item_count;
  for (uint32_t index = 0; index < block_count; ++index) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(&blocks[index]);
    const uint32_t column = bytes[0] / abi::kBlockWidth;
    const uint32_t row = bytes[2] / abi::kBlockHeight;
    const uint64_t coverage = ~outside[index] & window.columns[column] & window.rows[row];
    *item = {row * abi::kTileColumns + column, first_primitive + bytes[1], coverage};
    item += coverage != 0;
  }
  batch.item_count = static_cast<uint32_t>(item - batch.items.data());
  return end;
}

template class TriangleGroup<1>;
template class TriangleGroup<2>;
template class TriangleGroup<4>;
template class TriangleGroup<8>;

}  // namespace tachylite::runtime::raster

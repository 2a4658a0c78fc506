#include "runtime/raster/tile_transfer.h"

#include <emmintrin.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "hw/abi/raster_fragment.h"
#include "runtime/image/prefetch.h"
#include "runtime/image/streaming.h"

namespace tachylite::runtime::raster {
namespace {

using Bytes = uint8_t __attribute__((vector_size(4)));
using Halves = uint16_t __attribute__((vector_size(8)));
using Words = uint32_t __attribute__((vector_size(16)));

template <typename Vector>
Vector read(const std::byte* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <typename Vector>
void write(std::byte* to, Vector vector) {
  std::memcpy(to, &vector, sizeof vector);
}

/// Where a pixel of the tile lies in a plane.
size_t offset_in_plane(uint32_t x, uint32_t y) {
  const uint32_t block = y / abi::kBlockHeight * abi::kTileColumns + x / abi::kBlockWidth;
  return size_t{block} * abi::kBlockBytes + size_t{(x & 1) | (y & 1) << 1 | (x & 2) << 1} * 4;
}

/// To stream is to store past the caches.
enum class Direction { load, store, stream };

template <Direction kDirection, typename Vector>
void write_row(std::byte* to, Vector vector) {
  if constexpr (kDirection == Direction::stream && sizeof vector == sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to), std::bit_cast<__m128i>(vector));
  } else {
    write(to, vector);
  }
}

template <Direction kDirection, size_t kTexelBytes>
void move_texels(const TileTransfer& transfer) {
  constexpr size_t kWordBytes = std::min<size_t>(kTexelBytes, 4);
  const Bounds area = transfer.area;
  std::byte* const planes = transfer.planes;
  for (int32_t y = area.y0; y < area.y1; ++y) {
    std::byte* texel = transfer.rows + (y - area.y0) * transfer.row_pitch_bytes;
    for (int32_t x = area.x0; x < area.x1; ++x, texel += kTexelBytes) {
#pragma GCC unroll 4
      for (size_t word = 0; word < kTexelBytes / kWordBytes; ++word) {
        std::byte* in_plane = planes + word * abi::kTilePlaneBytes + offset_in_plane(x, y);
        if constexpr (kDirection == Direction::load) {
          uint32_t bits = 0;
          std::memcpy(&bits, texel + word * 4, kWordBytes);
          std::memcpy(in_plane, &bits, 4);
        } else {
          std::memcpy(texel + word * 4, in_plane, kWordBytes);
        }
      }
    }
  }
}

/// One block of texels of at most a word. Its two rows and its two quads are each other's transposes, in pairs of
/// pixels.
template <Direction kDirection, typename Row>
void move_narrow_block(std::byte* upper, std::byte* lower, std::byte* quads) {
  constexpr bool kLoad = kDirection == Direction::load;
  const Words first = kLoad ? __builtin_convertvector(read<Row>(upper), Words) : read<Words>(quads);
  const Words second = kLoad ? __builtin_convertvector(read<Row>(lower), Words) : read<Words>(quads + sizeof(Words));
  const Words left = __builtin_shufflevector(first, second, 0, 1, 4, 5);
  const Words right = __builtin_shufflevector(first, second, 2, 3, 6, 7);
  kLoad ? write(quads, left) : write_row<kDirection>(upper, __builtin_convertvector(left, Row));
  kLoad ? write(quads + sizeof(Words), right) : write_row<kDirection>(lower, __builtin_convertvector(right, Row));
}

/// One quad of texels of `kWords` words: as many vectors of texels' words, or of planes' words.
template <Direction kDirection, size_t kWords>
void move_wide_quad(std::byte* upper, std::byte* lower, std::byte* quad) {
  constexpr bool kLoad = kDirection == Direction::load;
  constexpr size_t kHalf = kWords / 2;
  const auto in_rows = [&](size_t i) { return (i < kHalf ? upper : lower) + i % kHalf * sizeof(Words); };
  const auto in_planes = [&](size_t i) { return quad + i * abi::kTilePlaneBytes; };
  std::array<Words, kWords> vectors;
#pragma GCC unroll 4
  for (size_t i = 0; i < kWords; ++i) vectors[i] = read<Words>(kLoad ? in_rows(i) : in_planes(i));
  // Each round of interleaving the two halves rotates the bits of a word's number by one.
#pragma GCC unroll 2
  for (size_t round = 0; round < (kLoad ? 2 : kHalf); ++round) {
    const std::array<Words, kWords> before = vectors;
#pragma GCC unroll 2
    for (size_t i = 0; i < kHalf; ++i) {
      vectors[2 * i] = __builtin_shufflevector(before[i], before[i + kHalf], 0, 4, 1, 5);
      vectors[2 * i + 1] = __builtin_shufflevector(before[i], before[i + kHalf], 2, 6, 3, 7);
    }
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < kWords; ++i) write_row<kDirection>(kLoad ? in_planes(i) : in_rows(i), vectors[i]);
}

template <Direction kDirection, size_t kTexelBytes>
void move_blocks(const TileTransfer& transfer) {
  const Bounds area = transfer.area;
  const size_t pitch = transfer.row_pitch_bytes;
  RowPrefetcher prefetcher(address_of(transfer.rows), pitch, area.width() * kTexelBytes,
                           kDirection == Direction::stream ? 0 : area.height());
  for (int32_t y = area.y0; y < area.y1; y += abi::kBlockHeight) {
    prefetcher.advance(abi::kBlockHeight);
    std::byte* upper = transfer.rows + (y - area.y0) * pitch;
    std::byte* quads = transfer.planes + offset_in_plane(area.x0, y);
    for (int32_t x = area.x0; x < area.x1; x += abi::kBlockWidth) {
      if constexpr (kTexelBytes <= 4) {
        using Row = std::conditional_t<kTexelBytes == 1, Bytes, std::conditional_t<kTexelBytes == 2, Halves, Words>>;
        move_narrow_block<kDirection, Row>(upper, upper + pitch, quads);
      } else {
        std::byte* const middle = upper + 2 * kTexelBytes;
        move_wide_quad<kDirection, kTexelBytes / 4>(upper, upper + pitch, quads);
        move_wide_quad<kDirection, kTexelBytes / 4>(middle, middle + pitch, quads + sizeof(Words));
      }
      upper += abi::kBlockWidth * kTexelBytes;
      quads += abi::kBlockBytes;
    }
  }
}

bool is_whole_blocks(const Bounds& area) {
  return (area.x0 | area.x1) % abi::kBlockWidth == 0 && (area.y0 | area.y1) % abi::kBlockHeight == 0;
}

template <Direction kDirection, size_t kTexelBytes>
void move_sized(const TileTransfer& transfer) {
  is_whole_blocks(transfer.area) ? move_blocks<kDirection, kTexelBytes>(transfer)
                                 : move_texels<kDirection, kTexelBytes>(transfer);
}

template <Direction kDirection>
void move(const TileTransfer& transfer, const abi::Format& format) {
  switch (format.block_bytes) {
    case 1: return move_sized<kDirection, 1>(transfer);
    case 2: return move_sized<kDirection, 2>(transfer);
    case 4: return move_sized<kDirection, 4>(transfer);
    case 8: return move_sized<kDirection, 8>(transfer);
    case 16: return move_sized<kDirection, 16>(transfer);
    default: fail("{} cannot be an attachment's format", format.name);
  }
}

}  // namespace

void load_planes(const TileTransfer& transfer, const abi::Format& format) { move<Direction::load>(transfer, format); }

void store_planes(const TileTransfer& transfer, const abi::Format& format) { move<Direction::store>(transfer, format); }

bool can_stream(const TileTransfer& transfer, const abi::Format& format) {
  constexpr size_t kLineBytes = 64;
  const size_t row_bytes = size_t{format.block_bytes} * transfer.area.width();
  return format.block_bytes >= 4 && is_whole_blocks(transfer.area) &&
         (address_of(transfer.rows) | transfer.row_pitch_bytes | row_bytes) % kLineBytes == 0;
}

void stream_planes(const TileTransfer& transfer, const abi::Format& format) {
  move<Direction::stream>(transfer, format);
  end_streaming();
}

void fill_plane(std::byte* plane, const Bounds area, uint32_t word) {
  if (!is_whole_blocks(area)) {
    for (int32_t y = area.y0; y < area.y1; ++y) {
      for (int32_t x = area.x0; x < area.x1; ++x) std::memcpy(plane + offset_in_plane(x, y), &word, sizeof word);
    }
    return;
  }
  const Words quad = Words{} + word;
  for (int32_t y = area.y0; y < area.y1; y += abi::kBlockHeight) {
    std::byte* block = plane + offset_in_plane(area.x0, y);
    for (int32_t x = area.x0; x < area.x1; x += abi::kBlockWidth, block += abi::kBlockBytes) {
      write(block, quad);
      write(block + sizeof quad, quad);
    }
  }
}

}  // namespace tachylite::runtime::raster

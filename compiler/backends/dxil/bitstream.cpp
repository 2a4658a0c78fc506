#include "compiler/backends/dxil/bitstream.h"

#include "base/bits.h"

namespace tachylite::dxil {
namespace {

constexpr uint32_t kMagic = 0xdec04342;

/// The kinds of entry that every stream has. Without others, two bits tell them apart in every block.
enum Entry : uint8_t { kEndBlock = 0, kEnterBlock = 1, kPlainRecord = 3 };
constexpr unsigned kEntryBits = 2;

constexpr unsigned kBlockIdChunkBits = 8;
constexpr unsigned kEntryBitsChunkBits = 4;
constexpr unsigned kFieldChunkBits = 6;
constexpr unsigned kWordBits = 32;

}  // namespace

Bitstream::Bitstream() { fixed(kMagic, kWordBits); }

void Bitstream::fixed(uint64_t value, unsigned bits) {
  for (unsigned bit = 0; bit < bits; ++bit, ++bit_count_) {
    if (bit_count_ % 8 == 0) bytes_.push_back(0);
    bytes_.back() |= (value >> bit & 1) << bit_count_ % 8;
  }
}

void Bitstream::variable(uint64_t value, unsigned bits) {
  const uint64_t more = uint64_t{1} << (bits - 1);
  for (; value >= more; value >>= bits - 1) fixed(value | more, bits);
  fixed(value, bits);
}

void Bitstream::align_to_word() { fixed(0, align_up(bit_count_, kWordBits) - bit_count_); }

void Bitstream::block(uint32_t id, const std::function<void()>& contents) {
  fixed(kEnterBlock, kEntryBits);
  variable(id, kBlockIdChunkBits);
  variable(kEntryBits, kEntryBitsChunkBits);
  align_to_word();
  const size_t length_position = bytes_.size();
  fixed(0, kWordBits);
  const size_t start = bytes_.size();

  contents();
  fixed(kEndBlock, kEntryBits);
  align_to_word();
  const size_t length_words = (bytes_.size() - start) / sizeof(uint32_t);
  for (size_t byte = 0; byte < sizeof(uint32_t); ++byte) bytes_[length_position + byte] = length_words >> 8 * byte;
}

void Bitstream::record(uint32_t code, std::span<const uint64_t> fields) {
  fixed(kPlainRecord, kEntryBits);
  variable(code, kFieldChunkBits);
  variable(fields.size(), kFieldChunkBits);
  for (const uint64_t field : fields) variable(field, kFieldChunkBits);
}

}  // namespace tachylite::dxil

// BC6H and BC7. Each lane may meet another mode, so modes are rows of a table and the code has no branch on them.
#include "compiler/library/block_decoder.h"
#include "compiler/library/bptc_tables.h"
#include "compiler/library/constant_table.h"

namespace tachylite::library {
namespace {

using ir::Builder;
using ir::Value;
using ir::Values;

struct PartitionRow {
  /// Two bits for each texel.
  uint32_t subsets = 0;
  /// For each texel, two bits that count the anchors before it.
  uint32_t anchors_before = 0;
  /// A bit for each texel.
  uint32_t anchors = 0;
};

constexpr uint32_t kOneSubsetRow = bptc::kPartitions.size();

constexpr auto kPartitionRows = [] {
  std::array<PartitionRow, kOneSubsetRow + 1> rows{};
  for (size_t row = 0; row < rows.size(); ++row) {
    const std::string_view letters = row < kOneSubsetRow ? bptc::kPartitions[row] : "Aaaaaaaaaaaaaaaa";
    for (uint32_t texel = 0, anchor_count = 0; texel < 16; ++texel) {
      const bool is_anchor = letters[texel] < 'a';
      rows[row].subsets |= static_cast<uint32_t>(letters[texel] - (is_anchor ? 'A' : 'a')) << 2 * texel;
      rows[row].anchors_before |= anchor_count << 2 * texel;
      rows[row].anchors |= (is_anchor ? 1U : 0U) << texel;
      anchor_count += is_anchor ? 1 : 0;
    }
  }
  return rows;
}();

Value* mask_of(Builder& b, Value* bits) { return b.isub(b.ishl(1, bits), 1); }

Value* low_bits_of(Builder& b, Value* value, Value* bits) { return b.iand(value, mask_of(b, bits)); }

/// A texel's place in its block's partition.
class Texel {
 public:
  Texel(Builder& b, Value* partition_row, Value* position) : b_(b), position_(position) {
    const Values row = b.components(look_up(b, kPartitionRows, partition_row));
    Value* shift = b.ishl(position, 1);
    subset_ = b.iand(b.ushr(row[0], shift), 3);
    anchors_before_ = b.iand(b.ushr(row[1], shift), 3);
    is_anchor_ = b.iand(b.ushr(row[2], position), 1);
  }

  Value* subset() const { return subset_; }

  /// The second endpoint's weight out of 64, from the indices of `bits` each that begin at bit `start`.
  Value* weight(const TexelWords& block, Value* start, Value* bits) const {
    Value* offset = b_.iadd(start, b_.isub(b_.imul_2x16(position_, bits), anchors_before_));
    Value* found = block_bits(b_, block, offset);
    Value* index = low_bits_of(b_, found, b_.isub(bits, is_anchor_));
    // The specification's weights are 64 * index / (2^bits - 1), rounded. These are the factors, in 64ths.
    Value* wide_factor = b_.select(b_.ieq(bits, 3), 585, 273);
    Value* factor = b_.select(b_.ieq(bits, 2), 1365, wide_factor);
    return b_.ushr(b_.iadd(b_.imul_2x16(index, factor), 32), 6);
  }

 private:
  Builder& b_;
  Value* position_;
  Value* subset_ = nullptr;
  Value* anchors_before_ = nullptr;
  Value* is_anchor_ = nullptr;
};

/// A table's row of bytes, in registers.
class ByteRow {
 public:
  ByteRow(Builder& b, Value* words) : b_(b), words_(b.components(words)) {}
  Value* operator[](size_t byte) const { return unsigned_field(b_, words_[byte / 4], byte % 4 * 8, 8); }

 private:
  Builder& b_;
  Values words_;
};

/// A BC7 mode as the decoder wants it. All starts and strides are in bits.
struct Bc7Row {
  uint8_t partition_mask, first_partition_row, rotation_mask, selector_mask;
  uint8_t color_start, color_stride, color_bits, alpha_bits;
  uint8_t parity_start, parity_bits, index_start, index_bits;
  /// The first indices' again, where there are no others.
  uint8_t second_index_start, second_index_bits;
  uint16_t unused;
};

constexpr auto kBc7Rows = [] {
  std::array<Bc7Row, 8> rows{};
  for (int number = 0; number < 8; ++number) {
    const bptc::Bc7Mode& mode = bptc::kBc7Modes[number];
    Bc7Row& row = rows[number];
    row.partition_mask = (1 << mode.partition_bits) - 1;
    row.first_partition_row = mode.subsets == 1 ? kOneSubsetRow : (mode.subsets - 2) * 64;
    row.rotation_mask = (1 << mode.rotation_bits) - 1;
    row.selector_mask = mode.selector_bits << mode.rotation_bits;
    row.color_start = number + 1 + mode.partition_bits + mode.rotation_bits + mode.selector_bits;
    row.color_stride = 2 * mode.subsets * mode.color_bits;
    row.color_bits = mode.color_bits;
    row.alpha_bits = mode.alpha_bits;
    row.parity_start = row.color_start + 3 * row.color_stride + 2 * mode.subsets * mode.alpha_bits;
    row.parity_bits = mode.parity_bits;
    row.second_index_start = row.index_start = row.parity_start + mode.subsets * mode.parity_bits;
    row.second_index_bits = row.index_bits = mode.index_bits;
    if (mode.second_index_bits == 0) continue;
    row.second_index_start += 16 * mode.index_bits - 1;
    row.second_index_bits = mode.second_index_bits;
  }
  return rows;
}();

/// Reads one channel of a subset's two endpoints, and gives them as bytes in the halves of a word. `parity` has their
/// extra bits, placed likewise.
Value* bc7_endpoints(Builder& b, Value* found, Value* bits, Value* parity, Value* has_parity) {
  Value* first = low_bits_of(b, found, bits);
  Value* pair = b.ior(first, b.ishl(low_bits_of(b, b.ushr(found, bits), bits), 16));
  Value* width = b.iadd(bits, has_parity);
  Value* extended = b.ior(b.ishl(pair, has_parity), parity);
  Value* aligned = b.ishl(extended, b.isub(8, width));
  return b.iand(b.ior(aligned, b.ushr(aligned, width)), 0x00ff00ff);
}

constexpr auto kBc6hRows = [] {
  std::array<bptc::Bc6hMode, 32> rows{};
  for (uint32_t bits = 0; bits < rows.size(); ++bits) rows[bits] = bptc::bc6h_mode(bits);
  return rows;
}();

/// A block's bits from a fixed offset up.
Value* fixed_bits(Builder& b, const TexelWords& block, uint32_t offset) {
  Value* low = b.ushr(block[offset / 32], offset % 32);
  return offset % 32 <= 16 ? low : b.ior(low, b.ishl(block[offset / 32 + 1], 32 - offset % 32));
}

Value* sign_extended(Builder& b, Value* value, Value* bits) {
  Value* spare = b.isub(32, bits);
  return b.ishr(b.ishl(value, spare), spare);
}

/// One channel of the first endpoint, with arbitrary bits above it. Those past its tenth lie reversed in `high`.
Value* bc6h_base(Builder& b, const TexelWords& block, uint32_t channel, Value* high, Value* endpoint_bits) {
  Value* low = b.iand(fixed_bits(b, block, 5 + 10 * channel), 0x3ff);
  Value* reversed = b.bit_reverse(high);
  return b.ior(low, b.ishl(b.ushr(reversed, b.isub(42, endpoint_bits)), 10));
}

/// The second subset's endpoints: R2, G2, B2, R3, G3 and B3, with arbitrary bits above each.
Values bc6h_second_subset(Builder& b, const TexelWords& block, const ByteRow& row) {
  size_t next = offsetof(bptc::Bc6hMode, scattered);
  const auto with_scattered = [&](Value* value, uint32_t first_bit) {
    for (uint32_t bit = first_bit; bit < 6; ++bit) {
      Value* offset = row[next++];
      Value* upper = b.select(b.ilt(offset, 64), block[1], block[2]);
      Value* word = b.select(b.ilt(offset, 32), block[0], upper);
      value = b.ior(value, b.ishl(b.iand(b.ushr(word, offset), 1), bit));
    }
    return value;
  };
  const auto in_two_parts = [&](uint32_t offset) {
    return with_scattered(b.iand(fixed_bits(b, block, offset), 15), 4);
  };
  return {fixed_bits(b, block, 65), in_two_parts(41), in_two_parts(61),
          fixed_bits(b, block, 71), in_two_parts(51), with_scattered(b.u32(0), 0)};
}

/// Stretches an endpoint to 16 bits. Its bits above `bits` are arbitrary.
Value* bc6h_unquantize(Builder& b, Value* endpoint, Value* bits, bool is_signed) {
  Value* value = is_signed ? sign_extended(b, endpoint, bits) : low_bits_of(b, endpoint, bits);
  Value* magnitude = is_signed ? b.iabs(value) : value;
  Value* fewer = b.isub(bits, 1);
  Value* stretched = b.ushr(b.iadd(b.ishl(magnitude, 15), 0x4000), fewer);
  stretched = b.select(b.ilt(magnitude, mask_of(b, is_signed ? fewer : bits)), stretched, is_signed ? 0x7fff : 0xffff);
  stretched = b.select(b.ieq(magnitude, 0), 0, stretched);
  if (is_signed) {
    Value* negated = b.ineg(stretched);
    stretched = b.select(b.ilt(value, 0), negated, stretched);
  }
  return b.select(b.ieq(bits, 16), value, stretched);
}

Value* bc6h_half(Builder& b, const std::array<Value*, 2>& ends, Value* weight, bool is_signed) {
  Value* step = b.imul(b.isub(ends[1], ends[0]), weight);
  Value* mixed = b.iadd(ends[0], b.ishr(b.iadd(step, 32), 6));
  if (!is_signed) return b.ushr(b.imul(mixed, 31), 6);
  Value* magnitude = b.ushr(b.imul(b.iabs(mixed), 31), 5);
  return b.ior(magnitude, b.iand(b.ushr(mixed, 16), 0x8000));
}

}  // namespace

Value* decode_bc7(Builder& b, const TexelWords& block, Value* position) {
  Value* mode = b.iand(b.find_lsb(block[0]), 7);
  const ByteRow row(b, look_up(b, kBc7Rows, mode));
  Value* header = b.ushr(block[0], b.iadd(mode, 1));
  Value* partition = b.iand(header, row[offsetof(Bc7Row, partition_mask)]);
  const Texel texel(b, b.iadd(partition, row[offsetof(Bc7Row, first_partition_row)]), position);

  const auto weights_at = [&](size_t start_field) {
    Value* start = row[start_field];
    Value* weight = texel.weight(block, start, row[start_field + 1]);
    Value* complement = b.isub(64, weight);
    return b.ior(complement, b.ishl(weight, 16));
  };
  Value* first_weights = weights_at(offsetof(Bc7Row, index_start));
  Value* second_weights = weights_at(offsetof(Bc7Row, second_index_start));
  Value* in_order = b.ieq(b.iand(header, row[offsetof(Bc7Row, selector_mask)]), 0);

  Value* parity_bits = row[offsetof(Bc7Row, parity_bits)];
  Value* has_parity = b.umin(parity_bits, 1);
  Value* parity_offset = b.imul_2x16(texel.subset(), parity_bits);
  Value* found = block_bits(b, block, b.iadd(parity_offset, row[offsetof(Bc7Row, parity_start)]));
  Value* second_parity = b.ishl(b.iand(b.ushr(found, b.ushr(parity_bits, 1)), has_parity), 16);
  Value* parity = b.ior(b.iand(found, has_parity), second_parity);

  std::array<Value*, 4> channels{};
  Value* start = row[offsetof(Bc7Row, color_start)];
  for (size_t i = 0; i < 4; ++i) {
    Value* bits = row[i < 3 ? offsetof(Bc7Row, color_bits) : offsetof(Bc7Row, alpha_bits)];
    Value* offset = b.iadd(start, b.imul_2x16(b.ishl(texel.subset(), 1), bits));
    Value* ends = bc7_endpoints(b, block_bits(b, block, offset), bits, parity, has_parity);
    Value* weights =
        i < 3 ? b.select(in_order, first_weights, second_weights) : b.select(in_order, second_weights, first_weights);
    channels[i] = b.ushr(b.iadd(b.idot_2x16(ends, weights), 32), 6);
    if (i == 3) channels[i] = b.select(b.ieq(bits, 0), 255, channels[i]);
    start = b.iadd(start, row[offsetof(Bc7Row, color_stride)]);
  }
  Value* packed = channels[0];
  for (uint32_t i = 1; i < 4; ++i) packed = b.ior(packed, b.ishl(channels[i], 8 * i));

  // A rotation swaps alpha with one colour. Without one, the shift comes round to alpha itself.
  Value* shift = b.ishl(b.iand(b.isub(b.iand(header, row[offsetof(Bc7Row, rotation_mask)]), 1), 3), 3);
  Value* difference = b.iand(b.ixor(b.ushr(packed, shift), channels[3]), 0xff);
  packed = b.ixor(packed, b.ishl(difference, shift));
  packed = b.ixor(packed, b.ishl(difference, 24));
  return b.select(b.ieq(b.iand(block[0], 0xff), 0), 0, packed);
}

TexelWords decode_bc6h(Builder& b, const TexelWords& block, Value* position, bool is_signed) {
  const ByteRow row(b, look_up(b, kBc6hRows, b.iand(block[0], 31)));
  Value* endpoint_bits = row[offsetof(bptc::Bc6hMode, endpoint_bits)];
  Value* is_whole = b.ieq(b.iand(block[0], 3), 3);
  const Texel texel(b, b.select(is_whole, kOneSubsetRow, b.iand(fixed_bits(b, block, 77), 31)), position);
  Value* index_start = b.select(is_whole, 65, 82);
  Value* weight = texel.weight(block, index_start, b.select(is_whole, 4, 3));
  Value* in_first_subset = b.ieq(texel.subset(), 0);
  const Values second_subset = bc6h_second_subset(b, block, row);

  Values halves(3);
  for (uint32_t i = 0; i < 3; ++i) {
    Value* delta_bits = row[offsetof(bptc::Bc6hMode, delta_bits) + i];
    Value* following = fixed_bits(b, block, 35 + 10 * i);
    Value* base = bc6h_base(b, block, i, b.ushr(following, delta_bits), endpoint_bits);
    Value* origin = b.select(b.ieq(delta_bits, endpoint_bits), 0, base);
    const auto endpoint = [&](Value* delta) { return b.iadd(origin, sign_extended(b, delta, delta_bits)); };
    std::array<Value*, 2> ends = {b.select(in_first_subset, base, endpoint(second_subset[i])),
                                  endpoint(b.select(in_first_subset, following, second_subset[3 + i]))};
    for (Value*& end : ends) end = bc6h_unquantize(b, end, endpoint_bits, is_signed);
    Value* half = bc6h_half(b, ends, weight, is_signed);
    halves[i] = b.select(b.ieq(endpoint_bits, 0), 0, half);
  }
  return {b.ior(halves[0], b.ishl(halves[1], 16)), halves[2]};
}

}  // namespace tachylite::library

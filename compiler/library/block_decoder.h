// The BC formats. A block is decoded as it is read, one texel for each lane, so images stay compressed in memory.
#pragma once

#include "compiler/library/format_codec.h"

namespace tachylite::library {

/// The texel at `position`, which is x + 4y within the block, laid out as the format's channels say.
TexelWords decode_block(ir::Builder& b, const abi::Format& format, const TexelWords& block, ir::Value* position);

/// How many words that gives.
inline size_t decoded_word_count(const abi::Format& format) { return format.encoding == abi::Encoding::bc6h ? 2 : 1; }

/// A block's bits from `offset` up, as far as a u32 holds them. Past the block's end they are arbitrary.
ir::Value* block_bits(ir::Builder& b, const TexelWords& block, ir::Value* offset);

// In bptc_decoder.cpp.
TexelWords decode_bc6h(ir::Builder& b, const TexelWords& block, ir::Value* position, bool is_signed);
ir::Value* decode_bc7(ir::Builder& b, const TexelWords& block, ir::Value* position);

}  // namespace tachylite::library

// Conversions between a texel's bits and the four values that a shader sees.
#pragma once

#include "compiler/ir/builder.h"
#include "hw/abi/format.h"

namespace tachylite::library {

/// A texel's bits as u32 scalars, lowest first. Bits past the texel's end are ignored.
using TexelWords = ir::Values;

/// What shaders see of a format: u32x4 or f32x4.
ir::Type texel_type(const abi::Format& format);
/// The type of exactly a texel's size, for any load or store: u8, u16 or u32, with up to four components.
ir::Type stored_type(const abi::Format& format);

TexelWords words_of_stored(ir::Builder& b, ir::Value* stored);
ir::Value* stored_of_words(ir::Builder& b, const abi::Format& format, const TexelWords& words);

/// `count` bits of a u32, from `offset` up.
ir::Value* unsigned_field(ir::Builder& b, ir::Value* word, uint32_t offset, uint32_t count);
ir::Value* signed_field(ir::Builder& b, ir::Value* word, uint32_t offset, uint32_t count);
/// An f32 that holds an integer, divided by `largest` and correctly rounded.
ir::Value* normalize(ir::Builder& b, ir::Value* integer, uint32_t largest);

/// One channel, as a u32 or f32. Those that the format lacks are 0, or 1 for alpha. Depth or stencil is channel 0.
ir::Value* unpack_channel(ir::Builder& b, const abi::Format& format, const TexelWords& words, uint32_t channel);
/// All four, as `texel_type`.
ir::Value* unpack_texel(ir::Builder& b, const abi::Format& format, const TexelWords& words);

/// Clamps and rounds to nearest. `color` has 32-bit components, taken as the format's kind whatever their type; any
/// that it lacks are zero. Unused bits are zero. The format must have plain channels.
TexelWords pack_texel(ir::Builder& b, const abi::Format& format, ir::Value* color);

/// `load_memory` and `store_memory` of one texel, with the conversion.
ir::Value* load_texel(ir::Builder& b, const abi::Format& format, ir::Value* base, ir::Operand offset,
                      ir::Attributes attributes = {});
void store_texel(ir::Builder& b, const abi::Format& format, ir::Value* base, ir::Operand offset, ir::Value* color,
                 ir::Attributes attributes = {});

}  // namespace tachylite::library

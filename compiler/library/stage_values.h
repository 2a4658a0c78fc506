// What the lowerings of the graphics stages share.
#pragma once

#include "compiler/ir/builder.h"

namespace tachylite::library {

/// A field of the kernel's parameters.
ir::Value* load_parameter(ir::Builder& b, ir::Type type, size_t offset_bytes);

/// Inputs and outputs travel as u32 words, in which a narrower float is an f32.
ir::Value* to_word(ir::Builder& b, ir::Value* scalar, bool is_signed = false);
ir::Value* from_word(ir::Builder& b, ir::Value* word, ir::Type type);

/// Replaces a load of an input, whose components `word_of(component)` gives.
ir::Value* gather_input(ir::Builder& b, const ir::Instruction& load,
                        const std::function<ir::Value*(uint32_t component)>& word_of);

}  // namespace tachylite::library

// Blending, logic operations and write masks.
#pragma once

#include "compiler/library/format_codec.h"
#include "compiler/library/fragment_stage.h"

namespace tachylite::library {

/// Whether what is written depends on what was there.
bool reads_destination(const ColorState& state);

/// The texel that results from writing a shader's outputs, four words each, over `destination`.
/// `second_source` is for dual-source factors.
TexelWords blend(ir::Builder& b, const ColorState& state, const ir::Values& source, const ir::Values& second_source,
                 const TexelWords& destination);

}  // namespace tachylite::library

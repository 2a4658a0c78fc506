#pragma once

#include "compiler/ir/builder.h"

namespace tachylite::passes {

/// Each lane of a quad reads the one named for it. A quad's lanes are its top row, then its bottom row.
inline ir::Value* quad_swizzle(ir::Builder& b, ir::Value* value, const std::array<uint32_t, 4>& lanes) {
  const uint32_t pattern = lanes[0] | lanes[1] << 2 | lanes[2] << 4 | lanes[3] << 6;
  return b.value(ir::Op::quad_swizzle, value->type(), {value}, {{ir::Attribute::pattern, pattern}});
}

}  // namespace tachylite::passes

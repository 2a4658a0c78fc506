#pragma once

#include <span>

#include "compiler/ir/builder.h"

namespace tachylite::library {

/// Reads row `index` of a table whose rows are of `row_type`, a u32 scalar or vector. The table is put in the shader's
/// data section, once.
ir::Value* look_up(ir::Builder& b, std::span<const std::byte> table, ir::Type row_type, ir::Value* index);

template <typename Row, size_t N>
ir::Value* look_up(ir::Builder& b, const std::array<Row, N>& table, ir::Value* index) {
  static_assert(sizeof(Row) % 4 == 0 && sizeof(Row) <= 16);
  return look_up(b, std::as_bytes(std::span(table)), ir::kU32.vector(sizeof(Row) / 4), index);
}

}  // namespace tachylite::library

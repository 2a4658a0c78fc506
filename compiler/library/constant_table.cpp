#include "compiler/library/constant_table.h"

#include <algorithm>

#include "base/bits.h"

namespace tachylite::library {

ir::Value* look_up(ir::Builder& b, std::span<const std::byte> table, ir::Type row_type, ir::Value* index) {
  constexpr size_t kAlignmentBytes = 16;
  std::vector<std::byte>& data = b.shader().constant_data;
  size_t start = 0;
  while (start + table.size() <= data.size() &&
         !std::ranges::equal(table, std::span(data).subspan(start, table.size()))) {
    start += kAlignmentBytes;
  }
  if (start + table.size() > data.size()) {
    start = align_up(data.size(), kAlignmentBytes);
    data.resize(start + table.size());
    std::ranges::copy(table, &data[start]);
  }
  ir::Value* offset = b.iadd(b.imul(index, row_type.bytes()), start);
  return b.value(ir::Op::load_constant, row_type, {offset}, {{ir::Attribute::align, 4}});
}

}  // namespace tachylite::library

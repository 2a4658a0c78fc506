#include "compiler/library/ray_instance.h"

#include "hw/abi/ray.h"

namespace tachylite::library {
namespace {

using ir::Value;
using ir::Values;

constexpr uint32_t kRows = 3;
constexpr uint32_t kColumns = 4;

Value* to_object_space(ir::Builder& b, const InstanceLoader& load, Value* vector, bool translates) {
  const Values columns = instance_matrix(b, load, offsetof(abi::InstanceRecord, world_to_object));
  const Values parts = b.components(vector);
  Value* sum = translates ? b.ffma(columns[2], parts[2], columns[3]) : b.fmul(columns[2], parts[2]);
  return b.ffma(columns[0], parts[0], b.ffma(columns[1], parts[1], sum));
}

}  // namespace

Values instance_matrix(ir::Builder& b, const InstanceLoader& load, uint32_t offset_bytes) {
  constexpr ir::Type kRow = ir::kF32.vector(kColumns);
  Values rows(kRows);
  for (uint32_t row = 0; row < kRows; ++row) rows[row] = load(kRow, offset_bytes + row * kRow.bytes());
  Values columns(kColumns);
  for (uint32_t column = 0; column < kColumns; ++column) {
    Values elements = rows;
    for (Value*& element : elements) element = b.extract(element, column);
    columns[column] = b.vec(elements);
  }
  return columns;
}

Value* point_in_object_space(ir::Builder& b, const InstanceLoader& load, Value* point) {
  return to_object_space(b, load, point, true);
}

Value* direction_in_object_space(ir::Builder& b, const InstanceLoader& load, Value* direction) {
  return to_object_space(b, load, direction, false);
}

}  // namespace tachylite::library

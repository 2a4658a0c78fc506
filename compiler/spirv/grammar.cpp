#include "compiler/spirv/grammar.h"

#include <algorithm>
#include <span>

namespace tachylite::spirv {
namespace {

struct Enumerant {
  uint32_t number;
  const char* name;
};

#include "compiler/spirv/grammar_tables.inc"

constexpr std::span<const Enumerant> kEnumerations[] = {kExecutionModelNames, kExecutionModeNames, kStorageClassNames,
                                                        kDecorationNames, kBuiltInNames};

template <typename Row>
const Row* find_row(std::span<const Row> table, uint32_t number) {
  const auto row = std::ranges::lower_bound(table, number, {}, &Row::number);
  return row != table.end() && row->number == number ? &*row : nullptr;
}

const Enumerant* find_enumerant(Enumeration enumeration, uint32_t number) {
  return find_row(kEnumerations[static_cast<size_t>(enumeration)], number);
}

}  // namespace

const Shape* find_shape(uint32_t opcode) { return find_row<Shape>(kCoreShapes, opcode); }
const Shape* find_glsl_shape(uint32_t number) { return find_row<Shape>(kGlslShapes, number); }
const Shape* find_opencl_shape(uint32_t number) { return find_row<Shape>(kOpenclShapes, number); }

bool is_known(Enumeration enumeration, uint32_t number) { return find_enumerant(enumeration, number) != nullptr; }

std::string name_of(Enumeration enumeration, uint32_t number) {
  const Enumerant* enumerant = find_enumerant(enumeration, number);
  return enumerant != nullptr ? enumerant->name : std::to_string(number);
}

}  // namespace tachylite::spirv

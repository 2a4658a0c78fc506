#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tachylite::ir {

enum class Op : uint8_t {
#define TL_ALU(name, ...) name,
#define TL_CONVERT(name, ...) name,
#define TL_OP(name, ...) name,
#include "compiler/ir/alu_ops.inc"
#include "compiler/ir/ops.inc"
#undef TL_ALU
#undef TL_CONVERT
#undef TL_OP
};

// The words of the two tables.
namespace op_table {

enum Property : uint16_t {
  None = 0,
  Alu = 1 << 0,
  Conversion = 1 << 1,
  Commutes = 1 << 2,
  Associates = 1 << 3,
  Expands = 1 << 4,
  Inexact = 1 << 5,
  /// Its result depends on its operands alone (and, with CrossLane, on which lanes are active).
  Pure = 1 << 6,
  Reads = 1 << 7,
  Writes = 1 << 8,
  /// It must stay under the same control flow, since it sees which lanes are active.
  CrossLane = 1 << 9,
  Construct = 1 << 10,
  Terminator = 1 << 11,
};

/// The first four stand for the instruction's own type; the others for one fixed type.
enum Class : uint8_t { Any, Bits, Uint, Float, Bool, U32, F32 };

inline constexpr int Many = -1;

}  // namespace op_table

using Property = op_table::Property;
using TypeClass = op_table::Class;

struct OpInfo {
  std::string_view name;
  int operand_count;
  int result_count;
  unsigned properties;
  /// For arithmetic only.
  TypeClass result_class = TypeClass::Any;
  std::array<TypeClass, 3> source_classes{};

  constexpr bool has(Property property) const { return (properties & property) != 0; }
};

namespace op_table {

template <typename... Classes>
constexpr int count_of(Classes... /*classes*/) {
  return sizeof...(Classes);
}

#define TL_LIST(...) {__VA_ARGS__}
#define TL_ALU(name, result, sources, properties, ...) \
  {#name, count_of sources, 1, Alu | Pure | properties, result, TL_LIST sources},
#define TL_CONVERT(name, result, source, ...) {#name, 1, 1, Alu | Pure | Conversion, result, {source}},
#define TL_OP(name, operands, results, properties) {#name, operands, results, properties},
inline constexpr OpInfo kOps[] = {
#include "compiler/ir/alu_ops.inc"
#include "compiler/ir/ops.inc"
};
#undef TL_LIST
#undef TL_ALU
#undef TL_CONVERT
#undef TL_OP

}  // namespace op_table

constexpr const OpInfo& op_info(Op op) { return op_table::kOps[static_cast<size_t>(op)]; }
constexpr bool is_generic(TypeClass type_class) { return type_class <= TypeClass::Float; }

/// The source whose type is the operation's own: the first generic one, or else the first.
constexpr unsigned typed_source(Op op) { return op == Op::select ? 1 : 0; }

/// The `index` of `kernel_argument`: the fields of abi::KernelArguments, in order.
enum class KernelArgument : uint8_t { resources, parameters, word0, word1, word2, word3 };

}  // namespace tachylite::ir

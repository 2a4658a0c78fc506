// Every arithmetic operation on edge values, for a back end to run and the opcode table to judge.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/bits.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/text.h"
#include "hw/abi/kernel.h"

namespace tachylite::alu_cases {

using ir::Type;

inline constexpr Type kTypes[] = {ir::kU8, ir::kU16, ir::kU32, ir::kU64, ir::kF16, ir::kF32, ir::kF64};
inline constexpr uint32_t kEdges = 24;
inline constexpr uint32_t kCases = kEdges * kEdges;

inline uint64_t edge_value(Type type, uint32_t index) {
  constexpr double kReals[kEdges] = {0,      -0.0,   1,     -1,    0.5,    -1.5,     2.5,       1.0 / 3,
                                     127.9,  -129,   255.5, 32768, 65504,  0x1p31,   -0x1p31,   0x1p32,
                                     0x1p63, 0x1p64, 1e-7,  1e-40, -1e300, INFINITY, -INFINITY, NAN};
  if (type.is_bool()) return index % 2;
  if (type.is_float()) return ir::float_to_bits(kReals[index], type);
  const uint64_t top = uint64_t{1} << (type.bits - 1);
  const uint64_t integers[] = {0, 1, 2, 7, 31, 32, 65, top - 1, top, top + 1, ~uint64_t{0}, ~uint64_t{1}, 0x80008000};
  return (index < std::size(integers) ? integers[index] : index * 0x9e3779b97f4a7c15 >> index) & low_bits(type.bits);
}

/// One operation on one type, with a column of 64-bit cells for each source and one for the result.
struct Case {
  ir::Op op;
  Type source;
  Type result;

  unsigned arity() const { return ir::op_info(op).operand_count; }
  Type source_type(unsigned index) const { return ir::alu_source_type(op, index, source); }
  uint64_t input(unsigned index, uint32_t row) const {
    return edge_value(source_type(index), (index == 0 ? row : index == 1 ? row / kEdges : row * 7 / 5) % kEdges);
  }
};

inline std::vector<Case> cases_for(Type source) {
  std::vector<Case> cases;
  for (auto op = ir::Op{}; ir::op_info(op).has(ir::Property::Alu); op = static_cast<ir::Op>(static_cast<int>(op) + 1)) {
    if (ir::op_info(op).has(ir::Property::Expands)) continue;
    const bool converts = ir::op_info(op).has(ir::Property::Conversion);
    for (const Type to :
         converts ? std::vector(std::begin(kTypes), std::end(kTypes)) : std::vector{ir::alu_result_type(op, source)}) {
      if (ir::alu_function(op, source, to) != nullptr && (op != ir::Op::bitcast || source.bits == to.bits)) {
        cases.push_back({op, source, to});
      }
    }
  }
  return cases;
}

enum class Shape {
  /// Each invocation computes one row.
  vectors,
  /// One invocation loops over them all.
  scalars,
  /// There is code for each value of the second source, which is a constant in it.
  constants,
};

inline std::unique_ptr<ir::Shader> build(const std::vector<Case>& cases, Shape shape) {
  auto kernel = ir::build_kernel([&](ir::Builder& b) {
    const auto compute_row = [&](ir::Value* row, std::optional<uint32_t> second) {
      ir::Value* cells = b.kernel_argument(ir::KernelArgument::parameters);
      for (uint32_t index = 0; index < cases.size(); ++index) {
        const Case& test = cases[index];
        const auto cell = [&](unsigned column) { return b.iadd(b.imul(row, 8), (index * 4 + column) * kCases * 8); };
        std::vector<ir::Operand> sources;
        for (unsigned column = 0; column < test.arity(); ++column) {
          const Type type = test.source_type(column);
          ir::Value* loaded = b.load_memory(type.is_bool() ? ir::kU8 : type, cells, cell(column));
          if (second && column == 1 && !type.is_bool()) loaded = b.constant_bits(type, {edge_value(type, *second)});
          sources.emplace_back(type.is_bool() ? b.ine(loaded, 0) : loaded);
        }
        ir::Value* result = ir::op_info(test.op).has(ir::Property::Conversion)
                                ? b.convert(test.op, sources[0].value, test.result)
                                : b.alu(test.op, sources);
        if (test.result.is_bool()) result = b.u2u(result, ir::kU8);
        b.store_memory(cells, cell(3), result);
      }
      return ir::Values{};
    };
    if (shape == Shape::vectors) compute_row(b.invocation_index(), {});
    if (shape == Shape::scalars)
      b.repeat(kCases, {}, [&](ir::Value* row, const ir::Values&) { return compute_row(row, {}); });
    for (uint32_t second = 0; shape == Shape::constants && second < kEdges; ++second) {
      compute_row(b.iadd(b.invocation_index(), second * kEdges), second);
    }
  });
  kernel->info.invocation_count = shape == Shape::vectors ? kCases : shape == Shape::constants ? kEdges : 1;
  return kernel;
}

using Runner = std::function<void(std::unique_ptr<ir::Shader> kernel, const abi::KernelArguments& arguments)>;

inline void check(Type source, Shape shape, const Runner& run) {
  const std::vector<Case> cases = cases_for(source);
  std::vector<uint64_t> cells(cases.size() * 4 * kCases + 2);
  for (size_t index = 0; index < cases.size() * 4 * kCases; ++index) {
    const Case& test = cases[index / kCases / 4];
    if (index / kCases % 4 < test.arity()) cells[index] = test.input(index / kCases % 4, index % kCases);
  }

  std::unique_ptr<ir::Shader> kernel = build(cases, shape);
  const uint32_t invocation_count = kernel->info.invocation_count;
  run(std::move(kernel), {.parameters = address_of(cells.data()), .invocation_count = invocation_count});

  for (size_t index = 0; index < cases.size(); ++index) {
    const Case& test = cases[index];
    const auto is_nan = [&](uint64_t bits) {
      return test.result.is_float() && std::isnan(ir::float_from_bits(bits, test.result));
    };
    for (uint32_t row = 0; row < kCases; ++row) {
      std::array<ir::ConstantBits, 3> sources{};
      for (unsigned column = 0; column < test.arity(); ++column) sources[column][0] = test.input(column, row);
      const uint64_t expected = ir::evaluate_alu(test.op, source, test.result, sources)[0];
      const uint64_t actual = cells[(index * 4 + 3) * kCases + row];
      if (actual == expected || (is_nan(actual) && is_nan(expected))) continue;
      ADD_FAILURE() << ir::op_info(test.op).name << " from " << to_string(source) << " to " << to_string(test.result)
                    << std::hex << " of " << sources[0][0] << ", " << sources[1][0] << ", " << sources[2][0] << " gave "
                    << actual << ", not " << expected;
      break;
    }
  }
}

}  // namespace tachylite::alu_cases

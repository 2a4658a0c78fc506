// Machine code against the opcode table, on edge values, for this CPU and for the oldest x86-64.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "base/bits.h"
#include "compiler/backends/host/machine_code.h"
#include "compiler/backends/host/vectorize.h"
#include "compiler/ir/alu.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/text.h"

namespace tachylite::host {
namespace {

using ir::Type;

constexpr Type kTypes[] = {ir::kU8, ir::kU16, ir::kU32, ir::kU64, ir::kF16, ir::kF32, ir::kF64};
constexpr uint32_t kEdges = 24;
constexpr uint32_t kCases = kEdges * kEdges;

uint64_t edge_value(Type type, uint32_t index) {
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

std::vector<Case> cases_for(Type source) {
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

/// As vectors, each invocation computes one row. As scalars, one invocation loops over them all.
std::unique_ptr<ir::Shader> build(const std::vector<Case>& cases, bool as_vectors) {
  auto kernel = ir::build_kernel([&](ir::Builder& b) {
    const auto compute_row = [&](ir::Value* row, const ir::Values& /*carried*/) {
      ir::Value* cells = b.kernel_argument(ir::KernelArgument::parameters);
      for (uint32_t index = 0; index < cases.size(); ++index) {
        const Case& test = cases[index];
        const auto cell = [&](unsigned column) { return b.iadd(b.imul(row, 8), (index * 4 + column) * kCases * 8); };
        std::vector<ir::Operand> sources;
        for (unsigned column = 0; column < test.arity(); ++column) {
          const Type type = test.source_type(column);
          ir::Value* loaded = b.load_memory(type.is_bool() ? ir::kU8 : type, cells, cell(column));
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
    as_vectors ? compute_row(b.invocation_index(), {}) : b.repeat(kCases, {}, compute_row);
  });
  kernel->info.invocation_count = as_vectors ? kCases : 1;
  return kernel;
}

void check(Type source, const Cpu& cpu, bool as_vectors) {
  const std::vector<Case> cases = cases_for(source);
  std::vector<uint64_t> cells(cases.size() * 4 * kCases + 2);
  for (size_t index = 0; index < cases.size() * 4 * kCases; ++index) {
    const Case& test = cases[index / kCases / 4];
    if (index / kCases % 4 < test.arity()) cells[index] = test.input(index / kCases % 4, index % kCases);
  }

  const auto shader = build(cases, as_vectors);
  const VectorKernel kernel = vectorize(*shader, {.debug = {.batch_subgroups = 1}});
  std::vector<uint64_t> memory(kernel.memory_bytes / 8 + 1);
  const uint32_t cancelled = 0;
  Call call{.arguments = {.parameters = address_of(cells.data()), .invocation_count = shader->info.invocation_count},
            .memory = address_of(memory.data()),
            .cancelled = address_of(&cancelled)};
  ASSERT_EQ(MachineCode(generate_code(kernel, cpu)).run(call), Status::done);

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

TEST(MachineCode, VectorsFollowTheTableOnThisCpu) {
  for (const Type type : kTypes) check(type, Cpu::host(), true);
}

TEST(MachineCode, VectorsFollowTheTableWithSse2Alone) {
  for (const Type type : kTypes) check(type, Cpu::baseline(), true);
}

TEST(MachineCode, ScalarsFollowTheTable) {
  for (const Type type : kTypes) {
    check(type, Cpu::host(), false);
    check(type, Cpu::baseline(), false);
  }
}

TEST(MachineCode, CanBeMadeForAvx512) {
  const Cpu skylake{"skylake-avx512", {"+avx2"}};
  const VectorKernel kernel = vectorize(*build(cases_for(ir::kU32), true), {.debug = {.batch_subgroups = 1}});
  // Only AVX-512 has mask registers, and converts unsigned integers in one instruction.
  const std::string assembly = generate_code(kernel, skylake, CodeForm::assembly);
  EXPECT_NE(assembly.find("%k"), std::string::npos);
  EXPECT_NE(assembly.find("vcvtudq2ps"), std::string::npos);
}

}  // namespace
}  // namespace tachylite::host

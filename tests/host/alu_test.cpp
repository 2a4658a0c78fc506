// Machine code against the opcode table, on edge values, for this CPU and for the oldest x86-64.
#include <gtest/gtest.h>

#include "compiler/backends/host/direct_code.h"
#include "compiler/backends/host/vectorize.h"
#include "tests/host/alu_cases.h"

namespace tachylite::host {
namespace {

using namespace alu_cases;

void check_with(Type source, Shape shape, const std::function<Status(const VectorKernel&, Call&)>& run) {
  check(source, shape, [&](std::unique_ptr<ir::Shader> shader, const abi::KernelArguments& arguments) {
    const VectorKernel kernel = vectorize(*shader, {.debug = {.batch_subgroups = 1}});
    std::vector<uint64_t> memory(Interpreter(kernel).memory_bytes() / 8 + 1);
    const uint32_t cancelled = 0;
    Call call{.arguments = arguments, .memory = address_of(memory.data()), .cancelled = address_of(&cancelled)};
    ASSERT_EQ(run(kernel, call), Status::done);
  });
}

void check_on(Type source, const Cpu& cpu, Shape shape, Effort effort = Effort::full) {
  check_with(source, shape, [&](const VectorKernel& kernel, Call& call) {
    return MachineCode(generate_code(kernel, cpu, CodeForm::object, effort)).run(call);
  });
}

TEST(DirectCode, FollowsTheTable) {
  if (!Cpu::host().has("avx2")) GTEST_SKIP() << "direct code needs AVX2";
  const auto run = [](const VectorKernel& kernel, Call& call) {
    const Interpreter interpreter(kernel);
    uint64_t steps = 0;
    return DirectCode::make(interpreter, Cpu::host())->run(call, steps);
  };
  for (const Type type : kTypes) {
    for (const Shape shape : {Shape::vectors, Shape::scalars}) check_with(type, shape, run);
  }
}

TEST(MachineCode, VectorsFollowTheTableOnThisCpu) {
  for (const Type type : kTypes) check_on(type, Cpu::host(), Shape::vectors);
}

TEST(MachineCode, VectorsFollowTheTableWithSse2Alone) {
  for (const Type type : kTypes) check_on(type, Cpu::baseline(), Shape::vectors);
}

TEST(MachineCode, ScalarsFollowTheTable) {
  for (const Type type : kTypes) {
    check_on(type, Cpu::host(), Shape::scalars);
    check_on(type, Cpu::baseline(), Shape::scalars);
  }
}

TEST(MachineCode, QuickCodeFollowsTheTable) {
  for (const Type type : kTypes) {
    for (const Shape shape : {Shape::vectors, Shape::scalars}) check_on(type, Cpu::host(), shape, Effort::quick);
  }
}

TEST(MachineCode, CanBeMadeForAvx512) {
  const Cpu skylake{"skylake-avx512", {"+avx2"}};
  const VectorKernel kernel = vectorize(*build(cases_for(ir::kU32), Shape::vectors), {.debug = {.batch_subgroups = 1}});
  // Only AVX-512 has mask registers, and converts unsigned integers in one instruction.
  const std::string assembly = generate_code(kernel, skylake, CodeForm::assembly);
  EXPECT_NE(assembly.find("%k"), std::string::npos);
  EXPECT_NE(assembly.find("vcvtudq2ps"), std::string::npos);
}

}  // namespace
}  // namespace tachylite::host

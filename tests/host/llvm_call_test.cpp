// The ways in which LLVM would end the process.
#include "compiler/backends/host/jit/llvm_call.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <exception>

#include "base/error.h"
#include "compiler/backends/host/machine_code.h"
#include "compiler/backends/host/vectorize.h"
#include "compiler/ir/text.h"

namespace tachylite::host {
namespace {

[[gnu::noinline]] void run_out_of_memory() { throw std::bad_alloc(); }
void allocate_without_exceptions() noexcept { run_out_of_memory(); }

// In a child, as LLVM is not called again in a process where it has run out.
TEST(LlvmCallDeathTest, GetsOutOfAFunctionThatCannotThrow) {
  const auto call = [] {
    try {
      call_llvm(1, [](LlvmObjects&) { allocate_without_exceptions(); });
    } catch (const std::bad_alloc&) {
      std::_Exit(7);
    }
  };
  EXPECT_EXIT(call(), testing::ExitedWithCode(7), "");
}

TEST(LlvmCallDeathTest, LeavesOtherTerminationsAlone) {
  call_llvm(1, [](LlvmObjects&) {});
  EXPECT_DEATH(std::terminate(), "terminate called");
}

TEST(LlvmCallDeathTest, AFatalErrorEndsOneCompilation) {
  const VectorKernel kernel = vectorize(*ir::parse("func @main() {\n return\n}\n"), {});
  const auto compile_twice = [&] {
    try {
      generate_code(kernel, {"i386", {"-64bit"}}, CodeForm::object);
    } catch (const Error& error) {
      fmt::print(stderr, "{}\n", error.what());
    }
    std::_Exit(generate_code(kernel, Cpu::baseline(), CodeForm::object).starts_with("\177ELF") ? 7 : 1);
  };
  EXPECT_EXIT(compile_twice(), testing::ExitedWithCode(7), "LLVM gave up: 64-bit code");
}

}  // namespace
}  // namespace tachylite::host

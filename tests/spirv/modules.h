// Making small modules, and running them on the evaluator.
#pragma once

#include <string>
#include <vector>

#include "compiler/prepare.h"

namespace tachylite::spirv_test {

using Words = std::vector<uint32_t>;

/// SPIR-V assembly for the parts of a compute shader that one test differs in. It has the types %void, %bool, %u32,
/// %f32, %u64 and %action, the u32 constants %0 to %9, and a buffer %buffer with one run-time array of u32s.
/// The line "out N %value" stores to a word of it, and "%value = in N" loads one.
struct Program {
  std::string modes = "OpExecutionMode %main LocalSize 1 1 1";
  std::string annotations;
  std::string declarations;
  /// From after the first label. A return is added.
  std::string body;
  std::string functions;
};

Words assemble(const Program& program);

/// Set 0 has a storage buffer, a uniform buffer, four combined images and a storage image, in that order.
abi::ResourceLayout test_layout();

/// Runs one workgroup, both as it was read and as it was prepared, and gives the buffer if the two agree.
Words run(const compiler::ShaderSource& source, const Words& buffer);
Words run(const Program& program, const Words& buffer);

/// The message that the module is refused with; empty if it is not.
std::string refusal(const compiler::ShaderSource& source);
std::string refusal(const Program& program);

}  // namespace tachylite::spirv_test

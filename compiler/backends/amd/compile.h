// The RDNA2 back end: a kernel to gfx1030 machine code. call.h says how to run it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/backends/amd/call.h"
#include "compiler/options.h"
#include "compiler/report.h"
#include "compiler/spirv/read_kernel.h"

namespace tachylite::ir {
class Shader;
}

namespace tachylite::amd::backend {

struct Binary {
  uint32_t lanes = 0;
  /// Position-independent code with its entry first, and then the data that it reads.
  std::vector<uint32_t> words;
  uint32_t code_words = 0;
  std::vector<UserWord> user_words;
  /// Of a workgroup; 0 if the waves run singly.
  uint32_t wave_count = 0;
  uint32_t sgpr_count = 0;
  uint32_t vgpr_count = 0;
  uint32_t lds_bytes = 0;
  /// Of each lane.
  uint32_t scratch_bytes = 0;
  std::vector<compiler::Report::Statistic> statistics;

  std::span<const uint32_t> code() const { return std::span(words).first(code_words); }
};

/// What the shared passes must know of this target, at wave32.
compiler::CompilerOptions target_options();

/// Takes a kernel as `compiler::finish_kernel` leaves it. The subgroup size is the wave's: 32 or 64.
Binary compile(const ir::Shader& kernel, const compiler::CompilerOptions& options);

compiler::Report report(const Binary& binary);

/// An AMDHSA code object with one kernel, `main`. For a compute shader that has nothing but single buffers and push
/// constants, its arguments are each buffer's address and size, in the order of their bindings, and then the push
/// constants. An OpenCL kernel keeps its name, and the arguments of its signature. Any other kernel has one argument:
/// its user words.
std::vector<uint8_t> compile_code_object(const ir::Shader& kernel, const compiler::CompilerOptions& options,
                                         const spirv::KernelSignature& signature = {});

}  // namespace tachylite::amd::backend

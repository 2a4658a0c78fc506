// The Intel back end: a kernel to Gen9 EU machine code. call.h says how to run it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/backends/intel/call.h"
#include "compiler/options.h"
#include "compiler/report.h"

namespace tachylite::ir {
class Shader;
}

namespace tachylite::intel::backend {

struct Binary {
  std::vector<uint8_t> code;
  /// Never written.
  std::vector<std::byte> data;
  Preamble preamble;
  /// A thread's channels. They are half of a subgroup if the kernel cannot tell.
  uint32_t lanes = 0;
  uint32_t subgroup_size = 0;
  uint32_t shared_bytes = 0;
  /// For each thread.
  uint32_t scratch_bytes = 0;
  bool has_barrier = false;
  std::vector<compiler::Report::Statistic> statistics;
};

/// What the shared passes must do for this back end.
compiler::CompilerOptions target_options();

/// Takes a kernel as `compiler::finish_kernel` leaves it. The subgroup size is 8 or 16.
Binary compile(const ir::Shader& kernel, const compiler::CompilerOptions& options);

compiler::Report report(const Binary& binary);

}  // namespace tachylite::intel::backend

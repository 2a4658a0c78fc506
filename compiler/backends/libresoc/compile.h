// The Libre-SOC back end: a kernel to Power ISA and SVP64 machine code. call.h says how to run it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/options.h"
#include "compiler/report.h"
#include "hw/libresoc/object.h"

namespace tachylite::ir {
class Shader;
}

namespace tachylite::libresoc::backend {

struct Binary {
  /// Position-independent, with its entry first.
  std::vector<uint32_t> code;
  /// Never written.
  std::vector<uint8_t> data;
  /// The memory that a call needs.
  uint32_t memory_bytes = 0;
  std::vector<compiler::Report::Statistic> statistics;
};

/// Takes a kernel as `compiler::finish_kernel` leaves it. The subgroup size is the vector length: 4 or 8.
Binary compile(const ir::Shader& kernel, const compiler::CompilerOptions& options);

compiler::Report report(const Binary& binary);

/// With the symbols `kernel` and `kernel_data`.
Object to_object(const Binary& binary);

}  // namespace tachylite::libresoc::backend

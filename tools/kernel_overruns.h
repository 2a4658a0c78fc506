// The devices drop an access past the end of a buffer, as Vulkan has it. In a kernel it is a fault to be told of.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/kernel_launch.h"

namespace tachylite::tools {

class OverrunWatch {
 public:
  /// One store writes all of it.
  struct Record {
    uint32_t size_bytes = 0;
    uint32_t variable = 0;
    int32_t offset = 0;
    /// Of the SPIR-V instruction.
    uint32_t word = 0;
  };

  /// The record is in device memory.
  explicit OverrunWatch(const Record& record) : record_(record) {}

  /// Makes the kernel note an access outside a buffer, or a variable in local or constant memory. It takes the shader
  /// as `lower_kernel_pointers` leaves it.
  void add_to(ir::Shader& shader, const KernelLaunch& launch);
  /// Throws an Error if there was one.
  void report(const std::string& kernel) const;

 private:
  const Record& record_;
  std::vector<std::string> variables_;
};

}  // namespace tachylite::tools

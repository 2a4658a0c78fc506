// Turns what a kernel's printfs recorded into text. hw/abi/opencl.h gives the records' format.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "compiler/ir/ir.h"

namespace tachylite::tools {

class KernelPrinter {
 public:
  /// Takes the shader as it was read: formats and strings are pointers into its constants.
  explicit KernelPrinter(const ir::Shader& shader);

  bool is_used() const { return is_used_; }
  std::string print(std::span<const uint64_t> buffer) const;

 private:
  std::string string_at(uint64_t pointer) const;
  std::string format(std::string_view text, std::span<const uint64_t> values) const;

  bool is_used_ = false;
  /// By tag.
  std::map<uint32_t, std::string> constants_;
};

}  // namespace tachylite::tools

// Vertex, fragment and compute shaders, and OpenCL kernels, to DXIL.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "compiler/ir/ir.h"
#include "compiler/options.h"

namespace tachylite::dxil {

struct Binary {
  std::vector<uint8_t> container;
  /// The module as LLVM text, under comments on its features, resources and signatures.
  std::string listing;
  std::vector<std::pair<std::string, std::string>> statistics;
};

compiler::CompilerOptions default_options();

/// Takes a shader as it was read. Throws an Error that names what DXIL cannot express.
void lower(ir::Shader& shader, const compiler::CompilerOptions& options);

/// Takes a shader that `lower` has left, and may refuse it likewise.
Binary compile(const ir::Shader& shader, const compiler::CompilerOptions& options);

}  // namespace tachylite::dxil

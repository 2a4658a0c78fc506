// The `given`, `run`, `then` and `sweep` lines of a test. README.md describes them.
#pragma once

#include "tests/passes/workbench.h"

namespace tachylite::tests {

/// `; keyword: text`
struct Directive {
  uint32_t line = 0;
  std::string keyword;
  std::string text;
};

/// Throws an Error that starts with the line, at the first that is wrong or does not hold.
void run_script(const std::vector<Directive>& script, const Machine& machine, const ir::Shader& shader,
                const abi::ResourceLayout& layout);

/// Throws an Error that names the arguments, if some edge values give different results.
void sweep(const Directive& directive, const ir::Shader& before, const ir::Shader& after);

}  // namespace tachylite::tests

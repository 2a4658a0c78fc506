// Runs passes by name, with the checks and printing that TACHYLITE_DEBUG asks for.
#pragma once

#include <functional>
#include <span>
#include <string_view>

namespace tachylite {
namespace abi {
struct ResourceLayout;
}
namespace compiler {
struct CompilerOptions;
}
namespace ir {
class Shader;
}
}  // namespace tachylite

namespace tachylite::passes {

/// Where a pass that is run by name finds its arguments.
struct PassContext {
  const compiler::CompilerOptions& options;
  /// Without one, a layout is made up from the shader's variables.
  const abi::ResourceLayout* layout = nullptr;
};

struct Pass {
  std::string_view name;
  std::string_view description;
  bool (*run)(ir::Shader& shader, const PassContext& context);
};

std::span<const Pass> all_passes();
/// Throws an Error if there is no such pass.
const Pass& find_pass(std::string_view name);

/// Each `run` says whether the shader changed. A pass that is skipped changes nothing.
class PassManager {
 public:
  PassManager(ir::Shader& shader, const compiler::CompilerOptions& options, const abi::ResourceLayout* layout = nullptr)
      : shader_(shader), context_{options, layout} {}

  /// Runs a pass of the table, with the arguments that the table gives it.
  bool run(std::string_view name);
  /// Runs a pass with other arguments.
  bool run(std::string_view name, const std::function<bool(ir::Shader&)>& pass);

 private:
  ir::Shader& shader_;
  PassContext context_;
};

}  // namespace tachylite::passes

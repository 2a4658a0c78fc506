// Putting probes into a shader, and turning them into unit calls.
#pragma once

#include <memory>

namespace tachylite {
namespace abi {
struct ResourceLayout;
}
namespace compiler {
struct ShaderSource;
}
namespace ir {
class Shader;
}
}  // namespace tachylite

namespace tachylite::probes {

class Catalog;
class Prober;

/// Adds the probes that the catalog's settings ask for, and gives a meaning to the shader's own, which are its printfs.
/// Its three steps are called in order as the shader is prepared. They do nothing if any argument is null.
class Instrumenter {
 public:
  Instrumenter(ir::Shader& shader, const compiler::ShaderSource* source, const abi::ResourceLayout* layout,
               Catalog* catalog);
  ~Instrumenter();

  /// While there is one function, and every variable is still there.
  void after_inlining();
  /// While buffers and images are still variables, but copies have been split.
  void before_resources();
  void after_resources();

 private:
  std::unique_ptr<Prober> prober_;
};

/// Drops the probes that have no site.
bool lower_probes(ir::Shader& shader);
/// Their answers become zero.
bool remove_probes(ir::Shader& shader);

}  // namespace tachylite::probes

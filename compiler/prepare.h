// The first half of compilation, done as a pipeline is made: SPIR-V to optimised IR that no draw-time state has
// touched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/shader_info.h"
#include "compiler/options.h"
#include "hw/abi/resources.h"

namespace tachylite::ir {
class Shader;
}

namespace tachylite::compiler {

constexpr bool has_workgroups(ir::Stage stage) {
  return stage == ir::Stage::compute || stage == ir::Stage::task || stage == ir::Stage::mesh;
}

struct SpecializationConstant {
  uint32_t id = 0;
  /// The application's bytes, zero-extended.
  uint64_t value = 0;
};

struct ShaderSource {
  std::span<const uint32_t> words;
  ir::Stage stage = ir::Stage::compute;
  std::string entry_point = "main";
  std::vector<SpecializationConstant> specialization;
  /// Whether accesses out of bounds are defined, where the pipeline overrules the device. Only the checker minds.
  std::optional<bool> robust_buffers{};
  std::optional<bool> robust_images{};
  /// 0 leaves the options' size.
  uint32_t required_subgroup_size = 0;
};

/// Throws an Error, naming the instruction, for a module that is cut short or whose instructions do not fit together
/// as a module. It is quick, and leaves the rest to `prepare_shader`.
void check_module(std::span<const uint32_t> words);

/// Throws an Error, naming the instruction, for a module that is malformed or needs something unsupported.
std::shared_ptr<const ir::Shader> prepare_shader(const ShaderSource& source, const abi::ResourceLayout& layout,
                                                 const CompilerOptions& options);

/// All of `prepare_shader` that follows reading. Without a layout, one is made up from the shader's variables.
/// Without the source, the shader gets no probes.
void prepare_ir(ir::Shader& shader, const abi::ResourceLayout* layout, const CompilerOptions& options,
                const ShaderSource* source = nullptr);

}  // namespace tachylite::compiler

// From a file's bytes to IR. Errors start with the file's name, and its line where there is one.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/ir/ir.h"
#include "compiler/spirv/read_kernel.h"

namespace tachylite::tools {

struct SourceFile {
  std::string name;
  std::string bytes;
  /// What the user asked for, if anything.
  std::optional<ir::Stage> stage;
  std::string entry_point;
  /// Without it, OpenCL kernels are not looked for.
  spirv::ShapeChooser choose_shape;
};

/// Both take SPIR-V or its assembly. Errors lack the file's name.
bool is_spirv(std::string_view bytes);
std::vector<uint32_t> spirv_words(std::string_view bytes);

/// The result is valid, with open scoping.
std::unique_ptr<ir::Shader> load_shader(const SourceFile& file);

/// The stage that a name such as `blur.comp` or `blur.comp.glsl` gives.
std::optional<ir::Stage> glsl_stage(std::string_view file_name);
std::vector<uint32_t> compile_glsl(const std::string& name, std::string_view text, ir::Stage stage);

}  // namespace tachylite::tools

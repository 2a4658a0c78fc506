#pragma once

#include <memory>

#include "compiler/ir/ir.h"
#include "compiler/prepare.h"

namespace tachylite::spirv {

/// Translates one entry point, with the functions and variables that it uses. Values may outlive the constructs that
/// define them (ir::Scoping::open), but every definition dominates its uses.
/// Throws an Error, naming the instruction and its position, for a module that is malformed, needs something
/// unsupported or passes one of the limits in limits.h.
std::unique_ptr<ir::Shader> read(const compiler::ShaderSource& source);

struct EntryPoint {
  std::string name;
  ir::Stage stage;
};

/// Those of the stages that the IR has. Throws as `compiler::check_module` does.
std::vector<EntryPoint> list_entry_points(std::span<const uint32_t> words);

}  // namespace tachylite::spirv

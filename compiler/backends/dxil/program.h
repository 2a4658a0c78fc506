// A shader on its way from IR to a container.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/backends/dxil/module.h"
#include "compiler/backends/dxil/resources.h"
#include "compiler/backends/dxil/signature.h"
#include "compiler/options.h"

namespace tachylite::dxil {

/// Something that not every device has, or that a driver must be told of.
struct Feature {
  std::string_view name;
  /// Its bits in the entry point's flags, and in the container's feature part.
  uint64_t flags;
  uint64_t requirements;
};

struct Program {
  explicit Program(const ir::Shader& shader)
      : info(shader.info), inputs(shader, Signature::Direction::input), outputs(shader, Signature::Direction::output) {}

  const ir::ShaderInfo& info;
  Signature inputs;
  Signature outputs;
  Resources resources;
  Module module;
  std::vector<Feature> features;
  /// Of shader model 6, and of DXIL 1.
  uint32_t minor_version = 0;

  /// `vs`, `ps` or `cs`.
  std::string_view stage_name() const;
};

// The steps, in order.
void emit_code(Program& program, const ir::Shader& shader, const compiler::CompilerOptions& options);
/// Also chooses the shader model.
void find_features(Program& program);
void add_metadata(Program& program);
std::vector<uint8_t> write_container(const Program& program);

/// What Direct3D checks before it loads a container, of all that follows the digest's own place.
std::array<uint8_t, 16> digest(std::span<const uint8_t> bytes);

}  // namespace tachylite::dxil

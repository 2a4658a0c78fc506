#include "compiler/backends/dxil/compile.h"

#include <fmt/core.h>

#include "compiler/backends/dxil/program.h"

namespace tachylite::dxil {
namespace {

std::string profile_of(const Program& program) {
  return fmt::format("{}_6_{}", program.stage_name(), program.minor_version);
}

std::string summary_of(const Program& program) {
  std::string text = fmt::format("; {}\n", profile_of(program));
  for (const Feature& feature : program.features) text += fmt::format("; uses {}\n", feature.name);
  for (const Element& element : program.inputs.elements()) text += fmt::format("; input {}\n", element.description());
  for (const Element& element : program.outputs.elements()) text += fmt::format("; output {}\n", element.description());
  for (const Range& range : program.resources.ranges()) text += fmt::format("; {}\n", range.description());
  return text + "\n";
}

}  // namespace

Binary compile(const ir::Shader& shader, const compiler::CompilerOptions& options) {
  Program program(shader);
  emit_code(program, shader, options);
  find_features(program);
  add_metadata(program);
  program.module.finish();

  Binary binary{write_container(program), summary_of(program) + write_text(program.module), {}};
  size_t instructions = 0;
  size_t calls = 0;
  for (const Block* block : program.module.blocks) {
    instructions += block->instructions.size();
    for (const Value* instruction : block->instructions) calls += instruction->kind == Value::Kind::call ? 1 : 0;
  }
  binary.statistics = {{"shader_model", profile_of(program)},
                       {"instructions", std::to_string(instructions)},
                       {"calls", std::to_string(calls)},
                       {"blocks", std::to_string(program.module.blocks.size())},
                       {"resources", std::to_string(program.resources.ranges().size())},
                       {"inputs", std::to_string(program.inputs.elements().size())},
                       {"outputs", std::to_string(program.outputs.elements().size())},
                       {"shared_bytes", std::to_string(shader.info.shared_bytes)},
                       {"scratch_bytes", std::to_string(shader.info.scratch_bytes)},
                       {"data_bytes", std::to_string(shader.constant_data.size())},
                       {"binary_bytes", std::to_string(binary.container.size())}};
  return binary;
}

}  // namespace tachylite::dxil

// What the installed SPIR-V grammar says of instructions and enumerants.
#pragma once

#include <cstdint>
#include <string>

namespace tachylite::spirv {

struct Shape {
  uint32_t number;
  const char* name;
  bool has_type;
  bool has_result;
  /// Besides the type and the result.
  uint32_t required_operands;
};

/// Null for a number that the grammar lacks.
const Shape* find_shape(uint32_t opcode);
const Shape* find_glsl_shape(uint32_t number);
const Shape* find_opencl_shape(uint32_t number);

enum class Enumeration : uint8_t { execution_model, execution_mode, storage_class, decoration, builtin };

bool is_known(Enumeration enumeration, uint32_t number);
/// The number itself where the grammar lacks it.
std::string name_of(Enumeration enumeration, uint32_t number);

}  // namespace tachylite::spirv

// What the printer and the parser agree on.
#pragma once

#include <string_view>
#include <utility>

#include "compiler/ir/op.h"
#include "compiler/ir/shader_info.h"
#include "compiler/ir/type.h"

namespace tachylite::ir {

constexpr bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.';
}

/// Whether text leaves the result's type out.
constexpr bool has_implied_type(Op op) {
  if (op_info(op).has(Property::Alu)) return !op_info(op).has(Property::Conversion);
  return op == Op::vec || op == Op::extract || op == Op::deref_var || op == Op::deref_member || op == Op::deref_array ||
         op == Op::load_deref;
}

struct OpaqueType {
  std::string_view name;
  DataType::Form form;
};

inline constexpr OpaqueType kOpaqueTypes[] = {{"image", DataType::Form::image},
                                              {"sampler", DataType::Form::sampler},
                                              {"sampled_image", DataType::Form::sampled_image},
                                              {"acceleration_structure", DataType::Form::acceleration_structure}};

// The fields of the `shader` line. What `gather_info` finds is left out.
inline constexpr std::pair<std::string_view, bool ShaderInfo::*> kInfoFlags[] = {
    {"opencl", &ShaderInfo::opencl},
    {"early_fragment_tests", &ShaderInfo::early_fragment_tests},
    {"sample_shading", &ShaderInfo::sample_shading},
    {"point_mode", &ShaderInfo::point_mode},
};

inline constexpr std::pair<std::string_view, uint32_t ShaderInfo::*> kInfoNumbers[] = {
    {"clip_distance_count", &ShaderInfo::clip_distance_count},
    {"cull_distance_count", &ShaderInfo::cull_distance_count},
    {"input_vertices", &ShaderInfo::input_vertices},
    {"output_vertices", &ShaderInfo::output_vertices},
    {"output_primitives", &ShaderInfo::output_primitives},
    {"output_corners", &ShaderInfo::output_corners},
    {"geometry_invocations", &ShaderInfo::geometry_invocations},
    {"task_payload_bytes", &ShaderInfo::task_payload_bytes},
    {"shared_bytes", &ShaderInfo::shared_bytes},
    {"scratch_bytes", &ShaderInfo::scratch_bytes},
    {"invocation_count", &ShaderInfo::invocation_count},
    {"invocation_multiple", &ShaderInfo::invocation_multiple},
};

}  // namespace tachylite::ir

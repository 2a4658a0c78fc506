// What the printer, the parser and the validator agree on.
#pragma once

#include <string_view>
#include <utility>

#include "compiler/ir/op.h"
#include "compiler/ir/shader_info.h"
#include "compiler/ir/type.h"
#include "hw/abi/raster_limits.h"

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

struct InfoNumber {
  std::string_view name;
  uint32_t ShaderInfo::* field;
  uint32_t most = UINT32_MAX;
  uint32_t least = 0;
};

inline constexpr InfoNumber kInfoNumbers[] = {
    {"clip_distance_count", &ShaderInfo::clip_distance_count, abi::kMaxClipCullDistances},
    {"cull_distance_count", &ShaderInfo::cull_distance_count, abi::kMaxClipCullDistances},
    {"input_vertices", &ShaderInfo::input_vertices, abi::kMaxPatchVertices},
    {"output_vertices", &ShaderInfo::output_vertices, abi::kMaxGeometryVertices},
    {"output_primitives", &ShaderInfo::output_primitives, abi::kMaxMeshOutputs},
    {"output_corners", &ShaderInfo::output_corners, 3},
    {"geometry_invocations", &ShaderInfo::geometry_invocations, abi::kMaxGeometryInvocations, 1},
    {"task_payload_bytes", &ShaderInfo::task_payload_bytes},
    {"shared_bytes", &ShaderInfo::shared_bytes},
    {"scratch_bytes", &ShaderInfo::scratch_bytes},
    {"invocation_count", &ShaderInfo::invocation_count},
    {"invocation_multiple", &ShaderInfo::invocation_multiple, UINT32_MAX, 1},
};

}  // namespace tachylite::ir

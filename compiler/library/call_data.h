// Values as the 32-bit words that pass between the shaders of a ray pipeline. Each scalar takes a word, or two.
#pragma once

#include "compiler/ir/builder.h"

namespace tachylite::library {

inline constexpr uint32_t kWordBytes = 4;

constexpr uint32_t call_data_bytes(ir::Type type) { return type.components * (type.bits == 64 ? 2 : 1) * kWordBytes; }

/// Both move one word at a time; `opt_call_data` joins them.
ir::Value* load_call_data(ir::Builder& b, ir::Area area, uint32_t offset_bytes, ir::Type type);
void store_call_data(ir::Builder& b, ir::Area area, uint32_t offset_bytes, ir::Value* value);

constexpr bool is_shader_call(ir::Op op) {
  return op == ir::Op::trace_ray || op == ir::Op::execute_callable || op == ir::Op::report_intersection;
}

/// Turns each access to scratch memory into an unchecked one: `lower_shader_calls` has confined their offsets. `place`
/// gives the u64 base and the u32 offset at which that memory starts.
void move_scratch_memory(ir::Shader& shader, const std::function<std::array<ir::Value*, 2>(ir::Builder&)>& place);

}  // namespace tachylite::library

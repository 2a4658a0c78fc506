// The passes that compute built-in inputs from fewer, or know them outright.
#include "base/bits.h"
#include "base/error.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/limits.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Builtin;
using ir::kU32;

bool rewrite_builtins(ir::Shader& shader, const std::function<ir::Value*(ir::Builder&, Builtin)>& lower) {
  return ir::rewrite(shader, [&](ir::Builder& b, const ir::Instruction& load) -> ir::Value* {
    if (load.op() != ir::Op::load_builtin) return nullptr;
    return lower(b, load.attributes.get<Builtin>(ir::Attribute::builtin));
  });
}

uint32_t workgroup_invocations(const ir::ShaderInfo& info) {
  const auto [width, height, depth] = info.workgroup_size;
  uint64_t count = 1;
  for (const uint32_t size : info.workgroup_size) {
    count *= size;
    if (count == 0 || count > kMaxWorkgroupInvocations) fail("a workgroup cannot be {}x{}x{}", width, height, depth);
  }
  return count;
}

ir::Value* workgroup_size(ir::Builder& b) {
  const auto [width, height, depth] = b.shader().info.workgroup_size;
  return b.constant_bits(kU32.vector(3), {width, height, depth});
}

ir::Value* local_invocation_id(ir::Builder& b) {
  const uint32_t count = workgroup_invocations(b.shader().info);
  ir::Value* index = b.load_builtin(Builtin::local_invocation_index, kU32);
  ir::Values id;
  uint32_t stride = 1;
  for (const uint32_t size : b.shader().info.workgroup_size) {
    ir::Value* steps = size == 1 ? b.u32(0) : stride == 1 ? index : b.udiv(index, stride);
    stride *= size;
    id.push_back(size == 1 || stride == count ? steps : b.urem(steps, size));
  }
  return b.vec(id);
}

ir::Value* global_invocation_id(ir::Builder& b) {
  ir::Value* group = b.load_builtin(Builtin::workgroup_id, kU32.vector(3));
  ir::Value* first = b.imul(group, workgroup_size(b));
  return b.iadd(first, local_invocation_id(b));
}

}  // namespace

bool lower_system_values(ir::Shader& shader, bool zero_based_vertex_index) {
  return rewrite_builtins(shader, [&](ir::Builder& b, Builtin builtin) -> ir::Value* {
    if (builtin == Builtin::device_index) return b.u32(0);
    if (builtin == Builtin::helper_invocation) return b.value(ir::Op::is_helper, ir::kBool);
    if (builtin != Builtin::vertex_index || !zero_based_vertex_index) return nullptr;
    ir::Value* index = b.load_builtin(Builtin::vertex_index_zero_based, kU32);
    return b.iadd(index, b.load_builtin(Builtin::base_vertex, kU32));
  });
}

bool lower_compute_system_values(ir::Shader& shader, uint32_t subgroup_size) {
  const uint32_t count = workgroup_invocations(shader.info);
  return rewrite_builtins(shader, [&](ir::Builder& b, Builtin builtin) -> ir::Value* {
    switch (builtin) {
      case Builtin::local_invocation_id: return local_invocation_id(b);
      case Builtin::global_invocation_id: return global_invocation_id(b);
      case Builtin::subgroup_id: return b.udiv(b.load_builtin(Builtin::local_invocation_index, kU32), subgroup_size);
      case Builtin::subgroup_count: return b.u32(divide_rounding_up(count, subgroup_size));
      default: return nullptr;
    }
  });
}

bool lower_workgroup_size(ir::Shader& shader) {
  return rewrite_builtins(shader, [](ir::Builder& b, Builtin builtin) {
    return builtin == Builtin::workgroup_size ? workgroup_size(b) : nullptr;
  });
}

}  // namespace tachylite::passes

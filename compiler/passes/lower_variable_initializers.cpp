#include <unordered_map>

#include "base/error.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using ir::Storage;

/// Clears all of it, a word for each invocation at a time: variables with no initialiser may hold anything.
void clear_shared_memory(ir::Shader& shader) {
  constexpr uint32_t kWordBytes = 4;
  const auto [width, height, depth] = shader.info.workgroup_size;
  ir::Builder b = ir::Builder::at_start(*shader.entry().body);
  ir::Value* first = b.imul(b.load_builtin(ir::Builtin::local_invocation_index, ir::kU32), kWordBytes);
  const uint32_t round_bytes = std::max(width * height * depth * kWordBytes, kWordBytes);
  b.repeat((shader.info.shared_bytes + round_bytes - 1) / round_bytes, {}, [&](ir::Value* round, const ir::Values&) {
    ir::Value* offset = b.iadd(first, b.imul(round, round_bytes));
    b.if_then(b.ult(offset, shader.info.shared_bytes),
              [&] { b.instruction(ir::Op::store_shared, {offset, b.u32(0)}, {{ir::Attribute::align, kWordBytes}}); });
    return ir::Values{};
  });
  b.instruction(ir::Op::barrier, {}, {{ir::Attribute::scope, ir::Scope::workgroup}});
}

const ir::Function& function_that_starts(const ir::Shader& shader, const ir::Variable& variable,
                                         std::unordered_map<const ir::Variable*, const ir::Function*>& users) {
  if (variable.storage != Storage::function) return shader.entry();
  if (users.empty()) {
    for (const ir::Function* function : shader.functions) {
      ir::for_each_instruction(*function->body, [&](ir::Instruction& each) { users[each.variable] = function; });
    }
  }
  const auto found = users.find(&variable);
  return found != users.end() ? *found->second : shader.entry();
}

}  // namespace

bool lower_variable_initializers(ir::Shader& shader, StorageSet storages) {
  std::unordered_map<const ir::Variable*, const ir::Function*> users;
  bool progress = false;
  bool clears_shared = false;
  for (ir::Variable* variable : std::vector(shader.variables)) {
    if (!variable->initializer || !storages.has(variable->storage)) continue;
    if (variable->storage == Storage::shared) {
      if (!variable->attributes.has(ir::Attribute::offset)) fail("shared memory must be laid out before it is cleared");
      clears_shared = true;
    } else {
      ir::Variable& initial = shader.add_variable({.name = variable->name + "_initial",
                                                   .storage = Storage::constant,
                                                   .type = variable->type,
                                                   .initializer = std::move(variable->initializer)});
      ir::Builder b = ir::Builder::at_start(*function_that_starts(shader, *variable, users).body);
      b.instruction(ir::Op::copy_deref, {b.deref_var(*variable), b.deref_var(initial)});
      // Where invocations share their outputs, none may initialise them after another has written its own.
      const bool shares_outputs = shader.info.stage == ir::Stage::tess_control || shader.info.stage == ir::Stage::mesh;
      if (variable->storage == Storage::output && shares_outputs) {
        b.instruction(ir::Op::barrier, {}, {{ir::Attribute::scope, ir::Scope::workgroup}});
      }
    }
    variable->initializer.reset();
    progress = true;
  }
  if (clears_shared) clear_shared_memory(shader);
  return progress;
}

}  // namespace tachylite::passes

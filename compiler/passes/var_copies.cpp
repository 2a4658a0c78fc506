// split_var_copies and lower_var_copies: one expansion, stopped at arrays or taken to the end.
#include "base/error.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/limits.h"
#include "compiler/passes/passes.h"

namespace tachylite::passes {
namespace {

using Form = ir::DataType::Form;

/// A larger array is copied by a loop, and so stays in memory.
constexpr uint64_t kMaxUnrolledScalars = 256;

struct Expansion {
  ir::Builder& b;
  const ir::Attributes& attributes;
  bool splits_only;
  uint64_t instruction_limit;

  void copy(ir::Value* to, ir::Value* from) const {
    const ir::DataType& type = *to->type().pointee;
    if (b.shader().instruction_count() > instruction_limit) {
      fail("the shader's copies of arrays and structures take more than {} instructions", kMaxInstructions);
    }
    if (type.scalar_count == 0) return;
    if (type.form == Form::structure) {
      for (uint32_t index = 0; index < type.members.size(); ++index) {
        ir::Value* member = b.deref_member(to, index);
        copy(member, b.deref_member(from, index));
      }
    } else if (splits_only) {
      b.instruction(ir::Op::copy_deref, {to, from}, attributes);
    } else if (type.form != Form::array) {
      b.store(to, b.load(from, attributes_for(from)), attributes_for(to));
    } else if (type.scalar_count <= kMaxUnrolledScalars || type.length == 1) {
      for (uint32_t index = 0; index < type.length; ++index) copy_element(to, from, b.u32(index));
    } else {
      b.repeat(type.length, {}, [&](ir::Value* index, const ir::Values&) {
        copy_element(to, from, index);
        return ir::Values{};
      });
    }
  }

  void copy_element(ir::Value* to, ir::Value* from, ir::Value* index) const {
    ir::Value* element = b.deref_array(to, index);
    copy(element, b.deref_array(from, index));
  }

  /// Only memory that others can see is coherent.
  ir::Attributes attributes_for(const ir::Value* ref) const {
    const ir::Storage storage = ref->type().storage;
    const bool is_visible =
        storage == ir::Storage::storage_buffer || storage == ir::Storage::shared || storage == ir::Storage::physical;
    return {{ir::Attribute::coherent, is_visible && attributes.has(ir::Attribute::coherent)}};
  }
};

bool expand_copies(ir::Shader& shader, bool splits_only) {
  const uint64_t instruction_limit = uint64_t{shader.instruction_count()} + kMaxInstructions;
  return ir::rewrite(shader, [&](ir::Builder& b, ir::Instruction& copy) -> ir::Rewritten {
    if (copy.op() != ir::Op::copy_deref) return nullptr;
    const auto [to, from] = copy.sources<2>();
    if (splits_only && to->type().pointee->form != Form::structure) return nullptr;
    Expansion{b, copy.attributes, splits_only, instruction_limit}.copy(to, from);
    return ir::Rewritten::removed();
  });
}

}  // namespace

bool split_var_copies(ir::Shader& shader) { return expand_copies(shader, true); }

bool lower_var_copies(ir::Shader& shader) { return expand_copies(shader, false); }

}  // namespace tachylite::passes

// What the two halves of `lower_kernel_pointers` share.
//
// The reader gives each of a kernel's buffers and variables a tag (its `index`), and no structure. A pointer is a u64:
// the `deref_address` of one of them, or of a `deref_offset` in bytes from a `deref_cast` of another pointer. An access
// goes through a `deref_cast` of a pointer.
#pragma once

#include "compiler/ir/builder.h"

namespace tachylite::passes {

inline bool has_tag(const ir::Variable& variable) { return variable.attributes.has(ir::Attribute::index); }

struct KernelPlace {
  ir::Variable* variable = nullptr;
  /// In bytes.
  ir::Value* offset = nullptr;
};

/// Where an access goes once `lower_kernel_pointers` has run. Nowhere for one to private memory or a device address,
/// or for any other instruction.
KernelPlace kernel_place(const ir::Instruction& access);

/// The bits of scalars side by side, the first lowest.
ir::Value* join_pieces(ir::Builder& b, const ir::Values& pieces, ir::Type scalar);
/// The bytes of a scalar from `first_byte` on, as many as `piece` holds.
ir::Value* cut_piece(ir::Builder& b, ir::Value* scalar, uint32_t first_byte, ir::Type piece);

/// Turns each private variable that is reached only at fixed offsets into scalar variables, and folds the loads at
/// fixed offsets from constants.
bool split_kernel_variables(ir::Shader& shader);

}  // namespace tachylite::passes

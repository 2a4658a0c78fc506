// A pointer in each of the address formats.
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/options.h"
#include "compiler/passes/bindings.h"

namespace tachylite::passes {

/// A pointer's parts, as separate values; those that it lacks are null.
struct Address {
  /// A u64.
  ir::Value* base = nullptr;
  ir::Value* size = nullptr;
  /// In place of those two: which BufferDescriptor has them.
  ir::Value* buffer_index = nullptr;
  /// The offset is the sum of these. The constant is added last, where back ends can fold it into an access.
  ir::Value* varying_offset = nullptr;
  uint32_t constant_offset = 0;

  void add(ir::Builder& b, ir::Value* count, uint32_t stride_bytes);
  ir::Value* offset(ir::Builder& b) const;
  /// The same place, by base and size.
  Address resolved(ir::Builder& b) const;
};

Address buffer_address(ir::Builder& b, const BoundDescriptor& bound, compiler::AddressFormat format);

/// Where a pointer passes through a select, a construct or memory, it does so as one value of this type.
ir::Type packed_type(compiler::AddressFormat format);
ir::Value* pack(ir::Builder& b, const Address& address, compiler::AddressFormat format);
Address unpack(ir::Builder& b, ir::Value* packed, compiler::AddressFormat format);

/// As a u64 that compares and subtracts as the pointer does, and is zero for a null pointer; and back.
ir::Value* to_integer(ir::Builder& b, const Address& address, compiler::AddressFormat format);
Address from_integer(ir::Builder& b, ir::Value* integer, compiler::AddressFormat format);

}  // namespace tachylite::passes

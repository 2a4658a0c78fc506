// What the parts that read an OpenCL kernel share.
#pragma once

#include <functional>
#include <string>

#include "compiler/spirv/read_kernel.h"
#include "compiler/spirv/reader.h"
#include "hw/abi/opencl.h"

namespace tachylite::spirv {

struct Kernel {
  KernelSignature signature;
  KernelShape shape;
  /// Both are made on first use.
  ir::Variable* work_properties = nullptr;
  ir::Variable* print_buffer = nullptr;
  uint32_t variable_count = 0;
};

/// A pointer, and what is known of an access through it.
struct Address {
  Value* value = nullptr;
  ir::Storage storage = ir::Storage::generic;
  /// Where it is less than a scalar's size, the scalar is moved in pieces.
  uint32_t align_bytes = sizeof(uint64_t);
  bool is_volatile = false;
};

// entry.cpp
KernelSignature read_signature(Reader& r, const Instruction& entry_point);
/// Gives the leaves of the entry point's parameters.
Values load_kernel_arguments(Reader& r);
/// A variable that holds the built-in.
Value* builtin_address(Reader& r, uint32_t builtin, const Type& type);
Address print_buffer(Reader& r);
uint32_t workgroup_items(const Reader& r);

// variables.cpp
/// A variable with no structure, and a tag.
ir::Variable& add_memory(Reader& r, ir::Storage storage, std::string name, uint64_t size_bytes, uint32_t align_bytes);
Address address_of(Reader& r, ir::Variable& variable);
Address add_private(Reader& r, const Type& type, std::string name = {});
/// Takes a global OpVariable, an OpSpecConstantOp on an address, or a constant of a type that is refused where it is
/// used, and says whether it was one.
bool read_kernel_global(Reader& r, const Instruction& in);
/// The value of a constant that is an offset from a global variable.
Value* constant_address(Reader& r, const Constant& constant);

// memory.cpp
Address address_operand(Reader& r, Id id);
Value* reference(Reader& r, const Address& address, ir::Type type);
/// `bytes` is a u64.
Address advance(Reader& r, Address address, Value* bytes);
Address advance(Reader& r, Address address, uint64_t bytes);
/// The bytes that an access chain adds to its base.
Value* chain_offset(Reader& r, const Instruction& chain);
Values load_scalars(Reader& r, const Address& from, ir::Type scalar, uint32_t count);
void store_scalars(Reader& r, const Address& to, std::span<Value* const> scalars);
void load_value(Reader& r, const Address& from, const Type& type, Values& leaves);
void store_value(Reader& r, const Address& to, const Type& type, std::span<Value* const> leaves);
/// A copy in private memory of what a parameter points to.
Value* copy_parameter(Reader& r, Value* pointer, const Type& type);
/// The pointer if it is into that space, or else null.
Value* pointer_within(Reader& r, Value* pointer, abi::PointerSpace space);
bool read_kernel_memory(Reader& r, const Instruction& in);

// vectors.cpp
/// The components of a vector, or one scalar.
Values scalars_of(Reader& r, Id id);
/// Reads an instruction on vectors as one on scalars for each component.
bool read_by_component(Reader& r, const Instruction& in, bool (*read_topic)(Reader&, const Instruction&));
/// The same bits as other scalars, the first lowest.
Values reinterpret(ir::Builder& b, const Values& sources, const std::vector<ir::Type>& types);
/// The first where the index is out of range.
Value* pick(ir::Builder& b, const Values& scalars, Value* index);
bool read_kernel_vector(Reader& r, const Instruction& in);

// numbers.cpp
/// `mode` is an FPRoundingMode.
Value* narrow_float(ir::Builder& b, Value* x, ir::Type type, uint32_t mode);
bool read_kernel_arithmetic(Reader& r, const Instruction& in);

// groups.cpp
bool read_kernel_group(Reader& r, const Instruction& in);

// imports.cpp: a call to a function that the module only declares.
void read_imported_call(Reader& r, const Instruction& in);

// extended.cpp: OpenCL.std.
bool read_opencl_std(Reader& r, const Instruction& in);

// functions.cpp: those of OpenCL.std that work on one component at a time. Each gives null for any other.
Value* build_float_function(ir::Builder& b, uint32_t number, const Values& operands);
Value* build_integer_function(ir::Builder& b, uint32_t number, const Values& operands);

}  // namespace tachylite::spirv

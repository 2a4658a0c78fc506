// What alu_ops.inc says, as functions: the types of arithmetic, and its values.
#pragma once

#include <cstdint>
#include <span>

#include "compiler/ir/ir.h"

namespace tachylite::ir {

/// Computes `count` lanes from packed arrays of them. A boolean is a byte, 0 or 1. Unused sources may be null.
using AluFunction = void (*)(void* result, const void* a, const void* b, const void* c, unsigned count);

/// `source` is the type of the operation's typed source. Null if the operation takes no such types.
AluFunction alu_function(Op op, Type source, Type result);

/// Computes every component of one lane.
ConstantBits evaluate_alu(Op op, Type source, Type result, std::span<const ConstantBits> sources);

/// The result's type, given that of the typed source. Not for conversions, which name theirs.
Type alu_result_type(Op op, Type source);
/// The type that source `index` must have, given that of the typed source.
Type alu_source_type(Op op, unsigned index, Type source);
bool is_in_class(Type type, TypeClass type_class);

/// The bits of a number in a float type, rounded to nearest even, and back.
uint64_t float_to_bits(double value, Type type);
double float_from_bits(uint64_t bits, Type type);

/// What a reduction or scan with this operation starts from.
uint64_t identity_bits(Op op, Type type);

}  // namespace tachylite::ir

// The validator's rules for one thing at a time. Each throws an Error whose message lacks a subject: "has 2 operands".
#pragma once

#include "compiler/ir/ir.h"

namespace tachylite::ir {

/// That a value can have this type.
void check_type(Type type);

/// That each attribute with named values has one of them.
void check_attributes(const Attributes& attributes);

/// The counts and types of an instruction's operands and results, and its attributes, as ops.inc describes them.
void check_operation(const Instruction& instruction);

}  // namespace tachylite::ir

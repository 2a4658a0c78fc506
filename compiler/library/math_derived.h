// The elementary functions that have no operation of their own, for half floats and floats. They are built on `fexp2`,
// `fsin` and their kin, so they are for code that has yet to be prepared.
#pragma once

#include "compiler/ir/builder.h"

namespace tachylite::library {

ir::Value* exp(ir::Builder& b, ir::Value* x);
ir::Value* log(ir::Builder& b, ir::Value* x);
ir::Value* tan(ir::Builder& b, ir::Value* x);

/// These four have a relative error below 2^-17.
ir::Value* asin(ir::Builder& b, ir::Value* x);
ir::Value* acos(ir::Builder& b, ir::Value* x);
ir::Value* atan(ir::Builder& b, ir::Value* x);
/// At the origin it is zero or a half turn, by the signs.
ir::Value* atan2(ir::Builder& b, ir::Value* y, ir::Value* x);

ir::Value* sinh(ir::Builder& b, ir::Value* x);
ir::Value* cosh(ir::Builder& b, ir::Value* x);
ir::Value* tanh(ir::Builder& b, ir::Value* x);
ir::Value* asinh(ir::Builder& b, ir::Value* x);
ir::Value* acosh(ir::Builder& b, ir::Value* x);
ir::Value* atanh(ir::Builder& b, ir::Value* x);

}  // namespace tachylite::library

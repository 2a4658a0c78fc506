// Vectors and matrices of any float type, as plain products and sums. A matrix is a list of columns. Operands whose
// sizes do not fit throw an Error.
#pragma once

#include "compiler/ir/builder.h"

namespace tachylite::library {

ir::Value* dot(ir::Builder& b, ir::Value* x, ir::Value* y);
ir::Value* cross(ir::Builder& b, ir::Value* x, ir::Value* y);
ir::Value* length(ir::Builder& b, ir::Value* x);
ir::Value* normalize(ir::Builder& b, ir::Value* x);
ir::Value* face_forward(ir::Builder& b, ir::Value* normal, ir::Value* incident, ir::Value* reference);
ir::Value* reflect(ir::Builder& b, ir::Value* incident, ir::Value* normal);
ir::Value* refract(ir::Builder& b, ir::Value* incident, ir::Value* normal, ir::Value* ratio);

ir::Value* matrix_times_vector(ir::Builder& b, const ir::Values& columns, ir::Value* vector);
ir::Values transpose(ir::Builder& b, const ir::Values& columns);
ir::Value* determinant(ir::Builder& b, const ir::Values& columns);
ir::Values inverse(ir::Builder& b, const ir::Values& columns);

}  // namespace tachylite::library

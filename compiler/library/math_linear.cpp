#include "compiler/library/math_linear.h"

#include <bit>

#include "base/error.h"

namespace tachylite::library {
namespace {

using ir::Builder;
using ir::Value;
using ir::Values;

/// The determinants of a square matrix's parts, each built once. A part is a mask of columns and a mask of rows.
class Minors {
 public:
  Minors(Builder& b, const Values& columns) : b_(b), all_((1u << columns.size()) - 1) {
    for (unsigned column = 0; column < columns.size(); ++column) {
      const Values elements = b.components(columns[column]);
      if (elements.size() != columns.size()) fail("the matrix is not square");
      for (unsigned row = 0; row < elements.size(); ++row) known_[1u << column][1u << row] = elements[row];
    }
  }

  Value* whole() { return of(all_, all_); }
  Value* without(unsigned column, unsigned row) { return of(all_ & ~(1u << column), all_ & ~(1u << row)); }

 private:
  /// Laplace's expansion along the part's first column.
  Value* of(unsigned columns, unsigned rows) {
    Value*& sum = known_[columns][rows];
    if (sum != nullptr) return sum;
    const unsigned column = 1u << std::countr_zero(columns);
    bool subtracts = false;
    for (unsigned row = 1; row <= rows; row <<= 1) {
      if ((rows & row) == 0) continue;
      Value* term = b_.fmul(known_[column][row], of(columns & ~column, rows & ~row));
      sum = sum == nullptr ? term : subtracts ? b_.fsub(sum, term) : b_.fadd(sum, term);
      subtracts = !subtracts;
    }
    return sum;
  }

  Builder& b_;
  unsigned all_;
  std::array<std::array<Value*, 16>, 16> known_{};
};

Value* rotated(Builder& b, Value* vector, unsigned steps) {
  const Values parts = b.components(vector);
  if (parts.size() != 3) fail("a cross product needs three components");
  return b.vec({parts[steps % 3], parts[(steps + 1) % 3], parts[(steps + 2) % 3]});
}

}  // namespace

Value* dot(Builder& b, Value* x, Value* y) { return b.combine(ir::Op::fadd, b.fmul(x, y)); }

Value* cross(Builder& b, Value* x, Value* y) {
  Value* x_next = rotated(b, x, 1);
  Value* y_next = rotated(b, y, 1);
  Value* forwards = b.fmul(x, y_next);
  return rotated(b, b.fsub(forwards, b.fmul(y, x_next)), 1);
}

Value* length(Builder& b, Value* x) { return x->type().components == 1 ? b.fabs(x) : b.fsqrt(dot(b, x, x)); }

Value* normalize(Builder& b, Value* x) {
  // One division serves all the components, but x * (1 / x) need not be one.
  return x->type().components == 1 ? b.fdiv(x, b.fabs(x)) : b.fmul(x, b.fdiv(1, length(b, x)));
}

Value* face_forward(Builder& b, Value* normal, Value* incident, Value* reference) {
  Value* faces = b.flt(dot(b, reference, incident), 0);
  return b.select(faces, normal, b.fneg(normal));
}

Value* reflect(Builder& b, Value* incident, Value* normal) {
  return b.fsub(incident, b.fmul(b.fmul(2, dot(b, normal, incident)), normal));
}

Value* refract(Builder& b, Value* incident, Value* normal, Value* ratio) {
  Value* cosine_in = dot(b, normal, incident);
  Value* sine_in_squared = b.fsub(1, b.fmul(cosine_in, cosine_in));
  Value* cosine_out_squared = b.fsub(1, b.fmul(b.fmul(ratio, ratio), sine_in_squared));
  Value* cosine_out = b.fsqrt(cosine_out_squared);
  Value* bend = b.fmul(b.fadd(b.fmul(ratio, cosine_in), cosine_out), normal);
  Value* refracted = b.fsub(b.fmul(ratio, incident), bend);
  return b.select(b.flt(cosine_out_squared, 0), 0, refracted);
}

Value* matrix_times_vector(Builder& b, const Values& columns, Value* vector) {
  const Values factors = b.components(vector);
  if (factors.size() != columns.size()) fail("{} columns cannot multiply {} rows", columns.size(), factors.size());
  Value* sum = b.fmul(columns[0], factors[0]);
  for (size_t index = 1; index < columns.size(); ++index) sum = b.fadd(sum, b.fmul(columns[index], factors[index]));
  return sum;
}

Values transpose(Builder& b, const Values& columns) {
  Values rows(columns.front()->type().components);
  for (unsigned row = 0; row < rows.size(); ++row) {
    Values elements = columns;
    for (Value*& element : elements) element = b.extract(element, row);
    rows[row] = b.vec(elements);
  }
  return rows;
}

Value* determinant(Builder& b, const Values& columns) { return Minors(b, columns).whole(); }

Values inverse(Builder& b, const Values& columns) {
  Minors minors(b, columns);
  Value* scale = b.fdiv(1, minors.whole());
  const std::array signed_scales = {scale, b.fneg(scale)};
  // Each row's cofactors make a column of the inverse.
  Values inverted(columns.size());
  for (unsigned row = 0; row < columns.size(); ++row) {
    Values elements(columns.size());
    for (unsigned column = 0; column < columns.size(); ++column) {
      elements[column] = b.fmul(minors.without(column, row), signed_scales[(row + column) % 2]);
    }
    inverted[row] = b.vec(elements);
  }
  return inverted;
}

}  // namespace tachylite::library

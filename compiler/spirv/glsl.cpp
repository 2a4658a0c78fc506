// The extended instruction set GLSL.std.450.
#include <spirv/unified1/GLSL.std.450.h>

#include <numbers>

#include "compiler/library/math_derived.h"
#include "compiler/library/math_linear.h"
#include "compiler/library/math_numeric.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/reader.h"

namespace tachylite::spirv {
namespace {

using library::Normalized;

std::optional<Op> direct_op(uint32_t number) {
  // clang-format off
  switch (number) {
    case GLSLstd450Round:      return Op::fround_even;
    case GLSLstd450RoundEven:  return Op::fround_even;
    case GLSLstd450Trunc:      return Op::ftrunc;
    case GLSLstd450Floor:      return Op::ffloor;
    case GLSLstd450Ceil:       return Op::fceil;
    case GLSLstd450FAbs:       return Op::fabs;
    case GLSLstd450SAbs:       return Op::iabs;
    case GLSLstd450Sin:        return Op::fsin;
    case GLSLstd450Cos:        return Op::fcos;
    case GLSLstd450Pow:        return Op::fpow;
    case GLSLstd450Exp2:       return Op::fexp2;
    case GLSLstd450Log2:       return Op::flog2;
    case GLSLstd450Sqrt:       return Op::fsqrt;
    case GLSLstd450FMin:       return Op::fmin;
    case GLSLstd450UMin:       return Op::umin;
    case GLSLstd450SMin:       return Op::imin;
    case GLSLstd450FMax:       return Op::fmax;
    case GLSLstd450UMax:       return Op::umax;
    case GLSLstd450SMax:       return Op::imax;
    case GLSLstd450FMix:       return Op::flrp;
    case GLSLstd450Fma:        return Op::ffma;
    default:                   return std::nullopt;
  }
  // clang-format on
}

using Unary = Value* (*)(ir::Builder&, Value*);

Unary unary_function(uint32_t number) {
  // clang-format off
  switch (number) {
    case GLSLstd450FSign:      return library::float_sign;
    case GLSLstd450Tan:        return library::tan;
    case GLSLstd450Asin:       return library::asin;
    case GLSLstd450Acos:       return library::acos;
    case GLSLstd450Atan:       return library::atan;
    case GLSLstd450Sinh:       return library::sinh;
    case GLSLstd450Cosh:       return library::cosh;
    case GLSLstd450Tanh:       return library::tanh;
    case GLSLstd450Asinh:      return library::asinh;
    case GLSLstd450Acosh:      return library::acosh;
    case GLSLstd450Atanh:      return library::atanh;
    case GLSLstd450Exp:        return library::exp;
    case GLSLstd450Log:        return library::log;
    case GLSLstd450Length:     return library::length;
    case GLSLstd450Normalize:  return library::normalize;
    default:                   return nullptr;
  }
  // clang-format on
}

/// The instructions whose operands are all scalars or vectors.
Value* build_function(Reader& r, uint32_t number, const Values& operands) {
  ir::Builder& b = r.b;
  if (const std::optional<Op> op = direct_op(number)) {
    return b.alu(*op, std::vector<ir::Operand>(operands.begin(), operands.end()));
  }
  Value* x = operands[0];
  if (const Unary function = unary_function(number)) return function(b, x);
  Value* y = operands.size() > 1 ? operands[1] : nullptr;
  Value* z = operands.size() > 2 ? operands[2] : nullptr;
  switch (number) {
    case GLSLstd450SSign: return b.iclamp(x, -1, 1);
    case GLSLstd450Fract: return b.fsub(x, b.ffloor(x));
    case GLSLstd450Radians: return b.fmul(x, std::numbers::pi / 180);
    case GLSLstd450Degrees: return b.fmul(x, 180 / std::numbers::pi);
    case GLSLstd450Atan2: return library::atan2(b, x, y);
    case GLSLstd450InverseSqrt: return b.fdiv(1, b.fsqrt(x));
    case GLSLstd450FClamp: return b.fclamp(x, y, z);
    case GLSLstd450UClamp: return b.umin(b.umax(x, y), z);
    case GLSLstd450SClamp: return b.iclamp(x, y, z);
    case GLSLstd450NMin: return library::prefer_number(b, Op::fmin, x, y);
    case GLSLstd450NMax: return library::prefer_number(b, Op::fmax, x, y);
    case GLSLstd450NClamp: return library::prefer_number(b, Op::fmin, library::prefer_number(b, Op::fmax, x, y), z);
    case GLSLstd450Step: {
      Value* is_below = b.flt(y, x);
      return b.select(is_below, b.zero(y->type()), 1);
    }
    case GLSLstd450SmoothStep: return library::smooth_step(b, x, y, z);
    case GLSLstd450Ldexp:
      // Every exponent beyond these overflows or underflows alike.
      if (y->type().bits == 64) y = b.iclamp(y, INT32_MIN, INT32_MAX);
      return b.fldexp(x, b.i2i(y, ir::kU32));
    case GLSLstd450PackSnorm4x8:
    case GLSLstd450PackSnorm2x16: return library::pack_normalized(b, x, Normalized::snorm);
    case GLSLstd450PackUnorm4x8:
    case GLSLstd450PackUnorm2x16: return library::pack_normalized(b, x, Normalized::unorm);
    case GLSLstd450UnpackSnorm4x8:
    case GLSLstd450UnpackSnorm2x16:
      return library::unpack_normalized(b, x, r.result_value_type().components, Normalized::snorm);
    case GLSLstd450UnpackUnorm4x8:
    case GLSLstd450UnpackUnorm2x16:
      return library::unpack_normalized(b, x, r.result_value_type().components, Normalized::unorm);
    case GLSLstd450PackHalf2x16: return b.reinterpret(b.f2f(x, ir::kF16), ir::kU32);
    case GLSLstd450UnpackHalf2x16: return b.f2f(b.reinterpret(x, ir::kF16.vector(2)), ir::kF32);
    case GLSLstd450PackDouble2x32:
    case GLSLstd450UnpackDouble2x32: return b.reinterpret(x, r.result_value_type());
    case GLSLstd450Distance: return library::length(b, b.fsub(x, y));
    case GLSLstd450Cross: return library::cross(b, x, y);
    case GLSLstd450FaceForward: return library::face_forward(b, x, y, z);
    case GLSLstd450Reflect: return library::reflect(b, x, y);
    case GLSLstd450Refract: return library::refract(b, x, y, b.f2f(z, x->type()));
    case GLSLstd450FindILsb: return b.i2i(b.find_lsb(x), r.result_value_type());
    case GLSLstd450FindSMsb:
      // The highest bit that differs from the sign.
      x = b.ixor(x, b.ishr(x, x->type().bits - 1));
      [[fallthrough]];
    case GLSLstd450FindUMsb: return b.i2i(b.ufind_msb(x), r.result_value_type());
    default: fail("{} is not supported", find_glsl_shape(number)->name);
  }
}

/// Modf and Frexp give a second result, through a pointer or as a structure's second member.
void read_split(Reader& r, const Instruction& in, uint32_t number) {
  const bool has_pointer = number == GLSLstd450Modf || number == GLSLstd450Frexp;
  const Pointer pointer = has_pointer ? r.pointer(in[3]) : Pointer();
  Value* x = r.value(in[2]);
  Values parts;
  if (number == GLSLstd450Modf || number == GLSLstd450ModfStruct) {
    parts = {library::signed_fraction(r.b, x), r.b.ftrunc(x)};
  } else {
    const Type& exponent = has_pointer ? *pointer.pointee : r.result_type().part(1);
    parts = {r.b.frexp_fraction(x), r.b.i2i(r.b.frexp_exponent(x), exponent.leaf)};
  }
  if (has_pointer) {
    check_writable(pointer);
    r.b.store(pointer.ref, parts.back(), pointer.access.for_store());
    parts.pop_back();
  }
  r.define(std::move(parts));
}

Value* interpolate(Reader& r, const Instruction& in, uint32_t number) {
  r.require_stage(ir::Stage::fragment);
  const Pointer input = r.pointer(in[2]);
  if (input.ref->type().storage != ir::Storage::input || !input.pointee->leaf.is_float()) {
    fail("%{} does not point to a float input", in[2]);
  }
  Values operands = {input.ref};
  ir::Sampling sampling = ir::Sampling::centroid;
  if (number == GLSLstd450InterpolateAtSample) {
    sampling = ir::Sampling::at_sample;
    operands.push_back(r.signed32(in[3]));
  } else if (number == GLSLstd450InterpolateAtOffset) {
    sampling = ir::Sampling::at_offset;
    operands.push_back(r.float32(in[3], 2));
  }
  return r.b.value(Op::interpolate_deref, input.pointee->leaf, std::move(operands), {{Attribute::sampling, sampling}});
}

}  // namespace

void read_glsl(Reader& r, const Instruction& in) {
  const uint32_t number = in[1];
  const Shape* shape = find_glsl_shape(number);
  if (shape == nullptr) fail("GLSL.std.450 has no instruction {}", number);
  if (in.size() - 2 != shape->required_operands) {
    fail("{} takes {} operands, not {}", shape->name, shape->required_operands, in.size() - 2);
  }
  switch (number) {
    case GLSLstd450Determinant: return r.define(library::determinant(r.b, matrix_operand(r, in[2])));
    case GLSLstd450MatrixInverse: return r.define(library::inverse(r.b, matrix_operand(r, in[2])));
    case GLSLstd450Modf:
    case GLSLstd450ModfStruct:
    case GLSLstd450Frexp:
    case GLSLstd450FrexpStruct: return read_split(r, in, number);
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset: return r.define(interpolate(r, in, number));
    default: break;
  }
  Values operands;
  for (const Id id : in.from(2)) operands.push_back(r.value(id));
  const bool is_transcendental = number >= GLSLstd450Sin && number <= GLSLstd450Log2;
  if (is_transcendental && operands.front()->type().bits == 64) fail("{} takes no 64-bit floats", shape->name);
  r.define(build_function(r, number, operands));
}

}  // namespace tachylite::spirv

// The extended instruction set OpenCL.std: here those that take pointers or whole vectors.
#include <spirv/unified1/OpenCL.std.h>

#include <bit>
#include <tuple>

#include "compiler/library/math_exact.h"
#include "compiler/library/math_float.h"
#include "compiler/library/math_linear.h"
#include "compiler/library/math_numeric.h"
#include "compiler/library/math_precise.h"
#include "compiler/spirv/grammar.h"
#include "compiler/spirv/opencl/kernel.h"

namespace tachylite::spirv {
namespace {

namespace cl = OpenCLLIB;

/// The place of the vector that an offset and a pointer name. `room` is in scalars.
Address vector_address(Reader& r, Id offset, Id pointer, ir::Type scalar, uint32_t room) {
  const Address start = address_operand(r, pointer);
  return advance(r, start, r.b.imul(r.b.u2u(r.value(offset), ir::kU64), room * scalar.bytes()));
}

void read_vector_load(Reader& r, const Instruction& in) {
  const Type& type = r.result_type();
  const ir::Type scalar = type.is_vector ? type.element->leaf : r.result_value_type();
  const ir::Type stored = in[1] == cl::Vloadn ? scalar : ir::kF16;
  const auto count = static_cast<uint32_t>(type.leaf_count);
  const uint32_t room = in[1] == cl::Vloada_halfn ? std::bit_ceil(count) : count;
  Values scalars = load_scalars(r, vector_address(r, in[2], in[3], stored, room), stored, count);
  if (stored != scalar) {
    for (Value*& each : scalars) each = r.b.f2f(each, scalar);
  }
  r.define(std::move(scalars));
}

void read_vector_store(Reader& r, const Instruction& in) {
  Values scalars = scalars_of(r, in[2]);
  if (in[1] != cl::Vstoren) {
    const uint32_t mode = in.size() > 5 ? in[5] : uint32_t{spv::FPRoundingModeRTE};
    for (Value*& each : scalars) each = narrow_float(r.b, each, ir::kF16, mode);
  }
  const bool is_aligned = in[1] == cl::Vstorea_halfn || in[1] == cl::Vstorea_halfn_r;
  const size_t room = is_aligned ? std::bit_ceil(scalars.size()) : scalars.size();
  store_scalars(r, vector_address(r, in[3], in[4], scalars.front()->type(), room), scalars);
}

void read_shuffle(Reader& r, const Instruction& in) {
  Values sources = scalars_of(r, in[2]);
  if (in[1] == cl::Shuffle2) {
    for (Value* scalar : scalars_of(r, in[3])) sources.push_back(scalar);
  }
  Values chosen = scalars_of(r, in.operands.back());
  for (Value*& each : chosen) each = pick(r.b, sources, r.b.iand(each, std::bit_ceil(sources.size()) - 1));
  r.define(std::move(chosen));
}

/// The vector times a power of two, such that its squares neither overflow nor vanish; and that power's inverse.
std::pair<Value*, Value*> rescale(ir::Builder& b, Value* vector) {
  const unsigned bits = vector->type().bits;
  const double far = bits == 16 ? 0x1p6 : bits == 32 ? 0x1p48 : 0x1p400;
  const double shrink = bits == 16 ? 0x1p-10 : bits == 32 ? 0x1p-96 : 0x1p-700;
  Value* largest = b.combine(Op::fmax, b.fabs(vector));
  Value* is_large = b.flt(far, largest);
  Value* is_small = b.flt(largest, 1 / far);
  Value* one = b.constant(largest->type(), 1);
  Value* scaled = b.fmul(vector, b.select(is_large, shrink, b.select(is_small, 1 / shrink, one)));
  return {scaled, b.select(is_large, 1 / shrink, b.select(is_small, shrink, one))};
}

/// Where a vector has infinities, OpenCL takes its direction from them alone. A NaN stays.
Value* without_infinities(ir::Builder& b, Value* vector) {
  Value* is_infinite = library::is_infinite(b, vector);
  Value* unit = library::with_sign(b, b.constant(vector->type(), 1), vector);
  Value* direction = b.select(is_infinite, unit, b.fmul(vector, 0));
  return b.select(b.combine(Op::ior, is_infinite), direction, vector);
}

Value* build_geometry(Reader& r, const Instruction& in) {
  ir::Builder& b = r.b;
  const uint32_t number = in[1];
  Value* x = b.vec(scalars_of(r, in[2]));
  if (number == cl::Cross) {
    Value* y = b.vec(scalars_of(r, in[3]));
    Value* first = b.slice(x, 0, 3);
    Value* product = library::cross(b, first, b.slice(y, 0, 3));
    return x->type().components == 3 ? product : b.vec({product, b.zero(x->type().scalar())});
  }
  if (number == cl::Distance || number == cl::Fast_distance) x = b.fsub(x, b.vec(scalars_of(r, in[3])));
  if (number == cl::Normalize) x = without_infinities(b, x);
  const bool is_fast = number == cl::Fast_distance || number == cl::Fast_length || number == cl::Fast_normalize;
  const auto [scaled, factor] = is_fast ? std::pair(x, b.constant(x->type().scalar(), 1)) : rescale(b, x);
  Value* length = library::length(b, scaled);
  if (number != cl::Normalize && number != cl::Fast_normalize) return b.fmul(length, factor);
  // A vector of zeros stays as it is.
  Value* inverse = b.fdiv(1, length);
  return b.fmul(scaled, b.select(b.feq(length, 0), 1, inverse));
}

/// The result, and what is stored through the last operand.
std::pair<Value*, Value*> build_pair(ir::Builder& b, uint32_t number, Value* x, Value* y) {
  if (x->type() == ir::kF16 && number != cl::Fract) {
    Value* wide = b.f2f(x, ir::kF32);
    const auto [result, stored] = build_pair(b, number, wide, b.f2f(y, ir::kF32));
    return {b.f2f(result, ir::kF16), stored->type().is_float() ? b.f2f(stored, ir::kF16) : stored};
  }
  switch (number) {
    case cl::Fract: return {library::fraction_above_floor(b, x), b.ffloor(x)};
    case cl::Modf: return {library::signed_fraction(b, x), b.ftrunc(x)};
    case cl::Frexp: return {b.frexp_fraction(x), b.frexp_exponent(x)};
    case cl::Remquo: return library::exact_remainder(b, x, y);
    case cl::Sincos: return library::precise::sincos(b, x);
    default: return {library::precise::lgamma(b, x), library::precise::gamma_sign(b, x)};
  }
}

void read_pair(Reader& r, const Instruction& in) {
  Values results = scalars_of(r, in[2]);
  Values stored = in[1] == cl::Remquo ? r.leaves(in[3], *r.object(in[2]).type) : results;
  for (size_t index = 0; index < results.size(); ++index) {
    std::tie(results[index], stored[index]) = build_pair(r.b, in[1], results[index], stored[index]);
  }
  store_scalars(r, address_operand(r, in.operands.back()), stored);
  r.define(std::move(results));
}

void read_printf(Reader& r, const Instruction& in) {
  ir::Builder& b = r.b;
  Values record = {address_operand(r, in[2]).value, nullptr};
  for (const Id id : in.from(3)) {
    for (Value* scalar : scalars_of(r, id)) {
      record.push_back(scalar->type().is_float() ? b.bitcast(b.f2f(scalar, ir::kF64), ir::kU64)
                                                 : b.u2u(scalar, ir::kU64));
    }
  }
  record[1] = b.u64(record.size() - 2);

  const Address buffer = print_buffer(r);
  Value* counter = reference(r, buffer, ir::kU32);
  Value* used =
      b.value(Op::atomic_deref, ir::kU32, {counter, b.u32(record.size())}, {{Attribute::atomic, ir::Atomic::iadd}});
  Value* fits = b.ult(b.iadd(b.u2u(used, ir::kU64), record.size()), abi::kPrintBufferWords);
  b.if_then(fits, [&] { store_scalars(r, advance(r, buffer, b.imul(b.u2u(b.iadd(used, 1), ir::kU64), 8)), record); });
  r.define(b.select(fits, b.zero(r.result_value_type()), -1));
}

bool read_function(Reader& r, const Instruction& in) {
  Values operands;
  for (const Id id : in.from(2)) operands.push_back(r.value(id));
  Value* result = nullptr;
  if (in[1] == cl::Select) {
    // In a vector, only the top bit counts.
    result = r.b.select(r.component ? r.b.ilt(operands[2], 0) : r.b.ine(operands[2], 0), operands[1], operands[0]);
  }
  if (result == nullptr) result = build_integer_function(r.b, in[1], operands);
  if (result == nullptr) result = build_float_function(r.b, in[1], operands);
  if (result == nullptr) fail("{} is not supported", find_opencl_shape(in[1])->name);
  r.define(result);
  return true;
}

bool is_opencl_std(const Reader& r, const Instruction& in) {
  if (in.opcode != spv::OpExtInst) return false;
  const Instruction& import = r.module.definition(in[0]);
  return import.opcode == spv::OpExtInstImport && import.size() < 4 && import.string(0) == "OpenCL.std";
}

}  // namespace

bool read_opencl_std(Reader& r, const Instruction& in) {
  if (!is_opencl_std(r, in)) return false;
  const Shape* shape = find_opencl_shape(in[1]);
  if (shape == nullptr) fail("OpenCL.std has no instruction {}", in[1]);
  if (in[1] != cl::Printf && in.size() - 2 != shape->required_operands) {
    fail("{} takes {} operands, not {}", shape->name, shape->required_operands, in.size() - 2);
  }
  switch (in[1]) {
    case cl::Vloadn:
    case cl::Vload_half:
    case cl::Vload_halfn:
    case cl::Vloada_halfn: read_vector_load(r, in); break;
    case cl::Vstoren:
    case cl::Vstore_half:
    case cl::Vstore_half_r:
    case cl::Vstore_halfn:
    case cl::Vstore_halfn_r:
    case cl::Vstorea_halfn:
    case cl::Vstorea_halfn_r: read_vector_store(r, in); break;
    case cl::Shuffle:
    case cl::Shuffle2: read_shuffle(r, in); break;
    case cl::Cross:
    case cl::Distance:
    case cl::Length:
    case cl::Normalize:
    case cl::Fast_distance:
    case cl::Fast_length:
    case cl::Fast_normalize: r.define(r.b.components(build_geometry(r, in))); break;
    case cl::Fract:
    case cl::Modf:
    case cl::Frexp:
    case cl::Remquo:
    case cl::Sincos:
    case cl::Lgamma_r: read_pair(r, in); break;
    case cl::Printf: read_printf(r, in); break;
    case cl::Prefetch: break;
    default: read_by_component(r, in, read_function);
  }
  return true;
}

}  // namespace tachylite::spirv

// A kernel's vectors have up to 16 components, so they are held as arrays are: scalar by scalar.
#include <algorithm>
#include <utility>

#include "compiler/spirv/opencl/kernel.h"

namespace tachylite::spirv {
namespace {

Values joined_scalars(Reader& r, std::span<const uint32_t> ids) {
  Values all;
  for (const Id id : ids) {
    for (Value* scalar : scalars_of(r, id)) all.push_back(scalar);
  }
  return all;
}

Values shuffle(Reader& r, const Instruction& in) {
  const Values all = joined_scalars(r, in.from(0).first(2));
  Values chosen;
  for (const uint32_t index : in.from(2)) {
    constexpr uint32_t kUndefined = UINT32_MAX;
    if (index != kUndefined && index >= all.size()) fail("its vectors have no component {}", index);
    chosen.push_back(index == kUndefined ? r.b.zero(all.front()->type()) : all[index]);
  }
  return chosen;
}

Values insert_dynamic(Reader& r, const Instruction& in) {
  Values scalars = scalars_of(r, in[0]);
  Value* inserted = r.value(in[1]);
  Value* index = r.signed32(in[2]);
  for (uint32_t at = 0; at < scalars.size(); ++at) scalars[at] = r.b.select(r.b.ieq(index, at), inserted, scalars[at]);
  return scalars;
}

Value* combine_flags(Reader& r, Id id, Op op) {
  Value* combined = nullptr;
  for (Value* flag : scalars_of(r, id)) {
    // clang 22 hands over the integers of OpenCL C's `any` and `all`, whose top bits count.
    if (flag->type().is_uint()) flag = r.b.ilt(flag, 0);
    combined = combined == nullptr ? flag : r.b.alu(op, {combined, flag});
  }
  return combined;
}

Value* dot(Reader& r, const Instruction& in) {
  const Values x = scalars_of(r, in[0]);
  const Values y = r.leaves(in[1], *r.object(in[0]).type);
  Value* sum = r.b.fmul(x[0], y[0]);
  for (size_t index = 1; index < x.size(); ++index) sum = r.b.ffma(x[index], y[index], sum);
  return sum;
}

bool read_select(Reader& r, const Instruction& in) {
  Value* condition = r.value(in[0]);
  Value* first = r.value(in[1]);
  r.define(r.b.select(condition, first, r.value(in[2])));
  return true;
}

}  // namespace

Values scalars_of(Reader& r, Id id) {
  const Object& object = r.object(id);
  return object.type->is_vector ? r.leaves(object) : Values{r.value(id)};
}

bool read_by_component(Reader& r, const Instruction& in, bool (*read_topic)(Reader&, const Instruction&)) {
  if (in.type == 0 || !r.result_type().is_vector) return read_topic(r, in);
  for (uint32_t index = 0; index < r.result_type().length; ++index) {
    r.component = index;
    const bool is_read = read_topic(r, in);
    r.component.reset();
    if (!is_read) return false;
  }
  r.define(std::exchange(r.components_read, {}));
  return true;
}

Values reinterpret(ir::Builder& b, const Values& sources, const std::vector<ir::Type>& types) {
  const unsigned source_bits = sources.front()->type().bits;
  if (types.empty() || sources.size() * source_bits != types.size() * types.front().bits) {
    fail("its operand and its result differ in size");
  }
  Values results;
  for (const ir::Type type : types) {
    const size_t first_bit = results.size() * type.bits;
    Value* whole = nullptr;
    for (unsigned bit = 0; bit < type.bits; bit += source_bits) {
      Value* piece = sources[(first_bit + bit) / source_bits];
      if (source_bits != type.bits) {
        if (source_bits != 1) piece = b.ushr(b.bitcast(piece, piece->type().as_uint()), first_bit % source_bits);
        piece = b.ishl(b.u2u(piece, type.as_uint()), bit);
      }
      whole = whole == nullptr ? piece : b.ior(whole, piece);
    }
    results.push_back(b.bitcast(whole, type));
  }
  return results;
}

Value* pick(ir::Builder& b, const Values& scalars, Value* index) {
  Value* chosen = scalars.front();
  for (uint32_t at = 1; at < scalars.size(); ++at) chosen = b.select(b.ieq(index, at), scalars[at], chosen);
  return chosen;
}

bool read_kernel_vector(Reader& r, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpCompositeConstruct:
      if (!r.result_type().is_vector) return false;
      r.define(joined_scalars(r, in.operands));
      break;
    case spv::OpSelect: return r.result_type().is_vector && read_by_component(r, in, read_select);
    case spv::OpVectorShuffle: r.define(shuffle(r, in)); break;
    case spv::OpVectorExtractDynamic: {
      const Values scalars = scalars_of(r, in[0]);
      r.define(pick(r.b, scalars, r.signed32(in[1])));
      break;
    }
    case spv::OpVectorInsertDynamic: r.define(insert_dynamic(r, in)); break;
    case spv::OpBitcast: r.define(reinterpret(r.b, scalars_of(r, in[0]), r.leaf_types(r.result_type()))); break;
    case spv::OpAny: r.define(combine_flags(r, in[0], Op::ior)); break;
    case spv::OpAll: r.define(combine_flags(r, in[0], Op::iand)); break;
    case spv::OpDot: r.define(dot(r, in)); break;
    default: return false;
  }
  return true;
}

}  // namespace tachylite::spirv

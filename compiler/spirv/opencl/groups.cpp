// What a whole workgroup or subgroup does together: reductions, scans, broadcasts and copies.
#include <algorithm>

#include "base/bits.h"
#include "compiler/ir/alu.h"
#include "compiler/spirv/opencl/kernel.h"

namespace tachylite::spirv {
namespace {

using ir::Builtin;
using ir::kU32;
using ir::kU64;

/// No target's are smaller.
constexpr uint32_t kLeastSubgroupSize = 4;

void wait_for_workgroup(Reader& r) { r.b.instruction(Op::barrier, {}, {{Attribute::scope, ir::Scope::workgroup}}); }

bool is_subgroup_scope(const Reader& r, Id scope) { return r.constant(scope) == spv::ScopeSubgroup; }

Address element(Reader& r, const Address& array, Value* index, uint64_t size_bytes) {
  return advance(r, array, r.b.imul(r.b.u2u(index, kU64), size_bytes));
}

Address add_cells(Reader& r, ir::Type type, uint32_t count) {
  return address_of(r, add_memory(r, ir::Storage::shared, "exchange", uint64_t{count} * type.bytes(), type.bytes()));
}

/// `operation` is a GroupOperation.
Value* combine_subgroup(Reader& r, Value* value, Op op, uint32_t operation) {
  if (operation > spv::GroupOperationExclusiveScan) fail("the group operation {} is not supported", operation);
  if (!ir::is_in_class(value->type(), ir::op_info(op).result_class)) fail("its operand is of the wrong type");
  constexpr Op kOps[] = {Op::reduce, Op::inclusive_scan, Op::exclusive_scan};
  return r.b.value(kOps[operation], value->type(), {value}, {{Attribute::operation, op}});
}

/// Each subgroup leaves its total in local memory, and every work-item combines those that count for it.
Value* combine_workgroup(Reader& r, Value* value, Op op, uint32_t operation) {
  ir::Builder& b = r.b;
  const ir::Type type = value->type();
  const Address totals = add_cells(r, type, divide_rounding_up(workgroup_items(r), kLeastSubgroupSize));
  Value* subgroup = b.load_builtin(Builtin::subgroup_id, kU32);
  const Values total = {combine_subgroup(r, value, op, spv::GroupOperationReduce)};
  store_scalars(r, element(r, totals, subgroup, type.bytes()), total);
  wait_for_workgroup(r);

  const bool reduces = operation == spv::GroupOperationReduce;
  Value* count = reduces ? b.load_builtin(Builtin::subgroup_count, kU32) : subgroup;
  Value* identity = b.constant_bits(type, {ir::identity_bits(op, type)});
  Value* others = b.repeat(count, {identity}, [&](Value* index, const Values& so_far) {
                     Value* next = load_scalars(r, element(r, totals, index, type.bytes()), type, 1).front();
                     return Values{b.alu(op, {next, so_far.front()})};
                   }).front();
  wait_for_workgroup(r);
  return reduces ? others : b.alu(op, {others, combine_subgroup(r, value, op, operation)});
}

Value* broadcast(Reader& r, const Instruction& in) {
  ir::Builder& b = r.b;
  Value* value = r.value(in[1]);
  const Values id = scalars_of(r, in[2]);
  if (id.size() > 3) fail("a work-item's id has at most three components");
  Value* source = b.u32(0);
  for (size_t axis = id.size(); axis-- > 0;) {
    source = b.imul(source, r.shader.info.workgroup_size[axis]);
    source = b.iadd(source, b.u2u(id[axis], kU32));
  }
  if (is_subgroup_scope(r, in[0])) return b.value(Op::read_lane, value->type(), {value, source});
  const Address cell = add_cells(r, value->type(), 1);
  b.if_then(b.ieq(b.load_builtin(Builtin::local_invocation_index, kU32), source),
            [&] { store_scalars(r, cell, Values{value}); });
  wait_for_workgroup(r);
  Value* result = load_scalars(r, cell, value->type(), 1).front();
  wait_for_workgroup(r);
  return result;
}

bool read_exchange(Reader& r, const Instruction& in) {
  const auto combine = [&](Value* value, Op op, uint32_t operation) {
    return (is_subgroup_scope(r, in[0]) ? combine_subgroup : combine_workgroup)(r, value, op, operation);
  };
  const auto define = [&](Op op) { r.define(combine(r.value(in[2]), op, in[1])); };
  const auto vote = [&](Op op) {
    r.define(r.b.ine(combine(r.b.u2u(r.value(in[1], ir::kBool), kU32), op, spv::GroupOperationReduce), 0));
  };
  switch (in.opcode) {
    case spv::OpGroupAll: vote(Op::umin); break;
    case spv::OpGroupAny: vote(Op::umax); break;
    case spv::OpGroupBroadcast: r.define(broadcast(r, in)); break;
    case spv::OpGroupIAdd: define(Op::iadd); break;
    case spv::OpGroupFAdd: define(Op::fadd); break;
    case spv::OpGroupFMin: define(Op::fmin); break;
    case spv::OpGroupUMin: define(Op::umin); break;
    case spv::OpGroupSMin: define(Op::imin); break;
    case spv::OpGroupFMax: define(Op::fmax); break;
    case spv::OpGroupUMax: define(Op::umax); break;
    case spv::OpGroupSMax: define(Op::imax); break;
    default: return read_subgroup(r, in);
  }
  return true;
}

/// The work-items share the elements out, and copy them at once. The stride is that of the side in global memory.
void read_async_copy(Reader& r, const Instruction& in) {
  ir::Builder& b = r.b;
  if (is_subgroup_scope(r, in[0])) fail("its scope must be the workgroup");
  const Address to = address_operand(r, in[1]);
  const Address from = address_operand(r, in[2]);
  // clang 22 may give either side as a pointer to bytes, or to a whole array.
  const auto element_type = [&](Id pointer) {
    const Type* pointee = r.object(pointer).type->element;
    while (pointee->kind == Type::Kind::array && !pointee->is_vector) pointee = pointee->element;
    return pointee;
  };
  const Type& type = *std::ranges::max(element_type(in[1]), element_type(in[2]), {}, &Type::size_bytes);
  Value* count = r.unsigned32(in[3]);
  Value* stride = r.unsigned32(in[4]);
  r.spend_on(type);
  const bool gathers = to.storage == ir::Storage::shared;
  b.loop({b.load_builtin(Builtin::local_invocation_index, kU32)}, {}, [&](ir::Instruction& loop, const Values& state) {
    Value* index = state.front();
    b.exit_if(b.ule(count, index), loop);
    Value* spread = b.imul(index, stride);
    Values leaves;
    load_value(r, element(r, from, gathers ? spread : index, type.size_bytes), type, leaves);
    store_value(r, element(r, to, gathers ? index : spread, type.size_bytes), type, leaves);
    return Values{b.iadd(index, workgroup_items(r))};
  });
  r.define(b.u64(0));
}

}  // namespace

bool read_kernel_group(Reader& r, const Instruction& in) {
  if (in.opcode == spv::OpGroupAsyncCopy) {
    read_async_copy(r, in);
  } else if (in.opcode == spv::OpGroupWaitEvents) {
    wait_for_workgroup(r);
  } else {
    return read_by_component(r, in, read_exchange);
  }
  return true;
}

}  // namespace tachylite::spirv

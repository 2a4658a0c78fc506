// Ray queries, and the clock: what any stage can ask of the device's units.
#include "compiler/library/exchange.h"
#include "compiler/library/ray_query.h"
#include "compiler/spirv/reader.h"
#include "hw/abi/ray.h"

namespace tachylite::spirv {
namespace {

using abi::InstanceRecord;
using ir::kF32;
using ir::kU32;
using library::RayQuery;
using Hit = RayQuery::Hit;

constexpr ir::Type kPoint = kF32.vector(3);

RayQuery query_operand(Reader& r, const Instruction& in) {
  const Pointer query = r.pointer(in[0]);
  if (!query.pointee->is_ray_query) fail("%{} does not point to a ray query", in[0]);
  return {r.b, query.ref};
}

Hit hit_operand(const Reader& r, const Instruction& in) {
  return r.constant(in[1]) == 0 ? Hit::candidate : Hit::committed;
}

Values intersection_property(Reader& r, const Instruction& in) {
  const RayQuery query = query_operand(r, in);
  const Hit hit = hit_operand(r, in);
  switch (in.opcode) {
    case spv::OpRayQueryGetIntersectionTypeKHR:
      // A candidate cannot be of no kind, and so its kinds start at zero.
      return {r.b.isub(query.flags(hit, abi::kHitKindMask), hit == Hit::candidate ? 1 : 0)};
    case spv::OpRayQueryGetIntersectionTKHR: return {query.distance(hit)};
    case spv::OpRayQueryGetIntersectionGeometryIndexKHR: return {query.hit(hit, kU32, abi::kHitGeometry)};
    case spv::OpRayQueryGetIntersectionPrimitiveIndexKHR: return {query.hit(hit, kU32, abi::kHitPrimitive)};
    case spv::OpRayQueryGetIntersectionBarycentricsKHR: return {query.hit(hit, kF32.vector(2), abi::kHitU)};
    case spv::OpRayQueryGetIntersectionFrontFaceKHR: return {r.b.ine(query.flags(hit, abi::kHitFrontFacing), 0)};
    default: break;
  }
  const library::InstanceLoader instance = query.instance(hit);
  switch (in.opcode) {
    case spv::OpRayQueryGetIntersectionInstanceCustomIndexKHR:
      return {instance(kU32, offsetof(InstanceRecord, custom_index))};
    case spv::OpRayQueryGetIntersectionInstanceIdKHR: return {instance(kU32, offsetof(InstanceRecord, index))};
    case spv::OpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR:
      return {instance(kU32, offsetof(InstanceRecord, binding_table_offset))};
    case spv::OpRayQueryGetIntersectionObjectRayOriginKHR:
      return {library::point_in_object_space(r.b, instance, query.ray(kPoint, abi::kRayOrigin))};
    case spv::OpRayQueryGetIntersectionObjectRayDirectionKHR:
      return {library::direction_in_object_space(r.b, instance, query.ray(kPoint, abi::kRayDirection))};
    case spv::OpRayQueryGetIntersectionObjectToWorldKHR:
      return library::instance_matrix(r.b, instance, offsetof(InstanceRecord, object_to_world));
    default: return library::instance_matrix(r.b, instance, offsetof(InstanceRecord, world_to_object));
  }
}

void read_clock(Reader& r) {
  const library::Exchange exchange(r.b);
  exchange.call(abi::Unit::clock);
  const ir::Type type = r.result_value_type();
  if (type != ir::kU64 && type != kU32.vector(2)) fail("its result is not a 64-bit integer or two 32-bit ones");
  r.define(r.b.reinterpret(r.b.vec({exchange.load(0), exchange.load(1)}), type));
}

}  // namespace

Value* structure_operand(Reader& r, Id id) {
  const Object& structure = r.object(id);
  if (structure.type->kind != Type::Kind::acceleration_structure) fail("%{} is not an acceleration structure", id);
  return r.leaves(structure).front();
}

bool read_ray_query(Reader& r, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpReadClockKHR: read_clock(r); break;
    case spv::OpConvertUToAccelerationStructureKHR: {
      Value* address = r.value(in[0]);
      if (address->type() != kU32.vector(2)) address = r.value(in[0], ir::kU64);
      r.define(r.b.reinterpret(address, ir::kU64));
      break;
    }
    case spv::OpRayQueryInitializeKHR: {
      const RayQuery query = query_operand(r, in);
      query.initialize({structure_operand(r, in[1]), r.unsigned32(in[2]), r.unsigned32(in[3]), r.float32(in[4], 3),
                        r.float32(in[5]), r.float32(in[6], 3), r.float32(in[7])});
      break;
    }
    case spv::OpRayQueryProceedKHR: r.define(query_operand(r, in).proceed()); break;
    case spv::OpRayQueryTerminateKHR: query_operand(r, in).terminate(); break;
    case spv::OpRayQueryConfirmIntersectionKHR:
    case spv::OpRayQueryGenerateIntersectionKHR: {
      const RayQuery query = query_operand(r, in);
      query.commit(in.opcode == spv::OpRayQueryConfirmIntersectionKHR ? query.distance(Hit::candidate)
                                                                      : r.float32(in[1]));
      break;
    }
    case spv::OpRayQueryGetRayTMinKHR: r.define(query_operand(r, in).ray(kF32, abi::kRayTMin)); break;
    case spv::OpRayQueryGetRayFlagsKHR: r.define(query_operand(r, in).ray(kU32, abi::kRayFlags)); break;
    case spv::OpRayQueryGetWorldRayOriginKHR: r.define(query_operand(r, in).ray(kPoint, abi::kRayOrigin)); break;
    case spv::OpRayQueryGetWorldRayDirectionKHR: r.define(query_operand(r, in).ray(kPoint, abi::kRayDirection)); break;
    case spv::OpRayQueryGetIntersectionCandidateAABBOpaqueKHR:
      r.define(r.b.ine(query_operand(r, in).flags(Hit::candidate, abi::kHitOpaque), 0));
      break;
    case spv::OpRayQueryGetIntersectionTypeKHR:
    case spv::OpRayQueryGetIntersectionTKHR:
    case spv::OpRayQueryGetIntersectionInstanceCustomIndexKHR:
    case spv::OpRayQueryGetIntersectionInstanceIdKHR:
    case spv::OpRayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR:
    case spv::OpRayQueryGetIntersectionGeometryIndexKHR:
    case spv::OpRayQueryGetIntersectionPrimitiveIndexKHR:
    case spv::OpRayQueryGetIntersectionBarycentricsKHR:
    case spv::OpRayQueryGetIntersectionFrontFaceKHR:
    case spv::OpRayQueryGetIntersectionObjectRayDirectionKHR:
    case spv::OpRayQueryGetIntersectionObjectRayOriginKHR:
    case spv::OpRayQueryGetIntersectionObjectToWorldKHR:
    case spv::OpRayQueryGetIntersectionWorldToObjectKHR: r.define(intersection_property(r, in)); break;
    default: return false;
  }
  return true;
}

}  // namespace tachylite::spirv

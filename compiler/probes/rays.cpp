// Rays and ray queries. The reader has already made each query instruction into accesses to the query's words, so the
// probes are hung on those, which their positions in the module identify.
#include <cstddef>
#include <set>
#include "compiler/ir/rewrite.h"
#include "compiler/library/exchange.h"
#include "compiler/library/ray_query.h"
#include "compiler/probes/prober.h"
#include "hw/abi/ray.h"

namespace tachylite::probes {
namespace {

using ir::kF32;
using ir::kU32;
using ir::Op;
using ir::Value;
using library::RayQuery;
using Hit = RayQuery::Hit;

/// As a query's flags, until it is initialised.
constexpr uint32_t kUninitialized = UINT32_MAX;
/// In its cull mask's spare bits, once OpRayQueryProceedKHR has returned false.
constexpr uint32_t kFinished = 1U << 31;

/// The origin, the direction, and the least and greatest t.
ir::Values ray_of(const RayQuery& query) {
  return {query.ray(kF32.vector(3), abi::kRayOrigin), query.ray(kF32.vector(3), abi::kRayDirection),
          query.ray(kF32, abi::kRayTMin), query.ray(kF32, abi::kRayTMax)};
}

void check_ray(Prober& p, ir::Builder& b, ir::Values ray) {
  const auto [origin, direction, t_min, t_max] = std::array{ray[0], ray[1], ray[2], ray[3]};
  Value* is_wrong = b.inot(b.fle(0.0f, t_min));
  is_wrong = b.ior(is_wrong, b.inot(b.fle(t_min, t_max)));
  for (Value* vector : {origin, direction}) is_wrong = b.ior(is_wrong, any_not_finite(b, vector));
  Site site{.kind = Kind::invalid_ray};
  for (Value*& value : ray) value = shown(b, site, value);
  p.probe_if(b, is_wrong, std::move(site), ray);
}

class QueryChecker {
 public:
  QueryChecker(Prober& p, const QueryOperation& operation)
      : p_(p), operation_(operation), b_(ir::Builder::before(*operation.first)), query_(b_, operation.query) {}

  void run() {
    const spv::Op opcode = operation_.opcode;
    if (opcode == spv::OpRayQueryInitializeKHR) return check_initialize();
    is_sound_ = b_.boolean(true);
    refuse(b_.ieq(query_.ray(kU32, abi::kRayFlags), kUninitialized), "the query has not been initialised");
    switch (opcode) {
      case spv::OpRayQueryGetRayTMinKHR:
      case spv::OpRayQueryGetRayFlagsKHR:
      case spv::OpRayQueryGetWorldRayOriginKHR:
      case spv::OpRayQueryGetWorldRayDirectionKHR: return;
      case spv::OpRayQueryProceedKHR: return check_proceed();
      case spv::OpRayQueryTerminateKHR: return require(Hit::candidate);
      case spv::OpRayQueryConfirmIntersectionKHR: return require(Hit::candidate, abi::kHitTriangle);
      case spv::OpRayQueryGenerateIntersectionKHR: return check_generate();
      case spv::OpRayQueryGetIntersectionCandidateAABBOpaqueKHR: return require(Hit::candidate, abi::kHitBox);
      default: break;
    }
    const Hit hit = p_.facts.is_zero_operand(operation_.first->location.word, 1) ? Hit::candidate : Hit::committed;
    if (opcode == spv::OpRayQueryGetIntersectionTypeKHR && hit == Hit::committed) return;
    const bool needs_triangle = opcode == spv::OpRayQueryGetIntersectionBarycentricsKHR ||
                                opcode == spv::OpRayQueryGetIntersectionFrontFaceKHR ||
                                (opcode == spv::OpRayQueryGetIntersectionTKHR && hit == Hit::candidate);
    require(hit, needs_triangle ? abi::kHitTriangle : abi::kHitNone);
  }

 private:
  /// Only the first thing that is wrong is reported.
  void refuse(Value* condition, const char* reason) {
    p_.probe_if(b_, b_.iand(is_sound_, condition), {.kind = Kind::ray_query, .subject = reason});
    is_sound_ = b_.iand(is_sound_, b_.inot(condition));
  }

  Value* is_finished() { return b_.ine(b_.iand(query_.ray(kU32, abi::kRayCullMask), kFinished), 0); }
  void set_cull_mask(Value* mask) { b_.store(b_.deref_array(operation_.query, uint32_t{abi::kRayCullMask}), mask); }
  void move_past() { b_.move_to(*operation_.last->region(), operation_.last->next()); }

  /// kHitNone stands for either kind.
  void require(Hit hit, uint32_t kind = abi::kHitNone) {
    Value* found = query_.flags(hit, abi::kHitKindMask);
    if (hit == Hit::committed) {
      refuse(b_.ieq(found, 0), "the query has no committed intersection: its ray has hit nothing");
    } else {
      refuse(b_.ior(is_finished(), b_.ieq(found, 0)), "the query has no candidate, as it did not last proceed to one");
    }
    if (kind == abi::kHitNone) return;
    refuse(b_.ine(found, kind),
           kind == abi::kHitTriangle ? "the intersection is not with a triangle" : "the candidate is not a box");
  }

  void check_initialize() {
    move_past();
    set_cull_mask(b_.iand(query_.ray(kU32, abi::kRayCullMask), ~kFinished));
    check_ray(p_, b_, ray_of(query_));
  }

  void check_proceed() {
    refuse(is_finished(), "the query has already returned false");
    move_past();
    Value* finished = b_.select(operation_.last->result(), 0, kFinished);
    set_cull_mask(b_.ior(query_.ray(kU32, abi::kRayCullMask), finished));
  }

  void check_generate() {
    require(Hit::candidate, abi::kHitBox);
    Value* furthest = query_.distance(Hit::committed);
    move_past();
    Value* t = query_.distance(Hit::committed);
    Value* is_not_too_near = b_.fle(query_.ray(kF32, abi::kRayTMin), t);
    refuse(b_.inot(b_.iand(is_not_too_near, b_.fle(t, furthest))),
           "the distance is below the ray's least, or past its committed intersection or its end");
  }

  Prober& p_;
  const QueryOperation& operation_;
  ir::Builder b_;
  const RayQuery query_;
  Value* is_sound_ = nullptr;
};

void follow_hit(Prober& p, ir::Builder& b, const RayQuery& query, Hit hit, Value* condition) {
  Value* kind = query.flags(hit, abi::kHitKindMask);
  b.if_then(b.iand(condition, b.ine(kind, 0)), [&] {
    const ir::Values values = {query.instance(hit)(kU32, offsetof(abi::InstanceRecord, index)),
                               query.hit(hit, kU32, abi::kHitGeometry), query.hit(hit, kU32, abi::kHitPrimitive),
                               query.distance(hit)};
    if (hit == Hit::committed) {
      return say_if(p, b, b.boolean(true), "the query ends at instance {}, geometry {}, primitive {}, t = {}", values);
    }
    say_if(p, b, b.ieq(kind, uint32_t{abi::kHitTriangle}), "candidate: instance {}, geometry {}, triangle {}, t = {}",
           values);
    say_if(p, b, b.ieq(kind, uint32_t{abi::kHitBox}), "candidate: instance {}, geometry {}, box {}",
           {values.begin(), values.end() - 1});
  });
}

}  // namespace

std::vector<QueryOperation> find_query_operations(const Prober& p) {
  std::vector<QueryOperation> operations;
  ir::for_each_instruction(p.shader, [&](ir::Instruction& instruction) {
    const uint32_t word = instruction.location.word;
    if (!operations.empty() && operations.back().first->location.word == word) {
      QueryOperation& open = operations.back();
      const bool is_structure = instruction.has(ir::Property::Construct) || instruction.has(ir::Property::Terminator);
      if (open.first->region() == instruction.region() && !is_structure) open.last = &instruction;
      if (open.first->region()->encloses(*instruction.region())) return;
    }
    if (instruction.op() != Op::deref_array ||
        instruction.operand(0)->type().pointee->length != library::kRayQueryWords)
      return;
    const spirv::Instruction& source = p.facts.at(word);
    if (std::string_view(source.name()).starts_with("OpRayQuery")) {
      operations.push_back({source.opcode, instruction.operand(0), &instruction, &instruction});
    }
  });
  return operations;
}

void check_rays(Prober& p) {
  for (const QueryOperation& operation : p.query_operations) QueryChecker(p, operation).run();
  ir::rewrite(p.shader, [&](ir::Builder& b, const ir::Instruction& trace) -> ir::Rewritten {
    if (trace.op() == Op::trace_ray)
      check_ray(p, b, {trace.operand(6), trace.operand(8), trace.operand(7), trace.operand(9)});
    return nullptr;
  });

  std::set<const ir::Variable*> marked;
  ir::Builder b = p.at_start();
  for (const QueryOperation& operation : p.query_operations) {
    const ir::Instruction* root = operation.query->defined_by(Op::deref_var);
    if (root == nullptr || !marked.insert(root->variable).second) continue;
    Value* flags = b.deref_array(b.deref_var(*root->variable), uint32_t{abi::kRayFlags});
    b.store(flags, b.u32(kUninitialized));
  }
}

void count_traversal_steps(Prober& p) {
  ir::rewrite(p.shader, [&](ir::Builder& b, const ir::Instruction& call) -> ir::Rewritten {
    if (call.op() != Op::call_unit || call.attributes.get<abi::Unit>(ir::Attribute::unit) != abi::Unit::traversal)
      return nullptr;
    b.move_to(*call.region(), call.next());
    Value* steps = library::Exchange(b).load(abi::kRaySteps);
    // A probe takes the exchange memory, so it waits until the query has read its answer.
    b.move_to(*call.region(), call.region()->last());
    p.probe(b, {.kind = Kind::traversal_steps}, {steps});
    return nullptr;
  });
}

void follow_queries(Prober& p, Value* is_followed) {
  for (const QueryOperation& operation : p.query_operations) {
    ir::Builder b = ir::Builder::after(*operation.last);
    const RayQuery query(b, operation.query);
    if (operation.opcode == spv::OpRayQueryInitializeKHR) {
      say_if(p, b, is_followed, "queries a ray from {} along {}, for t from {} to {}", ray_of(query));
    } else if (operation.opcode == spv::OpRayQueryProceedKHR) {
      Value* goes_on = operation.last->result();
      follow_hit(p, b, query, Hit::candidate, b.iand(is_followed, goes_on));
      Value* ends = b.iand(is_followed, b.inot(goes_on));
      follow_hit(p, b, query, Hit::committed, ends);
      say_if(p, b, b.iand(ends, b.ieq(query.flags(Hit::committed, abi::kHitKindMask), 0)), "the query hits nothing",
             {});
    }
  }
}

}  // namespace tachylite::probes

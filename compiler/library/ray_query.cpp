#include "compiler/library/ray_query.h"

#include "compiler/library/exchange.h"
#include "hw/abi/ray.h"

namespace tachylite::library {
namespace {

using ir::kF32;
using ir::kU32;
using ir::Value;
using ir::Values;

// A query's words are those of the exchange memory, with the committed hit as the closest one, and then this one.
constexpr uint32_t kIsOpenWord = abi::kRayCandidate + uint32_t{abi::kHitWords};
static_assert(kIsOpenWord < kRayQueryWords);

uint32_t first_word(RayQuery::Hit which) {
  return which == RayQuery::Hit::candidate ? abi::kRayCandidate : abi::kRayClosest;
}

}  // namespace

Value* RayQuery::load(uint32_t word) const { return b_.load(b_.deref_array(ref_, word)); }

void RayQuery::store(uint32_t first_word, Value* value) const {
  for (Value* word : b_.components(b_.reinterpret(value, kU32.vector(value->type().bytes() / kU32.bytes())))) {
    b_.store(b_.deref_array(ref_, first_word++), word);
  }
}

void RayQuery::initialize(const Ray& ray) const {
  store(abi::kRayStructure, ray.structure);
  store(abi::kRayFlags, ray.flags);
  store(abi::kRayCullMask, ray.cull_mask);
  store(abi::kRayOrigin, ray.origin);
  store(abi::kRayDirection, ray.direction);
  store(abi::kRayTMin, ray.t_min);
  store(abi::kRayTMax, ray.t_max);
  for (uint32_t word = abi::kRayCursor; word < kIsOpenWord; ++word) store(word, b_.u32(0));
  store(kIsOpenWord, b_.u32(1));
}

Value* RayQuery::proceed() const {
  b_.if_then(b_.ine(load(kIsOpenWord), 0), [&] {
    const Exchange exchange(b_);
    for (uint32_t word = 0; word < abi::kRayClosest; ++word) exchange.store(word, {load(word)});
    exchange.call(abi::Unit::traversal);

    const auto is_hit = [&](uint32_t hit) {
      return b_.ine(b_.iand(exchange.load(hit + abi::kHitFlags), uint32_t{abi::kHitKindMask}), 0);
    };
    Value* is_closer = is_hit(abi::kRayClosest);
    const auto take_if_closer = [&](uint32_t to, uint32_t from) {
      Value* answer = exchange.load(from);
      store(to, b_.select(is_closer, answer, load(to)));
    };
    take_if_closer(abi::kRayTMax, uint32_t{abi::kRayClosest} + abi::kHitT);
    for (uint32_t word = abi::kRayClosest; word < abi::kRayCandidate; ++word) take_if_closer(word, word);
    for (uint32_t word = abi::kRayCursor; word < abi::kRayClosest; ++word) store(word, exchange.load(word));
    for (uint32_t word = abi::kRayCandidate; word < kIsOpenWord; ++word) store(word, exchange.load(word));
    store(kIsOpenWord, b_.u2u(is_hit(abi::kRayCandidate), kU32));
  });
  return b_.ine(load(kIsOpenWord), 0);
}

void RayQuery::commit(Value* t) const {
  for (uint32_t word = 0; word < abi::kHitWords; ++word)
    store(abi::kRayClosest + word, load(abi::kRayCandidate + word));
  store(abi::kRayTMax, t);
  Value* goes_on = b_.ieq(b_.iand(load(abi::kRayFlags), uint32_t{abi::kRayTerminateOnFirstHit}), 0);
  store(kIsOpenWord, b_.select(goes_on, load(kIsOpenWord), 0));
}

void RayQuery::terminate() const { store(kIsOpenWord, b_.u32(0)); }

Value* RayQuery::ray(ir::Type type, uint32_t word) const {
  Values words(type.bytes() / kU32.bytes());
  for (Value*& each : words) each = load(word++);
  return b_.reinterpret(b_.vec(words), type);
}

Value* RayQuery::hit(Hit which, ir::Type type, uint32_t word) const { return ray(type, first_word(which) + word); }

Value* RayQuery::distance(Hit which) const {
  return which == Hit::candidate ? hit(which, kF32, abi::kHitT) : ray(kF32, abi::kRayTMax);
}

Value* RayQuery::flags(Hit which, uint32_t mask) const { return b_.iand(hit(which, kU32, abi::kHitFlags), mask); }

InstanceLoader RayQuery::instance(Hit which) const {
  Value* is_hit = b_.ine(flags(which, abi::kHitKindMask), 0);
  Value* address = hit(which, ir::kU64, abi::kHitInstance);
  return [&b = b_, is_hit, address](ir::Type type, uint32_t offset_bytes) {
    const auto from_record = [&] {
      const ir::Attributes attributes = {{ir::Attribute::align, 4}, {ir::Attribute::reorderable}};
      return Values{b.value(ir::Op::load_physical, type, {address, b.u32(offset_bytes)}, attributes)};
    };
    return b.if_else(is_hit, from_record, [&] { return Values{b.zero(type)}; }).front();
  };
}

}  // namespace tachylite::library

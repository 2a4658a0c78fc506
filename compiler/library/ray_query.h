// Ray queries, on the traversal unit of hw/abi/ray.h. A query is an array of words in a local variable, so the passes
// keep it in registers and drop the parts that the shader never asks for.
#pragma once

#include "compiler/library/ray_instance.h"

namespace tachylite::library {

inline constexpr uint32_t kRayQueryWords = 32;

/// Builds operations on the query that a reference points to.
class RayQuery {
 public:
  enum class Hit : uint8_t { candidate, committed };

  RayQuery(ir::Builder& b, ir::Value* ref) : b_(b), ref_(ref) {}

  struct Ray {
    ir::Value* structure;
    ir::Value* flags;
    ir::Value* cull_mask;
    ir::Value* origin;
    ir::Value* t_min;
    ir::Value* direction;
    ir::Value* t_max;
  };
  void initialize(const Ray& ray) const;
  /// Gives whether there is a candidate.
  ir::Value* proceed() const;
  /// Makes the candidate the committed hit, at this distance.
  void commit(ir::Value* t) const;
  void terminate() const;

  /// 32-bit scalars from an abi::RayWord on, and from a hit's abi::HitWord on.
  ir::Value* ray(ir::Type type, uint32_t word) const;
  ir::Value* hit(Hit which, ir::Type type, uint32_t word) const;
  ir::Value* distance(Hit which) const;
  /// Some of a hit's abi::HitFlags.
  ir::Value* flags(Hit which, uint32_t mask) const;
  /// Without a hit, the instance reads as zeros.
  InstanceLoader instance(Hit which) const;

 private:
  ir::Value* load(uint32_t word) const;
  void store(uint32_t first_word, ir::Value* value) const;

  ir::Builder& b_;
  ir::Value* ref_;
};

}  // namespace tachylite::library

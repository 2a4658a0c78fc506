#pragma once

#include <cstdint>
#include <vector>

#include "compiler/analysis/divergence.h"

namespace tachylite::analysis {

/// How a value runs across the lanes of one subgroup.
struct LanePattern {
  enum class Certainty : uint8_t {
    /// Each active lane holds first + lane * stride, modulo 2^32, where `first` is the value that the same
    /// instructions compute for lane 0. Only 32-bit integers have strides other than 0.
    exact,
    /// It does so except near a clamp or wrap, so that a test at run time will mostly pass.
    likely,
    unknown,
  };

  Certainty certainty = Certainty::unknown;
  uint32_t stride = 0;
  /// Low bits of `first` that are known to be zero.
  uint8_t zero_bits = 0;

  bool is_exact() const { return certainty == Certainty::exact; }
  bool is_unknown() const { return certainty == Certainty::unknown; }
  /// All of a subgroup's lanes agree.
  bool is_flat() const { return is_exact() && stride == 0; }
  bool operator==(const LanePattern&) const = default;
};

/// Finds the values of a kernel that are affine in the lane number, which is what turns addresses into plain vector
/// accesses. It looks at one subgroup at a time, so each row of an 8x8 workgroup is affine although the whole is not.
class Affine {
 public:
  Affine(const ir::Shader& kernel, const Divergence& divergence, uint32_t subgroup_size);

  const LanePattern& operator[](const ir::Value& value) const { return patterns_[value.id()]; }

 private:
  void visit(const ir::Region& region);
  void flow(const ir::Values& from, const ir::Values& to, bool mixes);
  LanePattern derive(const ir::Instruction& instruction) const;
  LanePattern derive_integer(const ir::Instruction& instruction) const;
  LanePattern derive_division(const ir::Instruction& instruction) const;

  const Divergence& divergence_;
  uint32_t subgroup_size_;
  std::vector<LanePattern> patterns_;
  std::vector<bool> reached_;
  bool changed_ = false;
};

}  // namespace tachylite::analysis

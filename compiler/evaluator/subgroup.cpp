#include "compiler/evaluator/subgroup.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "compiler/ir/alu.h"

namespace tachylite::evaluator {
namespace {

using ir::Attribute;
using ir::ConstantBits;
using ir::Op;

/// One subgroup's part in an operation.
class Subgroup {
 public:
  Subgroup(const ir::Instruction& instruction, uint32_t size)
      : instruction_(instruction),
        type_(instruction.operands().empty() ? ir::kBool : instruction.operand(0)->type()),
        values_(size) {}

  void add(uint32_t lane, const ConstantBits& value) {
    active_ |= uint64_t{1} << lane;
    truths_ |= (value[0] & 1) << lane;
    values_[lane] = value;
  }

  /// `other` is the lane's second operand.
  ConstantBits result(uint32_t lane, uint32_t other) {
    const uint32_t first = std::countr_zero(active_);
    const uint32_t quad = lane & ~3u;
    const auto at = [&](uint32_t source) { return read(source, lane); };
    switch (instruction_.op()) {
      case Op::ballot: return {truths_};
      case Op::vote_any: return truth(truths_ != 0);
      case Op::vote_all: return truth(truths_ == active_);
      case Op::vote_equal: return truth(all_equal(values_[first]));
      case Op::elect: return truth(lane == first);
      case Op::read_first: return at(first);
      case Op::shuffle: return at(other);
      // An inactive lane gives any value, but the same to all.
      case Op::read_lane: return read(other, first);
      case Op::shuffle_xor: return at(lane ^ other);
      case Op::shuffle_up: return at(lane - other);
      case Op::shuffle_down: return at(lane + other);
      case Op::quad_broadcast: return at(quad + other % 4);
      case Op::quad_swizzle: return at(quad + (instruction_.attributes.get(Attribute::pattern) >> lane % 4 * 2 & 3));
      case Op::ddx: return derivative(lane, 1);
      case Op::ddy: return derivative(lane, 2);
      case Op::exclusive_scan: return lane == 0 ? identity() : combined()[lane - 1];
      default: return combined()[lane];
    }
  }

 private:
  static ConstantBits truth(bool holds) { return {holds ? 1u : 0u}; }
  const ConstantBits& read(uint32_t source, uint32_t reader) const {
    source %= values_.size();
    return values_[is_active(source) ? source : reader];
  }
  bool is_active(uint32_t lane) const { return (active_ >> lane & 1) != 0; }
  Op operation() const { return instruction_.attributes.get<Op>(Attribute::operation); }

  ConstantBits apply(Op op, const ConstantBits& a, const ConstantBits& b) const {
    return ir::evaluate_alu(op, type_, ir::alu_result_type(op, type_), std::array{a, b});
  }

  bool all_equal(const ConstantBits& first) const {
    for (uint32_t lane = 0; lane < values_.size(); ++lane) {
      const ConstantBits equal = apply(type_.is_float() ? Op::feq : Op::ieq, values_[lane], first);
      if (is_active(lane) && std::ranges::count(equal, 1) != type_.components) return false;
    }
    return true;
  }

  ConstantBits derivative(uint32_t lane, uint32_t step) const {
    const uint32_t from = lane & ~(instruction_.attributes.has(Attribute::coarse) ? 3u : step);
    return apply(Op::fsub, read(from + step, lane), read(from, lane));
  }

  ConstantBits identity() const {
    ConstantBits bits{};
    std::fill_n(bits.begin(), type_.components, ir::identity_bits(operation(), type_));
    return bits;
  }

  ConstantBits contribution(uint32_t lane) const {
    ConstantBits bits = is_active(lane) ? values_[lane] : identity();
    // A lane that is a cluster to itself keeps even a NaN.
    const bool is_alone = instruction_.attributes.get(ir::Attribute::cluster) == 1;
    if (is_alone || (operation() != Op::fmin && operation() != Op::fmax)) return bits;
    for (unsigned component = 0; component < type_.components; ++component) {
      if (std::isnan(ir::float_from_bits(bits[component], type_))) bits[component] = identity()[component];
    }
    return bits;
  }

  /// The reduction or inclusive scan for each lane, in the order that ops.inc states.
  const std::vector<ConstantBits>& combined() {
    if (!combined_.empty()) return combined_;
    const auto size = static_cast<uint32_t>(values_.size());
    for (uint32_t lane = 0; lane < size; ++lane) combined_.push_back(contribution(lane));
    const uint32_t cluster = instruction_.attributes.get(Attribute::cluster);
    for (uint32_t step = 1; step < size && step != cluster; step *= 2) {
      const std::vector<ConstantBits> before = combined_;
      for (uint32_t lane = 0; lane < size; ++lane) {
        if (instruction_.op() == Op::reduce) {
          combined_[lane] = apply(operation(), before[lane & ~step], before[lane | step]);
        } else if (lane >= step) {
          combined_[lane] = apply(operation(), before[lane - step], before[lane]);
        }
      }
    }
    return combined_;
  }

  const ir::Instruction& instruction_;
  ir::Type type_;
  uint64_t active_ = 0;
  uint64_t truths_ = 0;
  std::vector<ConstantBits> values_;
  std::vector<ConstantBits> combined_;
};

}  // namespace

bool is_subgroup_operation(const ir::Instruction& instruction) {
  return instruction.has(ir::Property::CrossLane) && instruction.has(ir::Property::Pure) &&
         !instruction.attributes.has(Attribute::operands) && instruction.op() != Op::interpolate_deref &&
         instruction.op() != Op::load_interpolated;
}

void run_subgroup_operation(const ir::Instruction& instruction, uint32_t subgroup_size, const Lanes& lanes,
                            std::span<const std::span<const ConstantBits>> sources, std::span<ConstantBits> result) {
  if (instruction.op() == Op::any_in_batch) {
    const bool any = std::ranges::any_of(lanes, [&](uint32_t lane) { return sources[0][lane][0] != 0; });
    for (const uint32_t lane : lanes) result[lane] = {any ? 1u : 0u};
    return;
  }
  const auto source = [&](size_t index, uint32_t lane) {
    return index < sources.size() ? sources[index][lane] : ConstantBits{};
  };
  for (auto begin = lanes.begin(); begin != lanes.end();) {
    const auto end = std::ranges::lower_bound(lanes, (*begin / subgroup_size + 1) * subgroup_size);
    const std::span members(std::exchange(begin, end), end);
    Subgroup subgroup(instruction, subgroup_size);
    for (const uint32_t lane : members) subgroup.add(lane % subgroup_size, source(0, lane));
    for (const uint32_t lane : members) result[lane] = subgroup.result(lane % subgroup_size, source(1, lane)[0]);
  }
}

}  // namespace tachylite::evaluator

#pragma once

#include <map>
#include <unordered_map>

#include "compiler/backends/host/call.h"
#include "compiler/backends/host/vector_ir.h"

namespace tachylite::host {

/// Appends steps to a block of a VectorKernel. Scalars among vectors are spread, once in each scope.
class VectorBuilder {
 public:
  static constexpr BlockId kEntry = 0;

  explicit VectorBuilder(VectorKernel& kernel);

  const Register& operator[](Reg reg) const { return kernel_[reg]; }
  VectorKernel& kernel() const { return kernel_; }

  BlockId new_block();
  BlockId current() const { return current_; }
  void move_to(BlockId block) { current_ = block; }

  Reg new_register(ir::Type type, bool is_vector);
  Reg new_variable(ir::Type type, bool is_vector);
  Reg constant(ir::Type type, uint64_t bits);
  Reg u32(uint32_t number) { return constant(ir::kU32, number); }
  Reg u64(uint64_t number) { return constant(ir::kU64, number); }
  Reg lane_constants(ir::Type type, std::vector<uint64_t> bits);
  template <typename OfLane>
  Reg for_lanes(ir::Type type, OfLane bits_of_lane) {
    std::vector<uint64_t> bits(kernel_.lanes);
    for (uint32_t lane = 0; lane < kernel_.lanes; ++lane) bits[lane] = bits_of_lane(lane);
    return lane_constants(type, std::move(bits));
  }
  /// The bits of a scalar constant.
  std::optional<uint64_t> known(Reg reg) const;
  /// Whether it holds one value for the whole call.
  bool is_invariant(Reg reg) const { return invariant_[static_cast<size_t>(reg)]; }

  void add(Step step);
  /// A step with one new result.
  Reg add(Opcode opcode, ir::Type type, bool is_vector, Reg a, Reg b = Reg::none);
  Reg alu(ir::Op op, Reg a, Reg b = Reg::none, Reg c = Reg::none);
  Reg convert(ir::Op op, ir::Type type, Reg source);
  Reg spread(Reg reg);
  void assign(Reg variable, Reg source);
  /// A copy that later assignments to the variable leave alone.
  Reg snapshot(Reg variable) { return alu(ir::Op::mov, variable); }
  Reg mask_bits(Reg mask) { return add(Opcode::mask_bits, ir::kU64, false, mask); }
  Reg any(Reg mask) { return alu(ir::Op::ine, mask_bits(mask), u64(0)); }

  /// Plain accesses to the kernel's own memory: one scalar, or one vector of adjacent lanes.
  Reg load(ir::Type type, Reg base, uint32_t displacement, bool coherent = false);
  void load_into(Reg result, Reg base, uint32_t displacement, bool coherent = false);
  void store(Reg base, uint32_t displacement, Reg source);

  void jump(BlockId target) { add({.opcode = Opcode::jump, .targets = {target}}); }
  void branch(Reg condition, BlockId on_true, BlockId on_false, bool rarely_true = false);
  void finish(Status status) { add({.opcode = Opcode::finish, .immediate = static_cast<uint32_t>(status)}); }

  /// A spread made after `open_scope` is not reused after the matching `close_scope`, which it may not dominate.
  size_t open_scope() const { return scoped_spreads_.size(); }
  void close_scope(size_t mark);
  void forget_spreads();

  /// While one lives, steps go to the entry block, and their results count as invariant.
  class Hoisted {
   public:
    explicit Hoisted(VectorBuilder& builder) : builder_(builder), block_(builder.current()) { builder.move_to(kEntry); }
    ~Hoisted() { builder_.move_to(block_); }
    Hoisted(const Hoisted&) = delete;
    Hoisted& operator=(const Hoisted&) = delete;

   private:
    VectorBuilder& builder_;
    BlockId block_;
  };

 private:
  Reg arithmetic(ir::Op op, ir::Type type, std::array<Reg, ir::kMaxComponents> sources);
  Reg intern(ir::Type type, bool is_vector, std::vector<uint64_t> bits);
  Address own_address(Reg data, Reg base, uint32_t displacement);

  VectorKernel& kernel_;
  BlockId current_ = kEntry;
  std::vector<bool> invariant_;
  std::map<std::vector<uint64_t>, Reg> constants_;
  std::unordered_map<Reg, Reg> spreads_;
  std::vector<Reg> scoped_spreads_;
};

}  // namespace tachylite::host

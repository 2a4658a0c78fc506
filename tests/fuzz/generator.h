#pragma once

#include "compiler/ir/builder.h"
#include "compiler/ir/memory_access.h"
#include "tests/fuzz/program.h"
#include "tests/fuzz/random.h"

namespace tachylite::fuzz {

/// Whether a value must be the same in the whole workgroup, wherever all invocations are together.
enum class Lanes : bool { any, uniform };

class Generator {
 public:
  Generator(uint64_t seed, uint32_t max_statements, uint32_t subgroup_size, ir::Shader& shader);

  /// Gives the number of invocations to run.
  uint32_t generate();

 private:
  struct Slot {
    ir::Type type;
    Lanes lanes = Lanes::any;
  };

  struct Known {
    ir::Value* value;
    Lanes lanes;
  };

  /// An enclosing construct; with none, the function.
  struct Frame {
    ir::Instruction* construct = nullptr;
    /// All invocations run its body together, so it may hold barriers, and only all together may jump to or past it.
    bool convergent = false;
    std::vector<Slot> results;
    /// A loop's, after its counter.
    std::vector<Slot> parameters;
    uint32_t step = 1;
  };

  /// Memory in which each invocation owns `kPlaces` values.
  struct Area {
    ir::Space space;
    ir::Type type;
    uint32_t start_bytes = 0;
    uint32_t size_bytes = 0;
    /// Whether an invocation's values lie together, or each lies beside its neighbours' like ones.
    bool interleaved = false;
    uint32_t shuffle = 0;
  };

  static constexpr uint32_t kPlaces = 4;
  static constexpr uint32_t kMaxInvocations = 64;
  static constexpr uint32_t kCounters = 8;

  // values.cpp
  ir::Type any_scalar();
  ir::Type any_type();
  ir::Type any_number();
  Lanes any_lanes() { return random_.one_in(3) ? Lanes::uniform : Lanes::any; }
  ir::Value* constant(ir::Type type);
  ir::Value* value(ir::Type type, Lanes lanes = Lanes::any, unsigned depth = 2);
  ir::Value* arithmetic(ir::Type type, Lanes lanes, unsigned depth);
  ir::Value* condition(Lanes lanes);
  ir::Values values(const std::vector<Slot>& slots);
  ir::Value* without_nan(ir::Value* value);
  ir::Value* keep(ir::Value* value, Lanes lanes = Lanes::any);
  void observe(ir::Value* value);
  ir::Value* lane_exchange(ir::Type type);
  ir::Value* subgroup_operation();

  // memory.cpp
  void lay_out_memory();
  ir::Value* access(ir::Space space, ir::MemoryAccess::Action action, ir::Type type, ir::Value* base, ir::Value* offset,
                    uint32_t size_bytes, const ir::Values& data = {}, const ir::Attributes& attributes = {});
  ir::Value* access(const Area& area, ir::MemoryAccess::Action action, ir::Value* owner, ir::Value* place,
                    const ir::Values& data = {}, const ir::Attributes& attributes = {});
  ir::Value* input_offset(ir::Type type, Lanes lanes);
  ir::Value* load_input(ir::Type type, Lanes lanes);
  ir::Value* any_place();
  void use_own_memory();
  void use_variable();
  void count();
  void exchange();
  void store_hash();

  // generator.cpp
  std::vector<Slot> any_slots(bool convergent);
  void statements();
  void statement();
  void construct();
  void fill(ir::Region& region);
  void loop_test();
  void jump_to(const Frame& frame, bool continues);
  void jump_out();
  void call();
  ir::Function& add_callee();

  Random random_;
  const uint32_t subgroup_size_;
  ir::Shader& shader_;
  ir::Builder b_;
  int budget_ = 0;
  uint32_t invocation_count_ = 0;
  bool has_barriers_ = false;
  std::vector<ir::Type> scalars_;
  std::vector<ir::Op> favourites_;
  std::vector<Known> known_;
  std::vector<Frame> frames_;
  std::vector<Area> areas_;
  std::vector<ir::Variable*> variables_;
  ir::Variable* hash_ = nullptr;
  ir::Atomic counting_ = ir::Atomic::iadd;
  std::vector<ir::Function*> callees_;
  bool in_callee_ = false;
};

}  // namespace tachylite::fuzz

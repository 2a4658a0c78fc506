#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>

#include "compiler/ir/ir.h"

namespace tachylite::ir {

/// A value, or a number that becomes a constant of the type that its place calls for: `b.iadd(b.imul(x, 4), 1)`.
/// C++ leaves the order of arguments open, so let at most one argument of a call build instructions.
struct Operand {
  Operand(Value* value) : value(value) {}
  template <std::integral T>
  Operand(T number) : integer(static_cast<uint64_t>(number)), real(static_cast<double>(number)) {}
  template <std::floating_point T>
  Operand(T number) : real(number), is_real(true) {}

  Value* value = nullptr;
  uint64_t integer = 0;
  double real = 0;
  bool is_real = false;
};

/// Makes instructions at a cursor. It throws an Error for operands of the wrong type, and computes at once what has
/// only constant operands.
class Builder {
 public:
  /// Builds before `position`, or at the region's end if that is null.
  explicit Builder(Region& region, Instruction* position = nullptr) : region_(&region), position_(position) {}
  static Builder before(Instruction& instruction);
  static Builder after(Instruction& instruction);
  static Builder at_start(Region& region) { return Builder(region, region.first()); }

  void move_to(Region& region, Instruction* position = nullptr);
  Shader& shader() const { return region_->shader(); }
  Region& region() const { return *region_; }
  Instruction* position() const { return position_; }

  /// Given to each instruction made.
  SourceLocation location;
  /// Marks float arithmetic `exact`.
  bool exact = false;

  // Any operation, unchecked.
  Instruction& instruction(Op op, Values operands = {}, Attributes attributes = {});
  Value* value(Op op, Type type, Values operands = {}, Attributes attributes = {});

  // Constants. A single number fills every component.
  Value* constant_bits(Type type, const ConstantBits& bits);
  Value* constant(Type type, Operand number);
  Value* boolean(bool truth) { return constant(kBool, truth); }
  Value* u32(uint32_t number) { return constant(kU32, number); }
  Value* u64(uint64_t number) { return constant(kU64, number); }
  Value* f32(float number) { return constant(kF32, number); }
  Value* zero(Type type) { return constant_bits(type, {}); }
  Value* all_ones(Type type);
  Value* undef(Type type) { return value(Op::undef, type); }

  // Arithmetic: a method for each row of alu_ops.inc. Scalars among vectors are spread; numbers alone are 32-bit.
  Value* alu(Op op, std::span<const Operand> sources);
  Value* alu(Op op, std::initializer_list<Operand> sources) { return alu(op, {sources.begin(), sources.size()}); }
  /// `type` names the result's components, not their count. A conversion that changes nothing gives its source.
  Value* convert(Op op, Value* source, Type type);
#define TL_ALU(name, ...)                                                 \
  template <typename... Sources>                                          \
  Value* name(Sources... sources) {                                       \
    static_assert(sizeof...(Sources) == op_info(Op::name).operand_count); \
    return alu(Op::name, {Operand(sources)...});                          \
  }
#define TL_CONVERT(name, ...) \
  Value* name(Value* source, Type type) { return convert(Op::name, source, type); }
#include "compiler/ir/alu_ops.inc"
#undef TL_ALU
#undef TL_CONVERT
  Value* fclamp(Value* x, Operand low, Operand high) { return fmin(fmax(x, low), high); }
  Value* iclamp(Value* x, Operand low, Operand high) { return imin(imax(x, low), high); }

  // Vectors.
  /// Joins scalars and vectors of one kind.
  Value* vec(const Values& parts);
  Value* extract(Value* vector, unsigned component);
  Values components(Value* vector);
  Value* slice(Value* vector, unsigned first, unsigned count);
  Value* splat(Value* scalar, unsigned count) { return vec(Values(count, scalar)); }
  /// An index out of range reads the first component, and writes none.
  Value* extract_dynamic(Value* vector, Value* index);
  Value* insert_dynamic(Value* vector, Value* index, Value* scalar);
  /// Folds the components with a two-source operation, from the first: `b.combine(Op::ior, flags)`.
  Value* combine(Op op, Value* vector);
  /// The same bits as a type of the same size, with the first component in the lowest bits.
  Value* reinterpret(Value* source, Type type);

  // Control flow. A body that does not end in a terminator gets an exit from its construct. With a constant condition
  // the side not taken is not built.
  void if_then(Value* condition, const std::function<void()>& on_true, const std::function<void()>& on_false = {});
  /// Each side returns its results, or ends in a terminator and returns none.
  Values if_else(Value* condition, const std::function<Values()>& on_true, const std::function<Values()>& on_false);
  /// The body returns the results for lanes that reach its end. `label` is the block, for `exit`.
  Values block(const std::vector<Type>& result_types, const std::function<Values(Instruction& label)>& body);
  /// The body returns the next round's parameters; it leaves with `exit` or `exit_if`.
  Values loop(const Values& initial, const std::vector<Type>& result_types,
              const std::function<Values(Instruction& label, const Values& parameters)>& body);
  /// Runs the body for a u32 index from 0 up to `count`, carrying values round, and gives their last state.
  Values repeat(Operand count, const Values& initial,
                const std::function<Values(Value* index, const Values& carried)>& body);
  void exit(Instruction& construct, Values results = {});
  void exit_if(Value* condition, Instruction& construct, const Values& results = {});
  void continue_(Instruction& loop, Values parameters = {});
  void return_(Values results = {}) { instruction(Op::return_, std::move(results)); }

  // Variables.
  /// A new variable of function storage, for state that control flow changes; `lower_vars_to_ssa` removes it.
  Variable& local(Type type, std::string name = {});
  Value* deref_var(Variable& variable);
  Value* deref_member(Value* structure, uint32_t index);
  Value* deref_array(Value* array, Operand index);
  Value* load(Value* ref, Attributes attributes = {});
  Value* load(Variable& variable) { return load(deref_var(variable)); }
  void store(Value* ref, Value* stored, Attributes attributes = {});
  void store(Variable& variable, Value* stored) { store(deref_var(variable), stored); }

  // Kernels and memory.
  Value* invocation_index() { return value(Op::invocation_index, kU32); }
  Value* kernel_argument(KernelArgument argument);
  Value* load_builtin(Builtin builtin, Type type);
  Value* load_memory(Type type, Value* base, Operand offset, Attributes attributes = {});
  void store_memory(Value* base, Operand offset, Value* stored, Attributes attributes = {});
  /// Loads what is constant during the call, from an address that is valid in every lane and on every path: a stage's
  /// parameters, the bound resources, a descriptor.
  Value* load_invariant(Type type, Value* base, Operand offset);

 private:
  Value* materialize(const Operand& operand, Type type);
  Value* fold_or_build(Op op, Type type, Values sources);
  /// Runs `body` at the end of `region`, and ends the region with a jump unless the body did.
  void fill(Region& region, Op jump, const std::function<Values()>& body);
  bool is_terminated() const;

  Region* region_;
  Instruction* position_;
};

/// A shader of stage `kernel` whose entry point has the code that `body` builds, and a return.
std::unique_ptr<Shader> build_kernel(const std::function<void(Builder&)>& body);

}  // namespace tachylite::ir
